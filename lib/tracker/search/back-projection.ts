import { boxAround, clamp, type Box, type Extent } from '../../support/box.js';
import { BINS, nearestBin } from '../observe/colours.js';
import type { Detection } from '../observe/detections.js';
import type { Picture } from '../observe/exposure.js';

/** A cell is sampled at this many points along each side of the target, and at most along its own. */
const [ACROSS_TARGET, MOST_POINTS] = [3, 96];
/** A colour counts half if its share of the target is this many times its share of the cell. */
const RARITY = 10;
const MOST_PEAKS = 3;

const pixels = new Float32Array(3 * MOST_POINTS ** 2);
const bins = new Uint8Array(MOST_POINTS ** 2);
/** A summed-area table, whose first row and column stay 0. */
const STRIDE = MOST_POINTS + 1;
const sums = new Float32Array(STRIDE ** 2);
const means = new Float32Array(MOST_POINTS ** 2);

/** Fills `sums` with how far each point's colour is the target's rather than the cell's. */
function backProject(side: number, colours: Float32Array): void {
  const [area, shares] = [side * side, new Float32Array(BINS)];
  for (let i = 0; i < area; i++) {
    bins[i] = nearestBin(pixels[i], pixels[area + i], pixels[2 * area + i]);
    shares[bins[i]] += 1 / area;
  }
  const weights = shares.map((share, bin) => {
    const own = colours[bin] ** 2 + colours[BINS + bin] ** 2;
    return own / (own + RARITY * share);
  });
  for (let y = 0; y < side; y++) {
    for (let x = 0, row = 0; x < side; x++) {
      row += weights[bins[y * side + x]];
      sums[(y + 1) * STRIDE + x + 1] = sums[y * STRIDE + x + 1] + row;
    }
  }
}

/** The boxes of a `size` in a cell that hold most of some `colours`, scored from 0 to 1, the best first. */
export function boxesWithColours(
  picture: Picture,
  cell: Box,
  size: Extent,
  colours: Float32Array,
): Detection[] {
  const wanted = ACROSS_TARGET * Math.max(cell.width / size.width, cell.height / size.height);
  const side = clamp(Math.ceil(wanted), ACROSS_TARGET, MOST_POINTS);
  const [across, down] = [cell.width / side, cell.height / side];
  picture.crop(side, [across, 0, cell.x, 0, down, cell.y], pixels.subarray(0, 3 * side * side));
  backProject(side, colours);

  const [columns, rows] = [size.width / across, size.height / down].map((points) =>
    clamp(Math.round(points), 1, side),
  );
  means.fill(0);
  for (let y = 0; y + rows <= side; y++) {
    for (let x = 0; x + columns <= side; x++) {
      const top = y * STRIDE + x;
      const bottom = top + rows * STRIDE;
      const total = sums[bottom + columns] - sums[bottom] - sums[top + columns] + sums[top];
      means[y * side + x] = total / (columns * rows);
    }
  }
  return Array.from({ length: MOST_PEAKS }, () => {
    let best = 0;
    for (let i = 1; i < side * side; i++) if (means[i] > means[best]) best = i;
    const [x, y, score] = [best % side, Math.floor(best / side), means[best]];
    for (let row = Math.max(y - rows, 0); row < Math.min(y + rows + 1, side); row++)
      means.fill(
        0,
        row * side + Math.max(x - columns, 0),
        row * side + Math.min(x + columns + 1, side),
      );
    const centre = { x: cell.x + across * (x + columns / 2), y: cell.y + down * (y + rows / 2) };
    return { box: boxAround(centre, size.width, size.height), score };
  }).filter(({ score }) => score > 0);
}
