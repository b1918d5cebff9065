import { DENSE_STRIDE } from '../../model/index.js';
import { centreOf, type Box } from '../../support/box.js';
import { logistic } from '../../support/numbers.js';
import type { Estimate } from './refine.js';

/** The deviation of a cell's nearness, as a share of the guess's sides, and how many of them count. */
const [SPREAD, FARTHEST] = [0.25, Math.sqrt(6)];
const QUALITY_POWER = 3;

/**
 * Averages the boxes that the dense head predicts around the centre of a first guess, each weighted
 * by its nearness and its own expected IoU.
 */
export function vote(votes: Float32Array, guess: Box): Estimate | undefined {
  const cells = votes.length / 5;
  const side = Math.sqrt(cells);
  const centre = centreOf(guess);
  const [spreadX, spreadY] = [guess.width, guess.height].map((length) =>
    Math.max(SPREAD * length, DENSE_STRIDE),
  );
  let [left, top, right, bottom, quality, sum] = [0, 0, 0, 0, 0, 0];
  for (let cell = 0; cell < cells; cell++) {
    const x = ((cell % side) + 0.5) * DENSE_STRIDE;
    const y = (Math.floor(cell / side) + 0.5) * DENSE_STRIDE;
    const distance = ((x - centre.x) / spreadX) ** 2 + ((y - centre.y) / spreadY) ** 2;
    if (distance > FARTHEST ** 2) continue;
    const expected = logistic(votes[4 * cells + cell]);
    const weight = expected ** QUALITY_POWER * Math.exp(-distance / 2);
    left += weight * (x - votes[cell]);
    top += weight * (y - votes[cells + cell]);
    right += weight * (x + votes[2 * cells + cell]);
    bottom += weight * (y + votes[3 * cells + cell]);
    quality += weight * expected;
    sum += weight;
  }
  const box = {
    x: left / sum,
    y: top / sum,
    width: (right - left) / sum,
    height: (bottom - top) / sum,
  };
  return box.width > 1 && box.height > 1 ? { box, quality: quality / sum } : undefined;
}
