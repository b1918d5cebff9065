import type { Likelihood, SWAP_TERMS } from '../../model/index.js';
import { overlap, sizeOf, travelBetween } from '../../support/box.js';
import { logistic } from '../../support/numbers.js';
import { SETTINGS } from '../settings.js';
import type { Belief, Hypothesis } from './belief.js';
import { isNeighbour } from './gallery.js';
import { weigh } from './link.js';

/**
 * Two objects that touch are often observed as one, and the track may leave with the wrong one.
 * Its motion then vouches for that object, so the belief alone is far too sure.
 */
export interface Swap {
  /** The track that probably is the target, and one beside it that may be instead. */
  from: Hypothesis;
  to: Hypothesis;
  terms: Record<(typeof SWAP_TERMS)[number], number>;
}

/** The swaps that this frame's observations allow. */
export function swapsIn({ tracks, gallery, recent }: Belief): Swap[] {
  const observed = tracks.filter(({ unseen }) => unseen === 0);
  const from = observed.find(({ probability }) => probability >= SETTINGS.claimFrom);
  if (!from) return [];
  const { box } = from.motion;
  return observed.flatMap((to) => {
    const { x, y } = travelBetween(box, to.motion.box);
    const distance = Math.hypot(x, y) / sizeOf(box);
    const apart = overlap(box, to.motion.box) < SETTINGS.sameObject / 2;
    if (!to.kind || !apart || distance > SETTINGS.jumpDistance) return [];
    const terms = {
      bias: 1,
      likeness: to.likeness ?? 0,
      recentLikeness: recent.likeness,
      recentCover: Math.log(recent.covered + SETTINGS.leastProbability),
      distance,
      neighbour: Number(isNeighbour(gallery, to.id)),
    };
    return { from, to, terms };
  });
}

/** Gives the likeliest swap its share of the probability, if that makes it a serious candidate. */
export function applySwap(belief: Belief, { swap: weights }: Likelihood): void {
  if (!weights) return;
  const swaps = swapsIn(belief).map((one) => ({
    ...one,
    chance: logistic(weigh(weights, one.terms)),
  }));
  const best = swaps.sort((a, b) => b.chance - a.chance).at(0);
  if (!best) return;
  const { from, to, chance } = best;
  const both = from.probability + to.probability;
  // It never decides against the belief: at most it leaves the two alike.
  const share = both * Math.min(chance, 1 / 2);
  if (share < SETTINGS.visibleFrom) return;
  Object.assign(from, { probability: both - share, watched: 0 });
  Object.assign(to, { probability: share, watched: 0 });
}
