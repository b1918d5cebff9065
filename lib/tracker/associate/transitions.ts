import type { BELIEF_TERMS, Likelihood } from '../../model/index.js';
import { clamp, coveredShare, holdsCentre, mixBoxes, type Box } from '../../support/box.js';
import { logistic, sum } from '../../support/numbers.js';
import { SETTINGS } from '../settings.js';
import { marginals } from './assignment.js';
import {
  chanceAnywhere,
  CLEAR_LIKENESS,
  peakOf,
  recency,
  SURE_LIKENESS,
  type Belief,
  type Hypothesis,
} from './belief.js';
import { isNeighbour, type Gallery } from './gallery.js';
import { chanceWithin } from './kalman.js';
import { likenessTerms, type LikenessTerms } from './likeness.js';
import { linkTerms, renewal, weigh, type LinkTerms } from './link.js';
import type { Observation } from './observation.js';

export type BeliefTerms = Partial<Record<(typeof BELIEF_TERMS)[number], number>>;

/** What one frame showed. */
export interface Measurement {
  /** Since the last frame. */
  seconds: number;
  /** The regions in which an object would have been observed. */
  examined: Box[];
  observations: Observation[];
  /** Objects that the search found just as the target vanished. */
  bystanders?: Box[];
}

/**
 * The ways that the target can have gone from each hypothesis, the hidden one last, to each
 * observation or to none.
 */
export interface Transitions {
  /** By observation. */
  boxes: Box[];
  cues: LikenessTerms[];
  likeness: number[];
  /** By hypothesis, then by observation. */
  links: LinkTerms[][];
  /** By track, then by observation: the chance that they are one object, whichever the target is. */
  paired: number[][];
  /** By hypothesis, then by observation; the last of a row is for none. */
  terms: BeliefTerms[][];
}

/** No one frame's log-odds count for more, since no fit has seen rarer events. */
const MOST_LOG_ODDS = 25;
/** The link's distance, a logarithm, beyond which a step from one frame to the next is a leap. */
const LONGEST_JUMP = 2.5;

const bounded = (logOdds: number): number => clamp(logOdds, -MOST_LOG_ODDS, MOST_LOG_ODDS);
const logOf = (chance: number): number => bounded(Math.log(chance));

/** From 0 to 1: how likely the target is the only one of its kind. A person or a vehicle never is. */
function solitudeOf({ kind = 'other', neighbours }: Gallery): number {
  return kind === 'other' ? 1 / (1 + neighbours.length) ** 2 : 0;
}

/**
 * Successive frames are correlated, so a likeness counts by its change, and by its level only for the
 * share of a track's appearance that is out of date. The track that was last learned from is the
 * incumbent. Any other gains less the longer it has been observed, since more of the same view proves
 * little. It is judged mainly by its best view, since even the target drifts from what was learned.
 */
function appearanceTerms(
  from: Hypothesis,
  likeness: number,
  paired: number,
  gallery: Gallery,
): BeliefTerms {
  const share = renewal(from.unseen);
  // A step that the motion does not explain may be the target's all the same, if it ends on its like.
  const jump = from.observed ? (1 - paired) * Math.max(likeness, 0) : 0;
  if (from.id === gallery.track) {
    const last = from.likeness ?? likeness;
    // A poor last view, as of a target half under cover, does not vouch for another object.
    const before = paired * last + (1 - paired) * Math.max(last, 0);
    const change = (from.observed ? 1 : 1 - share) * (likeness - before);
    return { change, jump, incumbent: share, incumbentLikeness: share * likeness };
  }
  const fresh = share / (1 + from.watched / (2 * SETTINGS.appearanceMemory)) ** 2;
  // A first view counts as the best so far, lest a poor start be worth more than a good one.
  const entry = from.observed ? 0 : (1 - paired) * share * (likeness - CLEAR_LIKENESS);
  const neighbour = isNeighbour(gallery, from.id) ? share : 0;
  return {
    jump,
    challenger: fresh,
    lookalike: fresh * gallery.lookalike,
    solitude: fresh * logistic(likeness + 1) * solitudeOf(gallery),
    challengerPeak: paired * (peakOf(from, likeness) - (from.peak ?? likeness)) + entry,
    challengerLikeness: fresh * likeness,
    neighbour,
  };
}

export function transitionsOf(
  belief: Belief,
  measurement: Measurement,
  likelihood: Likelihood,
): Transitions {
  const { tracks, hidden, gallery } = belief;
  const { observations, examined, seconds, bystanders = [] } = measurement;
  const boxes = observations.map(({ box, detected, objectness }) =>
    detected
      ? mixBoxes(box, detected, Math.min(likelihood.motion.detectorShare * objectness, 1))
      : box,
  );
  const cues = observations.map((seen, j) => likenessTerms(gallery, seen, boxes[j]));
  const likeness = cues.map((terms) =>
    clamp(weigh(likelihood.likeness, terms), -SURE_LIKENESS, SURE_LIKENESS),
  );
  const crowding = Math.log(gallery.objectCount + SETTINGS.leastObject / 2);
  const hypotheses = [...tracks, hidden];
  const links = hypotheses.map((from) =>
    observations.map((seen, j) => linkTerms(from, seen, boxes[j], likelihood.motion, crowding)),
  );
  const logOdds = links.map((row) => row.map((terms) => bounded(weigh(likelihood.link, terms))));
  // The hidden target is no further object, so it does not compete with the tracks.
  const odds = logOdds.slice(0, -1).map((row) => row.map(Math.exp));
  const { paired, missed, unclaimed } = marginals(odds, observations.length);

  // An unseen target may come back as a new object, but not as one that has been in view for a while.
  const settled = tracks.map(({ id, watched }) =>
    isNeighbour(gallery, id) ? 1 : renewal(watched),
  );
  const unowned = (i: number, j: number): number =>
    logOf(Math.max(1 - sum(paired.map((row, k) => (k === i ? 0 : row[j] * settled[k]))), 0));

  // A target that may be anywhere pays nothing for distance, but cannot become a bystander.
  const stood = boxes.map((box) => bystanders.some((other) => holdsCentre(box, other)));
  const anywhere = (from: Hypothesis, j: number): number =>
    stood[j] && !from.displaced ? 0 : chanceAnywhere(from);
  const refund = (from: Hypothesis, i: number, j: number): number =>
    -anywhere(from, j) * (likelihood.link.distance ?? 0) * links[i][j].distance;

  // An object that appears far away just after the target has vanished is another, but for a cut.
  // After a long outage any of the objects in a crowded scene may have come to its place.
  const returnTerms = (from: Hypothesis, i: number, j: number): BeliefTerms => {
    const displaced = Number(from.displaced ?? false);
    return {
      unowned: unowned(i, j),
      displaced: displaced * logistic(likeness[j]) ** 2,
      displacedCrowding: displaced * (1 - recency(from)) * Math.log1p(gallery.objectCount),
      leap: (1 - displaced) * (1 - anywhere(from, j)) * links[i][j].distance,
    };
  };
  const missTerms = (from: Hypothesis, i: number): BeliefTerms => {
    const inCrops = Math.min(sum(examined.map((region) => chanceWithin(from.motion, region))), 1);
    const miss = from === hidden ? 0 : logOf(missed[i]);
    if (!from.observed) {
      // A target that has long been away has left, so to miss it again says little.
      const rate = recency(from) / (from.unseen + SETTINGS.appearanceMemory);
      return { miss, absence: inCrops * seconds * rate };
    }
    const covers = boxes.map((box, j) => coveredShare(from.motion.box, box) * (1 - paired[i][j]));
    return { miss, vanish: inCrops, vanishCovered: Math.max(0, ...covers) };
  };
  const terms = hypotheses.map((from, i) => [
    ...likeness.map((own, j) =>
      Object.assign(
        appearanceTerms(from, own, from === hidden ? 0 : paired[i][j], gallery),
        from.observed
          ? { leap: Math.max(links[i][j].distance - LONGEST_JUMP, 0) }
          : returnTerms(from, i, j),
        from === hidden
          ? {
              return: 1,
              emergence: from.displaced ? 0 : recency(from),
              returnLink: bounded(logOdds[i][j] + refund(from, i, j)),
              returnUnclaimed: logOf(unclaimed[j]),
            }
          : { link: Math.min(logOf(paired[i][j]) + refund(from, i, j), 0) },
      ),
    ),
    missTerms(from, i),
  ]);
  return { boxes, cues, likeness, links, paired, terms };
}
