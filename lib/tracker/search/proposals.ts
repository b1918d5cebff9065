import { sizeOf, travelBetween, type Box } from '../../support/box.js';
import { sum } from '../../support/numbers.js';
import type { Gallery } from '../associate/gallery.js';
import { resizeOf } from '../associate/kalman.js';
import type { Detection } from '../observe/detections.js';
import { SETTINGS } from '../settings.js';
import { LONG_WAIT, type Proposal } from './coverage.js';

/** The least score that is proposed. It is also the fit of "none of these". */
export const FAINTEST = SETTINGS.leastObject / 2;
const MOST_PROPOSALS = 128;
/** The change of size, in log ratios, and of colour, in levels, that each leave a quarter of a fit. */
const [RESIZE, RECOLOUR] = [0.8, 35];

const falloff = (deviations: number): number => 1 / (1 + deviations ** 2) ** 2;

/**
 * Detections as proposals, which share the probability of some `cells` by how well their kinds, sizes
 * and colours fit the target. That only orders the crops, and is no evidence.
 */
export function proposalsOf(
  found: readonly Detection[],
  cells: number,
  gallery: Pick<Gallery, 'kind' | 'size'>,
  colourDistance: (box: Box) => number,
): Proposal[] {
  const fits = found
    .map(({ box, score, kind }) => {
      const unlike = kind && gallery.kind && kind !== gallery.kind ? SETTINGS.leastObject : 1;
      return { box, fit: score * unlike * falloff(resizeOf(gallery.size, box) / RESIZE) };
    })
    .sort((a, b) => b.fit - a.fit)
    .slice(0, MOST_PROPOSALS)
    .map(({ box, fit }) => ({ box, fit: fit * falloff(colourDistance(box) / RECOLOUR) }));
  const total = sum(fits.map(({ fit }) => fit)) + FAINTEST;
  return fits.map(({ box, fit }) => {
    return { box, weight: (cells * fit) / total, age: 0, waited: 4 * LONG_WAIT };
  });
}

function byWeight(proposals: Proposal[]): Proposal[] {
  return proposals.toSorted((a, b) => b.weight - a.weight);
}

/**
 * A fresh proposal takes the place of a known one within its own size, and is not examined again any
 * sooner than that. Other known ones stay, unless they are in a place that `isRenewed`.
 */
export function withProposals(
  known: Proposal[],
  fresh: Proposal[],
  isRenewed: (box: Box) => boolean,
): Proposal[] {
  const left = new Set(known);
  const renewed = byWeight(fresh).map((one) => {
    const old = known.find((other) => {
      const { x, y } = travelBetween(other.box, one.box);
      return left.has(other) && Math.hypot(x, y) < sizeOf(one.box);
    });
    if (old) left.delete(old);
    return { ...one, waited: (old ?? one).waited };
  });
  const kept = [...left].filter(({ box }) => !isRenewed(box));
  return byWeight([...renewed, ...kept]).slice(0, MOST_PROPOSALS);
}
