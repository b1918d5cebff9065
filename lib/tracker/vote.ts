import { DENSE_STRIDE } from '../model/index.js';
import { centreOf, type Box } from '../support/box.js';
import { mix } from './description.js';
import { valuesOf, type Estimate } from './refine.js';
import { T } from './tune.js';

/**
 * Averages the boxes that the dense head predicts around the centre of a first guess, each weighted
 * by its nearness and its own expected IoU.
 */
export function vote(votes: Float32Array, guess: Box): Estimate | undefined {
  const cells = votes.length / 6;
  const side = Math.sqrt(cells);
  const centre = centreOf(guess);
  const [spreadX, spreadY] = [guess.width, guess.height].map((length) =>
    Math.max(T.spread * length, DENSE_STRIDE),
  );
  let [left, top, right, bottom, quality, match, sum] = [0, 0, 0, 0, 0, 0, 0];
  for (let cell = 0; cell < cells; cell++) {
    const x = ((cell % side) + 0.5) * DENSE_STRIDE;
    const y = (Math.floor(cell / side) + 0.5) * DENSE_STRIDE;
    const distance = ((x - centre.x) / spreadX) ** 2 + ((y - centre.y) / spreadY) ** 2;
    if (distance > 6) continue;
    const expected = votes[4 * cells + cell];
    const weight = expected ** T.power * Math.exp(-distance / 2);
    left += weight * (x - votes[cell]);
    top += weight * (y - votes[cells + cell]);
    right += weight * (x + votes[2 * cells + cell]);
    bottom += weight * (y + votes[3 * cells + cell]);
    quality += weight * expected;
    match += weight * votes[5 * cells + cell];
    sum += weight;
  }
  const box = { x: left / sum, y: top / sum, width: (right - left) / sum, height: (bottom - top) / sum };
  return box.width > 1 && box.height > 1 ? { box, quality: quality / sum, match: match / sum } : undefined;
}

/** Two opinions of one object: their boxes averaged by quality, and the better of each figure. */
export function combine(a: Estimate | undefined, b: Estimate | undefined): Estimate | undefined {
  if (!a || !b) return a ?? b;
  const share = b.quality ** T.power / (T.favour * a.quality ** T.power + b.quality ** T.power);
  const [x, y, width, height] = mix(valuesOf(a.box), valuesOf(b.box), share);
  const match = Math.max(a.match ?? 0, b.match ?? 0);
  return { box: { x, y, width, height }, quality: Math.max(a.quality, b.quality), match };
}
