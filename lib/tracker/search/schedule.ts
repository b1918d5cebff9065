import { boxAround, centreOf, clamp, type Box, type Extent } from '../../support/box.js';
import { sum } from '../../support/numbers.js';
import {
  chanceAnywhere,
  CLEAR_LIKENESS,
  NEGLIGIBLE,
  ranked,
  type Belief,
  type Hypothesis,
} from '../associate/belief.js';
import { chanceWithin } from '../associate/kalman.js';
import { SETTINGS } from '../settings.js';

export const MOST_CROPS = 2;
/** Seconds. */
const JUST_NOW = 3 * SETTINGS.appearanceMemory;

/** Whether a hypothesis is in view, or just was. */
const isAtHand = ({ observed, unseen }: Hypothesis): boolean => observed || unseen < JUST_NOW;

/** An improbable object that has never looked like the target leaves its crop to the search. */
const isDismissed = ({ probability, peak = 0 }: Hypothesis): boolean =>
  probability < SETTINGS.unexamined && peak < -2 * CLEAR_LIKENESS;

/** The crops that the hypotheses themselves ask for, and what those leave to a search. */
export interface Schedule {
  /** The boxes around which to crop, the likeliest first. */
  places: Box[];
  /** Whether so much probability is left that the frame is searched too. */
  searches: boolean;
  /** Whether a likely hypothesis is in view, or just was. Only then is a frame worth two crops. */
  urgent: boolean;
  /** The probability that the target may be anywhere in the frame. */
  anywhere: number;
  /** The probability that it is in a region, and in none of those crops. */
  unexamined(region: Box): number;
}

/** The box at the nearest place that the frame shows. */
function inFrame(box: Box, { width, height }: Extent): Box {
  const { x, y } = centreOf(box);
  return boxAround({ x: clamp(x, 0, width), y: clamp(y, 0, height) }, box.width, box.height);
}

export function likeliestPlace(belief: Belief, frame: Extent): Box {
  return inFrame(ranked(belief)[0].motion.box, frame);
}

/** `regionOf` gives the region that a crop around a box examines. */
export function schedule(belief: Belief, frame: Extent, regionOf: (box: Box) => Box): Schedule {
  const live = ranked(belief).filter((one) => one.probability >= NEGLIGIBLE);
  const unseen = live.filter(({ observed }) => !observed);
  const urgent = live.some((one) => one.probability >= SETTINGS.unexamined && isAtHand(one));
  const places: Box[] = [];
  const left = (one: Hypothesis): number =>
    Math.max(1 - sum(places.map((place) => chanceWithin(one.motion, regionOf(place)))), 0);
  const near = (one: Hypothesis): number =>
    one.observed ? 1 : (1 - SETTINGS.anywhere) * (1 - chanceAnywhere(one));
  const anywhere = sum(unseen.map((one) => one.probability * (1 - near(one))));
  const enough = (): boolean =>
    places.length > 0 &&
    anywhere + sum(live.map((one) => one.probability * left(one))) < SETTINGS.unexamined;
  // The likeliest is always cropped while it is at hand. The others take turns, as a search's cells do.
  const turn = (one: Hypothesis): number => {
    if (urgent && one === live[0] && isAtHand(one)) return Infinity;
    return Math.sqrt(one.probability) * (isAtHand(one) ? one.unseen : SETTINGS.nominalStep);
  };

  const asking = live.filter((one) => one === live[0] || !isDismissed(one));
  for (const one of asking.sort((a, b) => turn(b) - turn(a))) {
    const place = inFrame(one.motion.box, frame);
    const fits = one.observed || chanceWithin(one.motion, regionOf(place)) > 0.5;
    const room = urgent ? places.length < MOST_CROPS && !enough() : places.length === 0;
    if (fits && left(one) > 0.5 && room) places.push(place);
  }
  const rest = live.map((one) => one.probability * near(one) * left(one));
  const unexamined = (region: Box): number =>
    (anywhere * region.width * region.height) / (frame.width * frame.height) +
    sum(live.map((one, i) => rest[i] * chanceWithin(one.motion, region)));
  return { places, searches: !enough(), urgent, anywhere, unexamined };
}
