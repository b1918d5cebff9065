import type { Point } from '../../../support/box.js';
import { type Canvas, fold } from './canvas.js';

/** How a camera maps the land, in its pixels, to a frame. */
export interface Projection {
  readonly width: number;
  readonly height: number;
  /** Nothing for the sky. */
  toLand(pixel: Point): Point | undefined;
  /** Where a place shows, or a point `up` above it. */
  toFrame(place: Point, up?: number): Point;
  /** The frame's pixels for each of the land's. Not above 0 behind the camera. */
  zoomAt(place: Point): number;
}

/** Pixels of a row across which perspective is taken to be linear. */
const SPAN = 16;

/** The land as RGB, sampled bilinearly. */
export function shoot(view: Projection, land: Canvas): Uint8Array {
  const { width, height } = view;
  const sky = Uint8Array.from({ length: 3 * SPAN }, (_, i) => land.sky[i % 3]);
  const pitch = land.width;
  const texels = new Int32Array(land.data.buffer);
  const rgb = new Uint8Array(width * height * 3);
  // In 65,536ths of a pixel, and short of the last one, which has no neighbour to mix with.
  const fixed = (value: number, size: number) => (fold(value - 0.5, size - 1.01) * 65_536) | 0;
  for (let row = 0, to = 0; row < height; row++) {
    let next = view.toLand({ x: 0.5, y: row + 0.5 });
    for (let column = 0; column < width; column += SPAN) {
      const count = Math.min(SPAN, width - column);
      const start = next;
      next = view.toLand({ x: column + count + 0.5, y: row + 0.5 });
      if (!start || !next) {
        rgb.set(sky.subarray(0, 3 * count), to);
        to += 3 * count;
        continue;
      }
      let x = fixed(start.x, pitch);
      let y = fixed(start.y, land.height);
      const stepX = ((fixed(next.x, pitch) - x) / count) | 0;
      const stepY = ((fixed(next.y, land.height) - y) / count) | 0;
      for (let i = 0; i < count; i++, x += stepX, y += stepY) {
        const at = (y >> 16) * pitch + (x >> 16);
        const across = (x >> 8) & 255;
        const upper = mixTexels(texels[at], texels[at + 1], across);
        const lower = mixTexels(texels[at + pitch], texels[at + pitch + 1], across);
        const texel = mixTexels(upper, lower, (y >> 8) & 255);
        rgb[to++] = texel;
        rgb[to++] = texel >> 8;
        rgb[to++] = texel >> 16;
      }
    }
  }
  return rgb;
}

/** Mixes packed colours by a share of 256: red and blue in one product, green in another. */
function mixTexels(a: number, b: number, share: number): number {
  const redBlue = Math.imul(a & 0xff00ff, 256 - share) + Math.imul(b & 0xff00ff, share);
  const green = Math.imul(a & 0xff00, 256 - share) + Math.imul(b & 0xff00, share);
  return (((redBlue + 0x800080) >> 8) & 0xff00ff) | (((green + 0x8000) >> 8) & 0xff00);
}
