import type { FrameDescription } from '../runtime/types.js';
import { type Box, clamp, overlap, type Point } from '../support/box.js';
import { type FillRectangle, rectangleFiller, type Colour } from './fill.js';
import { FONT, GLYPH } from './font.js';

/** The part of a result that is drawn. */
export interface Mark {
  /** An object with an id leaves a trail. */
  id?: number;
  kind?: 'person' | 'vehicle' | 'other';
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
function outline(
  fill: FillRectangle,
  { x, y, width, height }: Box,
  near: number,
  far: number,
): void {
  fill(x - far, y - far, width + 2 * far, far - near);
  fill(x - far, y + height + near, width + 2 * far, far - near);
  fill(x - far, y - far, far - near, height + 2 * far);
  fill(x + width + near, y - far, far - near, height + 2 * far);
}

function write(fill: FillRectangle, text: string, x: number, y: number, dot: number): void {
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

/** Joins the places with a line, but not inside the box. */
function trace(
  fill: FillRectangle,
  places: readonly Point[],
  box: Box,
  line: number,
  most: number,
): void {
  places.slice(1).forEach((to, i) => {
    const from = places[i];
    const steps = Math.min(Math.ceil(Math.hypot(to.x - from.x, to.y - from.y) / line), most);
    for (let step = 0; step < steps; step++) {
      const x = Math.round(from.x + ((to.x - from.x) * step) / steps - line / 2);
      const y = Math.round(from.y + ((to.y - from.y) * step) / steps - line / 2);
      if (!overlap({ x, y, width: line, height: line }, box)) fill(x, y, line, line);
    }
  });
}

/** The status shows in the colour too, so a kind takes its place, and a crowd's labels stay short. */
function labelOf({ id, kind, status, confidence }: Mark): string {
  const words = kind ? [id, kind] : [id, status, confidence.toFixed(2)];
  return words.join(' ').trim().toUpperCase();
}

/** Draws each object's trail, box and label, all outside its box so that the object shows. */
export function drawMarks(
  data: Uint8Array,
  layout: FrameDescription,
  marks: readonly (Mark & { colour?: Colour })[],
  trailOf: (mark: Mark) => readonly Point[] = () => [],
): void {
  const dark = rectangleFiller(data, layout, DARK);
  const fillers = new Map<Colour, FillRectangle>();
  function fillerOf({ status, colour = COLOURS[status] }: (typeof marks)[number]): FillRectangle {
    const fill = fillers.get(colour) ?? rectangleFiller(data, layout, colour);
    fillers.set(colour, fill);
    return fill;
  }
  const dot = Math.max(Math.round(Math.min(layout.width, layout.height) / 400), 1);
  const line = Math.max(dot, 2);
  for (const mark of marks) {
    trace(fillerOf(mark), trailOf(mark), mark.box, line, layout.width + layout.height);
  }
  for (const mark of marks) {
    const [{ box }, bright] = [mark, fillerOf(mark)];
    const [x, y] = [Math.round(box.x), Math.round(box.y)];
    const whole = {
      x,
      y,
      width: Math.round(box.x + box.width) - x,
      height: Math.round(box.y + box.height) - y,
    };
    outline(dark, whole, line, line + 1);
    outline(bright, whole, 0, line);

    const text = labelOf(mark);
    const width = (text.length * (GLYPH.width + 1) + 3) * dot;
    const height = (GLYPH.height + 4) * dot;
    const above = y - 4 * line - height;
    const left = clamp(x - line, 0, layout.width - width);
    const top = clamp(above >= 0 ? above : y + whole.height + 4 * line, 0, layout.height - height);
    dark(left, top, width, height);
    write(bright, text, left + 2 * dot, top + 2 * dot, dot);
  }
}
