import type { PlainFrame } from '../../lib/runtime/index.js';
import { NO_CHROMA } from '../../lib/runtime/colour.js';
import { clamp, type Point } from '../../lib/support/box.js';

/** Unpadded `i420`, as `readVideo` gives the evaluation clips. */
export type Picture = PlainFrame & { data: Uint8Array };

export function copyOf({ data, width, height, format, matrix, range }: Picture): Picture {
  if (format !== 'i420') throw new RangeError(`expected a clip in i420, but it is ${format}`);
  return { data: data.slice(), width, height, format, matrix, range };
}

export function blackOf({ range }: Picture): number {
  return range === 'full' ? 0 : 16;
}

export function whiteOf({ range }: Picture): number {
  return range === 'full' ? 255 : 235;
}

/** Changes each luma sample, and scales the colour. */
export function regrade(picture: Picture, luma: (value: number) => number, saturation: number) {
  const { data, width, height } = picture;
  const tableOf = (map: (value: number) => number) =>
    Uint8ClampedArray.from({ length: 256 }, (_, value) => map(value));
  const [lumas, chromas] = [luma, (v: number) => NO_CHROMA + saturation * (v - NO_CHROMA)].map(
    tableOf,
  );
  for (let i = 0; i < width * height; i++) data[i] = lumas[data[i]];
  for (let i = width * height; i < data.length; i++) data[i] = chromas[data[i]];
}

/** Turns and magnifies about a point, which stays where it is. */
export interface Turn {
  about: Point;
  zoom: number;
  radians: number;
}

export function turned({ x, y }: Point, { about, zoom, radians }: Turn): Point {
  const [cos, sin] = [zoom * Math.cos(radians), zoom * Math.sin(radians)];
  const [dx, dy] = [x - about.x, y - about.y];
  return { x: about.x + cos * dx - sin * dy, y: about.y + sin * dx + cos * dy };
}

/** Bilinear, with the borders repeated. */
export function warp({ data, width, height }: Picture, { about, zoom, radians }: Turn): void {
  const source = data.slice();
  const [cos, sin] = [Math.cos(radians) / zoom, Math.sin(radians) / zoom];
  let start = 0;
  for (const density of [1, 0.5, 0.5]) {
    const [w, h] = [Math.ceil(width * density), Math.ceil(height * density)];
    const [cx, cy] = [about.x * density - 0.5, about.y * density - 0.5];
    for (let v = 0, to = start; v < h; v++) {
      for (let u = 0; u < w; u++) {
        const x = clamp(cx + cos * (u - cx) + sin * (v - cy), 0, w - 1.001);
        const y = clamp(cy - sin * (u - cx) + cos * (v - cy), 0, h - 1.001);
        const at = start + (y | 0) * w + (x | 0);
        const across = x - (x | 0);
        const upper = source[at] + (source[at + 1] - source[at]) * across;
        const lower = source[at + w] + (source[at + w + 1] - source[at + w]) * across;
        data[to++] = upper + (lower - upper) * (y - (y | 0)) + 0.5;
      }
    }
    start += w * h;
  }
}
