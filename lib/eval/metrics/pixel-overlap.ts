import type { Extent, Point } from '../../support/box.js';
import { cornersOf, type Region } from '../region.js';

/** Stands in for a frame of unknown size. */
const VAST: Extent = { width: 2 ** 15, height: 2 ** 15 };

type Span = readonly [first: number, last: number];
const EMPTY: Span = [0, -1];

const roundAway = (value: number) => Math.sign(value) * Math.round(Math.abs(value));
const lengthOf = ([first, last]: Span) => Math.max(last - first + 1, 0);

/** The pixels of row `y` that a convex polygon covers. */
function spanOf(corners: Point[], y: number, lastColumn: number): Span {
  let [left, right] = [Infinity, -Infinity];
  let from = corners[corners.length - 1];
  for (const to of corners) {
    if (y >= Math.min(from.y, to.y) && y <= Math.max(from.y, to.y)) {
      const share = from.y === to.y ? 0 : (y - from.y) / (to.y - from.y);
      const x = Math.floor(from.x + share * (to.x - from.x));
      left = Math.min(left, x);
      right = Math.max(right, x);
    }
    from = to;
  }
  return left < right ? [Math.max(left, 0), Math.min(right, lastColumn)] : EMPTY;
}

/**
 * Overlap as VOT counts it, in whole pixels, by pysot's rules: a box's far corner is at `x + width`,
 * and pixels count up to `(width - inset, height - inset)` of the frame.
 */
export function pixelOverlap(a: Region, b: Region, size: Extent = VAST, inset = 0): number {
  const [first, second] = [a, b].map((region) =>
    cornersOf(region).map(({ x, y }) => ({ x: roundAway(x), y: roundAway(y) })),
  );
  const rows = [...first, ...second].map(({ y }) => y);
  const lastRow = Math.min(Math.max(...rows), size.height - inset);
  let [shared, total] = [0, 0];
  for (let y = Math.max(Math.min(...rows), 0); y <= lastRow; y++) {
    const p = spanOf(first, y, size.width - inset);
    const q = spanOf(second, y, size.width - inset);
    shared += lengthOf([Math.max(p[0], q[0]), Math.min(p[1], q[1])]);
    total += lengthOf(p) + lengthOf(q);
  }
  return shared > 0 ? shared / (total - shared) : 0;
}
