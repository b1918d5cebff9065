import { type Box, boxAround, type Point } from '../support/box.js';
import { mean } from '../support/numbers.js';
import { DECIMAL_COMMAS, readRows } from './rows.js';

/** A row of an annotation or result file: `x, y, width, height`, or four corners' `x, y`. */
export type Region = readonly number[];

/** Whether four corners fail to go round a convex shape. Four times one point mark an absence. */
function isTangled(corners: Point[]): boolean {
  const turns = corners.map((a, i) => {
    const [b, c] = [corners[(i + 1) % 4], corners[(i + 2) % 4]];
    return Math.sign((b.x - a.x) * (c.y - b.y) - (b.y - a.y) * (c.x - b.x));
  });
  const distinct = new Set(corners.map(({ x, y }) => `${x} ${y}`)).size;
  return distinct > 2 && turns.includes(1) === turns.includes(-1);
}

export function regionFault(row: number[]): string | undefined {
  if (row.length === 4 || row.every(Number.isNaN)) return undefined;
  // A box with decimal commas reads as five to eight whole numbers.
  const whole = row.every(Number.isInteger);
  if (row.length === 8) {
    if (!whole || !isTangled(cornersOf(row))) return undefined;
    return `its 8 numbers are not the corners of a rectangle. ${DECIMAL_COMMAS}`;
  }
  const hint = whole && row.length > 4 && row.length < 8 ? `. ${DECIMAL_COMMAS}` : '';
  return `expected 4 numbers (a box) or 8 (four corners), but found ${row.length}${hint}`;
}

export function readRegions(path: string): Promise<Region[]> {
  return readRows(path, regionFault);
}

export function regionOf({ x, y, width, height }: Box): Region {
  return [x, y, width, height];
}

export function cornersOf(region: Region): Point[] {
  if (region.length === 8) return [0, 2, 4, 6].map((i) => ({ x: region[i], y: region[i + 1] }));
  const [x, y, width, height] = region;
  return cornersOf([x, y, x + width, y, x + width, y + height, x, y + height]);
}

/** The bounding box, or null for a row with a NaN. */
export function boxOf(region: Region): Box | null {
  if (region.some(Number.isNaN)) return null;
  const [x, y, width, height] = region;
  if (region.length === 4) return { x, y, width, height };
  const xs = region.filter((_, i) => i % 2 === 0);
  const ys = region.filter((_, i) => i % 2 === 1);
  const [left, top] = [Math.min(...xs), Math.min(...ys)];
  return { x: left, y: top, width: Math.max(...xs) - left, height: Math.max(...ys) - top };
}

export function hasArea(box: Box | null): box is Box {
  return box !== null && box.width > 0 && box.height > 0;
}

/** The box that VOT starts a tracker from: upright, with about the rotated rectangle's area. */
export function uprightBoxOf(region: Region): Box | null {
  const bounds = boxOf(region);
  if (region.length !== 8 || !hasArea(bounds)) return bounds;
  const corners = cornersOf(region);
  const [a, b, c] = corners;
  const area = Math.hypot(a.x - b.x, a.y - b.y) * Math.hypot(b.x - c.x, b.y - c.y);
  const scale = Math.sqrt(area / (bounds.width * bounds.height));
  const centre = { x: mean(corners.map(({ x }) => x)), y: mean(corners.map(({ y }) => y)) };
  return boxAround(centre, scale * bounds.width + 1, scale * bounds.height + 1);
}
