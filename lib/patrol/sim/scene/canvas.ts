import type { Box, Point } from '../../../support/box.js';
import { mix } from './noise.js';

export type Colour = readonly [red: number, green: number, blue: number];

export const SHADOW: Colour = [12, 20, 30];

/** Where the shadow of a point falls, for each pixel of its height. The sun is at the top left. */
export const SHADOW_CAST: Point = { x: 0.62, y: 0.38 };

/** The land as a picture, with a map of how much of each pixel lies under leaves. */
export class Canvas {
  /** Red, green, blue and cover. */
  readonly data: Uint8ClampedArray;

  constructor(
    readonly width: number,
    readonly height: number,
    readonly sky: Colour = [176, 196, 216],
    /** The colours stand for heat. */
    readonly thermal = false,
  ) {
    this.data = new Uint8ClampedArray(width * height * 4);
  }

  /** Lays a colour, lit by `light`, over a pixel. */
  paint(x: number, y: number, colour: Colour, opacity: number, light = 1): void {
    if (opacity > 0) blend(this.data, (y * this.width + x) * 4, colour, opacity, light);
  }

  addCover(x: number, y: number, cover: number): void {
    const at = (y * this.width + x) * 4 + 3;
    this.data[at] = mix(this.data[at], 255, cover);
  }

  coverAt({ x, y }: Point): number {
    const column = fold(x, this.width - 1);
    const row = fold(y, this.height - 1);
    return this.data[(Math.floor(row) * this.width + Math.floor(column)) * 4 + 3] / 255;
  }
}

/** Brings a coordinate between 0 and `limit`. Past its edges, the land repeats as in a mirror. */
export function fold(value: number, limit: number): number {
  if (value >= 0 && value <= limit) return value;
  const within = Math.abs(value) % (2 * limit);
  return within > limit ? 2 * limit - within : within;
}

export function blend(
  data: Uint8Array | Uint8ClampedArray,
  at: number,
  colour: Colour,
  opacity: number,
  light = 1,
): void {
  for (let c = 0; c < 3; c++) data[at + c] = mix(data[at + c], colour[c] * light, opacity);
}

/** Visits the pixels of a picture that a box touches. */
export function eachPixel(
  picture: { width: number; height: number },
  box: Box,
  visit: (x: number, y: number) => void,
): void {
  const right = Math.min(box.x + box.width, picture.width);
  const bottom = Math.min(box.y + box.height, picture.height);
  for (let y = Math.max(Math.floor(box.y), 0); y < bottom; y++) {
    for (let x = Math.max(Math.floor(box.x), 0); x < right; x++) visit(x, y);
  }
}
