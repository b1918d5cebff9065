import {
  boxAround,
  centreOf,
  clamp,
  holdsCentre,
  type Box,
  type Extent,
} from '../../support/box.js';
import { sum } from '../../support/numbers.js';
import { ranked, type Belief, type Hypothesis } from '../associate/belief.js';
import { chanceWithin } from '../associate/kalman.js';
import { SETTINGS } from '../settings.js';

/** For each cell of a grid over the frame: the frames since it was examined, and how often it was. */
export interface Coverage {
  columns: number;
  waited: number[];
  visits: number[];
}

export interface Situation {
  frame: Extent;
  /** The region that a crop around a box examines. */
  regionOf(box: Box): Box;
  /** The caller's detections. */
  hints: Box[];
}

export const NO_COVERAGE: Coverage = { columns: 0, waited: [], visits: [] };
/** The sizes, as shares of the target's, at which a cell is examined on successive visits. */
const SCALES = [1, 0.65, 1, 1.5];
const MOST_CELLS_A_SIDE = 64;

/** The box at the nearest place that the frame shows. */
function inFrame(box: Box, { width, height }: Extent): Box {
  const { x, y } = centreOf(box);
  return boxAround({ x: clamp(x, 0, width), y: clamp(y, 0, height) }, box.width, box.height);
}

export function likeliestPlace(belief: Belief, frame: Extent): Box {
  return inFrame(ranked(belief)[0].motion.box, frame);
}

/**
 * The boxes around which to crop, the likeliest first: one, or two if that leaves much probability
 * unexamined. A cell's turn comes as often as the square root of its probability, which finds a
 * target soonest on average.
 */
export function schedule(
  belief: Belief,
  before: Coverage,
  { frame, regionOf, hints }: Situation,
): { places: Box[]; coverage: Coverage } {
  const live = ranked(belief).filter((one) => one.probability >= SETTINGS.leastProbability);
  const unseen = live.filter(({ observed }) => !observed);
  const places: Box[] = [];
  const left = (one: Hypothesis): number =>
    Math.max(1 - sum(places.map((place) => chanceWithin(one.motion, regionOf(place)))), 0);
  const anywhere = SETTINGS.anywhere * sum(unseen.map(({ probability }) => probability));
  const enough = (): boolean =>
    places.length === 2 ||
    (places.length === 1 &&
      anywhere + sum(live.map((one) => one.probability * left(one))) < SETTINGS.unexamined);

  for (const one of live) {
    const place = inFrame(one.motion.box, frame);
    const near = one.observed || chanceWithin(one.motion, regionOf(place)) > 0.5;
    if (near && left(one) > 0.5 && !enough()) places.push(place);
  }
  if (enough())
    return { places, coverage: anywhere > SETTINGS.leastProbability ? before : NO_COVERAGE };

  const { width, height } = (unseen.at(0) ?? ranked(belief)[0]).motion.box;
  const pitch = regionOf({ x: 0, y: 0, width, height }).width;
  const [columns, rows] = [frame.width, frame.height].map((side) =>
    Math.min(Math.ceil(side / pitch), MOST_CELLS_A_SIDE),
  );
  const [across, down] = [frame.width / columns, frame.height / rows];
  const cells = Array.from({ length: columns * rows }, (_, i) => ({
    x: (i % columns) * across,
    y: Math.floor(i / columns) * down,
    width: across,
    height: down,
  }));
  const same = before.columns === columns && before.waited.length === cells.length;
  const waited = cells.map((_, i) => (same ? before.waited[i] + 1 : 1));
  const visits = cells.map((_, i) => (same ? before.visits[i] : 0));
  const hinted = cells.map((cell) => hints.find((hint) => holdsCentre(cell, hint)));
  const mass = cells.map(
    (cell, i) =>
      anywhere * (1 / cells.length + (hinted[i] ? 1 / hints.length : 0)) +
      sum(live.map((one) => one.probability * left(one) * chanceWithin(one.motion, cell))),
  );
  do {
    const turns = cells.map((cell, i) =>
      places.some((place) => holdsCentre(regionOf(place), cell))
        ? -1
        : Math.sqrt(mass[i]) * waited[i],
    );
    const next = turns.indexOf(Math.max(...turns));
    if (turns[next] < 0) break;
    const scale = SCALES[visits[next]++ % SCALES.length];
    waited[next] = 0;
    places.push(hinted[next] ?? boxAround(centreOf(cells[next]), scale * width, scale * height));
  } while (places.length < 2);
  return { places, coverage: { columns, waited, visits } };
}
