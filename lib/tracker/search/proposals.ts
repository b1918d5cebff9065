import { boxAround, sizeOf, travelBetween, type Box, type Extent } from '../../support/box.js';
import { sum } from '../../support/numbers.js';
import type { Gallery } from '../associate/gallery.js';
import { resizeOf } from '../associate/kalman.js';
import type { Detection } from '../observe/detections.js';
import { SETTINGS } from '../settings.js';
import { LONG_WAIT, type Proposal } from './coverage.js';

/** The least score that is proposed. It is also the fit of "none of these". */
export const FAINTEST = SETTINGS.leastObject / 2;
const MOST_PROPOSALS = 128;
/** Of one cell's detections, or the caller's. Each costs a reading of its colours. */
const MOST_COMPARED = 32;
/** The change of size, in log ratios, that leaves a quarter of a fit. */
const RESIZE = 0.8;
/** The sizes, as shares of the target's, of a cell's successive blind proposals. */
const SCALES = [1, 0.65, 1, 1.5];
/** Successive multiples of these, less their whole parts, spread evenly over a square: the R2 sequence. */
const SPREAD = { x: 0.754877666, y: 0.569840291 };

const sizeFit = (resize: number): number => 1 / (1 + (resize / RESIZE) ** 2) ** 2;
/** Any colours keep some fit, since the light may have changed. */
const colourFit = (cosine: number): number => cosine ** 3 + SETTINGS.leastProbability;
const proposal = (box: Box, weight: number, bystander = false): Proposal => ({
  box,
  weight,
  age: 0,
  waited: 4 * LONG_WAIT,
  bystander,
});

/**
 * Detections as proposals, which share the probability of some `cells` by how well their kinds, sizes
 * and colours fit the target. That only orders the crops, and is no evidence.
 */
export function proposalsOf(
  found: readonly Detection[],
  cells: number,
  gallery: Pick<Gallery, 'kind' | 'size'>,
  colourCosine: (box: Box) => number,
  bystander = false,
): Proposal[] {
  const fits = found
    .map(({ box, score, kind }) => {
      const unlike = kind && gallery.kind && kind !== gallery.kind ? SETTINGS.leastObject : 1;
      return { box, fit: score * unlike * sizeFit(resizeOf(gallery.size, box)) };
    })
    .sort((a, b) => b.fit - a.fit)
    .slice(0, MOST_COMPARED)
    .map(({ box, fit }) => ({ box, fit: fit * colourFit(colourCosine(box)) }));
  const total = sum(fits.map(({ fit }) => fit)) + FAINTEST;
  return fits.map(({ box, fit }) => proposal(box, (cells * fit) / total, bystander));
}

/** Another place in a cell for each visit, so that a target which nothing proposes is found in the end. */
export function blindProposal(cell: Box, visit: number, { width, height }: Extent): Proposal {
  const [across, down] = [SPREAD.x, SPREAD.y].map((step) => (0.5 + visit * step) % 1);
  const centre = { x: cell.x + across * cell.width, y: cell.y + down * cell.height };
  const scale = SCALES[visit % SCALES.length];
  return proposal(boxAround(centre, scale * width, scale * height), SETTINGS.leastProbability);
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
    const { waited, bystander } = old ?? one;
    return { ...one, waited, bystander };
  });
  const kept = [...left].filter(({ box }) => !isRenewed(box));
  return byWeight([...renewed, ...kept]).slice(0, MOST_PROPOSALS);
}
