import type { Network } from '../../model/index.js';
import type { HeldFrame } from '../../runtime/index.js';
import { boxAround, centreOf, clamp, holdsCentre, sizeOf, type Box } from '../../support/box.js';
import { sum } from '../../support/numbers.js';
import type { Belief } from '../associate/belief.js';
import type { Thumbnail } from '../observe/camera.js';
import type { Detection } from '../observe/detections.js';
import type { Knowledge } from '../observe/learner.js';
import { hasSwitched } from '../observe/light.js';
import { Patch } from '../observe/patch.js';
import { objectsInTile } from '../observe/tiles.js';
import { SETTINGS } from '../settings.js';
import { searchTile } from '../tile-shapes.js';
import { colourDistance } from './colours.js';
import { gridOver, NO_COVERAGE, type Coverage } from './coverage.js';
import { FAINTEST, proposalsOf, withProposals } from './proposals.js';
import { likeliestPlace, RUNS_A_FRAME, schedule } from './schedule.js';

/** All as of this frame. */
export interface Situation {
  belief: Belief;
  knowledge: Knowledge;
  thumbnail: Thumbnail;
  coverage: Coverage;
  /** The caller's. */
  detections: readonly Detection[];
}

/** The sizes, as shares of the target's, for which a cell is cropped on successive visits. */
const SCALES = [1, 0.65, 1, 1.5];
/** Pixels of a tile: the least size at which the proposer is shown a target, and one that is ample. */
const [LEAST_SHOWN, AMPLE] = [10, 32];
/** The proposer was trained on no picture that was enlarged much more than this. */
const MOST_ZOOM = 1.5;

/** The frame's pixels in a tile's side: those of a quarter of the frame, if that suits the target. */
function tileExtent(size: number, side: number, { width, height }: HeldFrame): number {
  const quarter = Math.sqrt(width * height) / 2;
  const suited = clamp(quarter, (side * size) / AMPLE, (side * size) / LEAST_SHOWN);
  return Math.max(suited, side / MOST_ZOOM);
}

function largestAt(values: number[]): number {
  return values.reduce((best, value, i) => (value > values[best] ? i : best), 0);
}

/**
 * The boxes around which to crop a frame, the likeliest first. Each network run that the hypotheses leave
 * goes to a proposal or to a cell of a grid. A cell is a tile for the proposer or, if that would not
 * see the target, a crop. Its turn comes as often as the square root of its probability, which finds
 * a target soonest on average.
 */
export async function search(
  network: Network,
  frame: HeldFrame,
  { belief, knowledge, thumbnail, coverage: before, detections }: Situation,
): Promise<{ places: Box[]; coverage: Coverage }> {
  const regionOf = (box: Box): Box => Patch.around(box, network.config.tracker).core;
  const plan = schedule(belief, frame, regionOf);
  const places = [...plan.places];
  if (!plan.searches)
    return { places, coverage: plan.anywhere > SETTINGS.leastProbability ? before : NO_COVERAGE };

  const { gallery } = belief;
  const { box: target } = belief.hidden.motion;
  const objectness = gallery.objectness ?? knowledge.description.detectorTrust;
  const tile = objectness > SETTINGS.leastObject ? searchTile(network) : undefined;
  const pitch = tile ? tileExtent(sizeOf(target), tile.side, frame) : regionOf(target).width;
  const { cells, coverage } = gridOver(frame, pitch, before);
  const [{ width, height }] = cells;
  const urgencies = cells.map((cell) => Math.sqrt(plan.unexamined(cell)));
  const isExamined = (box: Box): boolean => places.some((one) => holdsCentre(regionOf(one), box));

  const propose = (found: readonly Detection[], cell?: Box): void => {
    const alike = knowledge.exemplars.filter(({ light }) => !hasSwitched(light, thumbnail.light));
    const fresh = proposalsOf(
      found,
      cell ? 1 : cells.length,
      gallery,
      colourDistance(frame, alike),
    );
    const isRenewed = (box: Box): boolean => cell !== undefined && holdsCentre(cell, box);
    coverage.proposals = withProposals(coverage.proposals, fresh, isRenewed);
  };
  const visit = async (i: number): Promise<void> => {
    const [centre, scale] = [centreOf(cells[i]), SCALES[coverage.visits[i]++ % SCALES.length]];
    coverage.waited[i] = 0;
    if (!tile)
      return void places.push(boxAround(centre, scale * target.width, scale * target.height));
    // Tiles need not overlap, since a part of an object is proposed too.
    const square = boxAround(centre, Math.max(width, height), Math.max(width, height));
    propose(await objectsInTile(network, frame, { ...tile, square }, FAINTEST), cells[i]);
  };
  /** The proposal around which a crop is worth most, with all others that it would show. */
  const bestProposal = (): { box?: Box; turn: number } => {
    const open = coverage.proposals.filter(({ box }) => !isExamined(box));
    const own = open.map(({ box, weight, waited }) => {
      const urgency = Math.sqrt(plan.unexamined(boxAround(centreOf(box), width, height)));
      return (urgency * weight * waited) / 2;
    });
    const turns = open.map(({ box }) => {
      const region = regionOf(boxAround(centreOf(box), target.width, target.height));
      return sum(own.filter((_, k) => holdsCentre(region, open[k].box)));
    });
    const best = largestAt(turns);
    return { box: open.at(best)?.box, turn: turns.at(best) ?? 0 };
  };

  if (detections.length > 0) propose(detections);
  for (let run = places.length; run < RUNS_A_FRAME; run++) {
    const turns = cells.map((cell, i) =>
      !tile && isExamined(cell) ? 0 : urgencies[i] * coverage.waited[i],
    );
    const [next, { box, turn }] = [largestAt(turns), bestProposal()];
    if (box && turn > turns[next]) places.push(box);
    else if (turns[next] > 0) await visit(next);
    else if (places.length === 0) places.push(likeliestPlace(belief, frame));
  }
  const proposals = coverage.proposals.map((one) =>
    isExamined(one.box) ? { ...one, waited: 0 } : one,
  );
  return { places, coverage: { ...coverage, proposals } };
}
