import { expect, test } from 'vitest';
import { IN_PLAIN_VIEW } from '../../lib/tracker/associate/belief.js';
import { applySwap } from '../../lib/tracker/associate/swap.js';
import { boxAt, follow, likelihood, person } from './observations.js';

const TOUCHED = { likeness: 1, covered: 0.4 };

/** The probabilities of the followed track and of someone who has just appeared at `x`. */
function shares(recent, x: number, angle = 0, weights = likelihood) {
  const { belief } = follow(20, (i) => [
    person(boxAt(100)),
    ...(i === 20 ? [person(boxAt(x), angle, 0.8 - angle / 2)] : []),
  ]).at(-1);
  applySwap(Object.assign(belief, { recent }), weights);
  return belief.tracks.map(({ probability }) => Number(probability.toFixed(1)));
}

test('after a contact, a lookalike beside the track shares the belief, and gets no more than half', () => {
  expect(shares(TOUCHED, 116)).toEqual([0.5, 0.5]);
});

test('there is no swap without a contact, at a distance, with someone unlike, or without weights', () => {
  const unchanged = [
    shares(IN_PLAIN_VIEW, 116),
    shares(TOUCHED, 200),
    shares(TOUCHED, 116, 1.5),
    shares(TOUCHED, 116, 0, { ...likelihood, swap: undefined }),
  ];
  for (const [own] of unchanged) expect(own).toBeGreaterThan(0.8);
});

test('a contact is remembered for about a second after it ends', () => {
  const covered = follow(70, (i) => [
    person(boxAt(100)),
    person(boxAt(i < 30 ? 106 : 106 + 3 * (i - 30)), 1.2, 0.3),
  ]).map(({ belief }) => belief.recent.covered);
  expect(covered[28]).toBeGreaterThan(0.3);
  expect(covered[38]).toBeGreaterThan(0.1);
  expect(covered[69]).toBeLessThan(0.02);
});
