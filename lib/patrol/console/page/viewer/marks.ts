import { type Box, clamp, type Point } from '../../../../support/box.js';

export const COLOURS = {
  tracking: '#46ff82',
  uncertain: '#ffc828',
  lost: '#ff5050',
  other: '#6ec6ff',
  object: '#e6e6e6',
  incident: '#ff6ee6',
};

/** A box to draw on a picture. */
export interface Mark {
  box: Box;
  colour: string;
  label?: string;
  /** Puts the label under the box. */
  below?: boolean;
  dashed?: boolean;
  /** A tap on or near the box picks that very box. */
  choosable?: boolean;
  /** For the page to know a chosen mark by. */
  id?: number;
}

/** A region to draw on a picture. */
export interface Outline {
  corners: Point[];
  colour: string;
  label: string;
}

const FONT = '600 13px system-ui, sans-serif';
/** Keeps the line off a small object. */
const MARGIN = 2;
const LABEL = { height: 19, padding: 5 };

/** Draws a mark whose box is in the pen's own units, on a screen of the given width. */
export function drawMark(pen: CanvasRenderingContext2D, mark: Mark, screenWidth: number): void {
  const { box, colour, label, below, dashed } = mark;
  const [x, y] = [box.x - MARGIN, box.y - MARGIN];
  const [width, height] = [box.width + 2 * MARGIN, box.height + 2 * MARGIN];
  const outline = (strokeStyle: string, lineWidth: number) =>
    Object.assign(pen, { strokeStyle, lineWidth }).strokeRect(x, y, width, height);
  pen.setLineDash(dashed ? [5, 4] : []);
  outline('#0008', 4);
  outline(colour, 2);
  if (!label || x > screenWidth || x + width < 0) return;

  pen.font = FONT;
  pen.textBaseline = 'middle';
  const length = pen.measureText(label).width + 2 * LABEL.padding;
  const left = clamp(x + (width - length) / 2, 0, screenWidth - length);
  const above = y - LABEL.height - 4;
  const top = below || above < 0 ? y + height + 4 : above;
  pen.fillStyle = '#000b';
  pen.fillRect(left, top, length, LABEL.height);
  pen.fillStyle = colour;
  pen.fillText(label, left + LABEL.padding, top + LABEL.height / 2 + 1);
}

/** Draws an outline whose corners are in the pen's own units, with its label at the highest. */
export function drawOutline(
  pen: CanvasRenderingContext2D,
  { corners, colour, label }: Outline,
): void {
  Object.assign(pen, {
    strokeStyle: colour,
    fillStyle: colour,
    lineWidth: 1.5,
    font: FONT,
    textBaseline: 'top',
  });
  pen.setLineDash([8, 6]);
  pen.beginPath();
  for (const { x, y } of corners) pen.lineTo(x, y);
  pen.closePath();
  pen.stroke();
  const [top] = corners.toSorted((a, b) => a.y - b.y || a.x - b.x);
  pen.fillText(label, top.x + LABEL.padding, top.y + LABEL.padding);
}
