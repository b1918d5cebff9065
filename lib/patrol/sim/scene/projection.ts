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
  // Each pixel is written as four bytes, of which the next pixel overwrites the last.
  const rgb = new Uint8Array(new ArrayBuffer(width * height * 3 + 1), 0, width * height * 3);
  const pixels = new DataView(rgb.buffer);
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
      const x = fixed(start.x, pitch);
      const y = fixed(start.y, land.height);
      const stepX = ((fixed(next.x, pitch) - x) / count) | 0;
      const stepY = ((fixed(next.y, land.height) - y) / count) | 0;
      sample(texels, pitch, x, y, stepX, stepY, pixels, to, count);
      to += 3 * count;
    }
  }
  return rgb;
}

/** Samples a run of pixels. Red and blue are mixed in one product, and green in another. */
function sample(
  texels: Int32Array,
  pitch: number,
  x: number,
  y: number,
  stepX: number,
  stepY: number,
  pixels: DataView,
  to: number,
  count: number,
): void {
  for (let left = count; left > 0; left--) {
    const at = (Math.imul(y >> 16, pitch) + (x >> 16)) | 0;
    const across = (x >> 8) & 255;
    const down = (y >> 8) & 255;
    const a = texels[at];
    const b = texels[(at + 1) | 0];
    const c = texels[(at + pitch) | 0];
    const d = texels[(at + pitch + 1) | 0];
    const redBlue = mixPair(
      mixPair(a & 0xff00ff, b & 0xff00ff, across),
      mixPair(c & 0xff00ff, d & 0xff00ff, across),
      down,
    );
    // The upper and lower greens make a pair too.
    const greens = mixPair(
      ((a >> 8) & 255) | ((c << 8) & 0xff0000),
      ((b >> 8) & 255) | ((d << 8) & 0xff0000),
      across,
    );
    const green = mixPair(greens & 255, greens >> 16, down);
    pixels.setInt32(to, redBlue | (green << 8), true);
    x = (x + stepX) | 0;
    y = (y + stepY) | 0;
    to = (to + 3) | 0;
  }
}

/** Mixes the first and third bytes of two words by a share of 256. */
function mixPair(a: number, b: number, share: number): number {
  return (((a << 8) + Math.imul(b - a, share) + 0x800080) >> 8) & 0xff00ff;
}
