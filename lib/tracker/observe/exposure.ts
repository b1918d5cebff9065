import type { Affine, HeldFrame } from '../../runtime/index.js';
import { clamp } from '../../support/box.js';

/** What colours are read from. */
export type Picture = Pick<HeldFrame, 'crop'>;

/** Levels outside these are clipped or mostly noise, and say nothing of a gain. */
const [DARKEST, BRIGHTEST] = [8, 245];
/** One pixel in this many, along each side, is compared. */
const STEP = 2;
/** Beyond this ratio to the first frame's exposure, either way, errors have added up. */
const MOST_EXPOSURE = 8;

const total = (values: Float32Array): number => values.reduce((all, value) => all + value, 0);

/** The mean of the middle half of the aligned pixels' ratios, so that what moves does not count. */
function alignedGain(before: Float32Array, after: Float32Array, affine: Affine): number {
  const [side, [a, b, c, d, e, f]] = [Math.sqrt(before.length), affine];
  const middle = (side - 1) / 2;
  const ratios = new Float32Array(before.length / STEP ** 2);
  let count = 0;
  for (let row = 1; row < side; row += STEP) {
    for (let column = 1; column < side; column += STEP) {
      const x = a * (column - middle) + b * (row - middle) + (c * side) / 2 + middle;
      const y = d * (column - middle) + e * (row - middle) + (f * side) / 2 + middle;
      if (!(x >= 0 && y >= 0 && x < side - 1 && y < side - 1)) continue;
      const at = (y | 0) * side + (x | 0);
      const upper = after[at] + (x % 1) * (after[at + 1] - after[at]);
      const lower = after[at + side] + (x % 1) * (after[at + side + 1] - after[at + side]);
      const from = before[row * side + column];
      const to = upper + (y % 1) * (lower - upper);
      if (Math.min(from, to) > DARKEST && Math.max(from, to) < BRIGHTEST)
        ratios[count++] = to / from;
    }
  }
  const sorted = ratios.subarray(0, count).sort();
  const kept = sorted.subarray(count >> 2, count - (count >> 2));
  return count <= side ? 1 : total(kept) / kept.length;
}

/**
 * How many times brighter the scene is in the later of two square pictures, which `affine` aligns on
 * axes from -1 to 1. A moving camera misleads aligned pixels by vignetting, and the pictures' means
 * by what comes into view. So only the change on which both agree counts.
 */
export function gainBetween(before: Float32Array, after: Float32Array, affine: Affine): number {
  const gains = [alignedGain(before, after, affine), total(after) / total(before) || 1];
  return clamp(1, Math.min(...gains), Math.max(...gains));
}

/** An exposure, as a multiple of the first frame's, after one more gain. */
export function exposureAfter(exposure: number, gain: number): number {
  return clamp(exposure * gain, 1 / MOST_EXPOSURE, MOST_EXPOSURE);
}

/** A frame as it would look at the first frame's exposure, so that a cloud changes no colour. */
export function compensated(frame: Picture, exposure: number): Picture {
  return {
    crop(side, affine, pixels) {
      frame.crop(side, affine, pixels);
      for (let i = 0; i < pixels.length; i++) pixels[i] /= exposure;
    },
  };
}
