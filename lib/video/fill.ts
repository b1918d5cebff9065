import { layOut } from '../runtime/layout.js';
import type { FrameDescription } from '../runtime/types.js';
import { clamp } from '../support/box.js';

export type Colour = readonly [red: number, green: number, blue: number];

export type FillRectangle = (x: number, y: number, width: number, height: number) => void;

function determinant([[a, b, c], [d, e, f], [g, h, i]]: readonly (readonly number[])[]): number {
  return a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g);
}

/** The three bytes that the engine's conversion turns into a colour, by Cramer's rule. */
function bytesFor(colour: Colour, rows: readonly (readonly number[])[]): number[] {
  return [0, 1, 2].map((channel) => {
    const replaced = rows.map((row, k) => row.with(channel, colour[k] - row[3]));
    return clamp(Math.round(determinant(replaced) / determinant(rows)), 0, 255);
  });
}

/** Fills rectangles of one colour, as far as they lie in the picture. */
export function rectangleFiller(
  data: Uint8Array,
  layout: FrameDescription,
  colour: Colour,
): FillRectangle {
  const { channels, colour: rows } = layOut(layout, 'ignore').native;
  const bytes = bytesFor(colour, rows);
  return (x, y, width, height) => {
    channels.forEach((grid, channel) => {
      const column = (edge: number) => clamp(Math.ceil(edge * grid.densityX), 0, grid.width);
      const row = (edge: number) => clamp(Math.ceil(edge * grid.densityY), 0, grid.height);
      const [left, right, bottom] = [column(x), column(x + width), row(y + height)];
      for (let v = row(y); v < bottom; v++) {
        const start = grid.offset + v * grid.stride;
        for (let u = left; u < right; u++) data[start + u * grid.step] = bytes[channel];
      }
    });
  };
}
