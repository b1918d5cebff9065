import { type Box, clamp } from '../support/box.js';
import { type Brush, brush, type Colour } from './brush.js';
import { FONT, GLYPH } from './font.js';
import type { Layout } from './types.js';

/** The part of a tracker's result that is drawn. */
export interface Mark {
  box: Box;
  status: 'tracking' | 'uncertain' | 'lost';
  confidence: number;
}

export const COLOURS: Record<Mark['status'], Colour> = {
  tracking: [70, 255, 130],
  uncertain: [255, 200, 40],
  lost: [255, 80, 80],
};
const DARK: Colour = [16, 16, 16];

/** A line around a box, from `near` to `far` pixels outside it. */
function outline(fill: Brush, { x, y, width, height }: Box, near: number, far: number): void {
  fill(x - far, y - far, width + 2 * far, far - near);
  fill(x - far, y + height + near, width + 2 * far, far - near);
  fill(x - far, y - far, far - near, height + 2 * far);
  fill(x + width + near, y - far, far - near, height + 2 * far);
}

function write(fill: Brush, text: string, x: number, y: number, dot: number): void {
  [...text].forEach((character, place) => {
    const left = x + place * (GLYPH.width + 1) * dot;
    FONT[character]?.forEach((bits, row) => {
      for (let column = 0; column < GLYPH.width; column++) {
        const set = (bits >> (GLYPH.width - 1 - column)) & 1;
        if (set) fill(left + column * dot, y + row * dot, dot, dot);
      }
    });
  });
}

/** Draws a result's box, status and confidence, all outside the box so that the target shows. */
export function drawMark(
  data: Uint8Array,
  layout: Layout,
  { box, status, confidence }: Mark,
): void {
  const bright = brush(data, layout, COLOURS[status]);
  const dark = brush(data, layout, DARK);
  const dot = Math.max(Math.round(Math.min(layout.width, layout.height) / 400), 1);
  const line = Math.max(dot, 2);
  const [x, y] = [Math.round(box.x), Math.round(box.y)];
  const whole = {
    x,
    y,
    width: Math.round(box.x + box.width) - x,
    height: Math.round(box.y + box.height) - y,
  };
  outline(dark, whole, line, line + 1);
  outline(bright, whole, 0, line);

  const text = `${status.toUpperCase()} ${confidence.toFixed(2)}`;
  const width = (text.length * (GLYPH.width + 1) + 3) * dot;
  const height = (GLYPH.height + 4) * dot;
  const above = y - 4 * line - height;
  const left = clamp(x - line, 0, layout.width - width);
  const top = clamp(above >= 0 ? above : y + whole.height + 4 * line, 0, layout.height - height);
  dark(left, top, width, height);
  write(bright, text, left + 2 * dot, top + 2 * dot, dot);
}
