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

/** The first of a channel's `count` samples at or after an edge. */
function sampleFrom(edge: number, density: number, count: number): number {
  return clamp(Math.ceil(edge * density), 0, count) | 0;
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
    for (let channel = 0; channel < channels.length; channel++) {
      const grid = channels[channel];
      const { offset, stride, step, densityX, densityY } = grid;
      const left = sampleFrom(x, densityX, grid.width);
      const right = sampleFrom(x + width, densityX, grid.width);
      const bottom = sampleFrom(y + height, densityY, grid.height);
      for (let v = sampleFrom(y, densityY, grid.height); v < bottom; v++) {
        for (let u = left; u < right; u++) data[offset + v * stride + u * step] = bytes[channel];
      }
    }
  };
}
