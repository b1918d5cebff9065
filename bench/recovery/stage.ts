import { type Box, centreOf, clamp, type Point } from '../../lib/support/box.js';
import type { Picture } from '../disturbances/pixels.js';

export const SCREEN = { width: 1280, height: 720 };

/** A picture's place on the screen: its point `from` is drawn at `to`, `zoom` times as large. */
export interface Placement {
  from: Point;
  to: Point;
  zoom: number;
}

export function placedBox({ x, y, width, height }: Box, { from, to, zoom }: Placement): Box {
  const [left, top] = [to.x + zoom * (x - from.x), to.y + zoom * (y - from.y)];
  return { x: left, y: top, width: zoom * width, height: zoom * height };
}

/** The placement in which a picture fills the screen. */
export function filling({ width, height }: Picture): Placement {
  const [from, to] = [{ width, height }, SCREEN].map((one) => centreOf({ x: 0, y: 0, ...one }));
  return { from, to, zoom: Math.max(SCREEN.width / width, SCREEN.height / height) };
}

/** A copy of a screen, with a picture drawn over it. Each pixel is the mean of four samples. */
export function pasted(screen: Uint8Array, picture: Picture, { from, to, zoom }: Placement) {
  const data = screen.slice();
  let [source, target] = [0, 0];
  for (const density of [1, 0.5, 0.5]) {
    const [across, down] = (['x', 'y'] as const).map((axis) => {
      const side = axis === 'x' ? 'width' : 'height';
      const room = Math.ceil(picture[side] * density);
      const taps = Array.from({ length: SCREEN[side] * density }, (_, i) => {
        const at = (offset: number) =>
          (from[axis] + ((i + offset) / density - to[axis]) / zoom) * density;
        const [first, second] = [0.25, 0.75].map((o) => clamp(Math.floor(at(o)), 0, room - 1));
        return { i, first, second, shown: at(0.5) >= 0 && at(0.5) < room };
      });
      return { room, all: taps.length, taps: taps.filter(({ shown }) => shown) };
    });
    const pixels = picture.data.subarray(source);
    for (const row of down.taps) {
      const [upper, lower] = [row.first * across.room, row.second * across.room];
      const start = target + row.i * across.all;
      for (const { i, first, second } of across.taps) {
        const above = pixels[upper + first] + pixels[upper + second];
        data[start + i] = (above + pixels[lower + first] + pixels[lower + second] + 2) >> 2;
      }
    }
    source += across.room * down.room;
    target += across.all * down.all;
  }
  return { ...picture, ...SCREEN, data };
}
