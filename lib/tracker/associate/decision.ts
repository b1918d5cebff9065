import type { CONFIDENCE_TERMS, Likelihood } from '../../model/index.js';
import { clamp, coveredShare, type Box } from '../../support/box.js';
import { logistic, sum } from '../../support/numbers.js';
import { SETTINGS } from '../settings.js';
import type { Association } from './associate.js';
import { NEGLIGIBLE, ranked, type Belief, type Hypothesis } from './belief.js';
import { isSameObject, withObjectCount, withTrainingSample, withNeighbours } from './gallery.js';
import { chanceWithin } from './kalman.js';
import { sizeTerms } from './likeness.js';
import { renewal, weigh } from './link.js';
import type { Observation } from './observation.js';

export type ConfidenceTerms = Partial<Record<(typeof CONFIDENCE_TERMS)[number], number>>;

export interface Decision {
  best: Hypothesis;
  /** Of all the tracks on that object. */
  probability: number;
  /** The chance that its box is on the target, and what that is made of. */
  confidence: number;
  terms: ConfidenceTerms;
  /** The other objects in view that may be the target, the most probable first. */
  alternatives: { box: Box; probability: number }[];
  /** The observation of the target, if it is sure and clear enough to learn from. */
  trainingSample?: Observation;
}

/** Keeps a probability's log-odds finite. */
const CERTAIN = 1 - 1e-4;

function logit(probability: number): number {
  const kept = clamp(probability, 1 - CERTAIN, CERTAIN);
  return Math.log(kept / (1 - kept));
}

export function decide({ belief, matches }: Association, likelihood: Likelihood): Decision {
  const all = ranked(belief);
  // An unseen hypothesis spreads its probability over more than its box.
  const hit = (one: Hypothesis): number =>
    one.probability * (one.observed ? 1 : chanceWithin(one.motion, one.motion.box));
  const best = all.reduce((most, one) =>
    hit(one) > hit(most) && one.probability >= NEGLIGIBLE ? one : most,
  );
  const { box, covariance } = best.motion;
  const isBest = (one: Hypothesis): boolean =>
    one === best || (one.observed && isSameObject(belief.gallery, one, best));
  const probability = sum(all.filter(isBest).map((one) => one.probability));
  const match = matches.find(({ track }) => track === best);
  const variance = Math.log(covariance[0] / (box.width * box.height));
  const rivals = all.filter((one) => one.observed && !(best.observed ? isBest(one) : one === best));
  const challenger = best.id === belief.gallery.track ? 0 : renewal(belief.gallery.age);
  const faintness = match ? Math.max(1 - match.seen.objectness / SETTINGS.sureObject, 0) : 0;
  const undetected = (belief.gallery.objectness ?? 0) * faintness;
  const terms: ConfidenceTerms = best.observed
    ? {
        bias: 1,
        belief: logit(probability),
        likeness: best.likeness,
        recentLikeness: Math.min(belief.recent.likeness, 0),
        undetected: undetected * Math.exp(-belief.gallery.age / SETTINGS.trackLife),
        covered: match?.covered,
        rivals: sum(rivals.map((one) => one.probability)),
        challenger,
        challengerBelief: challenger * logit(probability),
        ...sizeTerms(belief.gallery, box),
        takeovers: Math.log1p(belief.gallery.takeovers),
      }
    : { unseen: 1, unseenBelief: logit(probability), unseenVariance: variance };
  const confidence = logistic(weigh(likelihood.confidence, terms));
  const alternatives = rivals
    .filter((one) => one.probability >= SETTINGS.leastProbability)
    .map(({ motion, probability }) => ({ box: motion.box, probability }));
  const fits = match && logistic(weigh(likelihood.learning, terms)) >= SETTINGS.learnFrom;
  const bar = best.id === belief.gallery.track ? SETTINGS.claimFrom : SETTINGS.changeFrom;
  const trainingSample = fits && probability >= bar ? match.seen : undefined;
  return { best, probability, confidence, terms, alternatives, trainingSample };
}

/** A former incumbent that is certain again is the incumbent again, even if its view is too poor to learn from. */
function withRestoredIncumbent(belief: Belief, { best, probability }: Decision): Belief {
  const { gallery } = belief;
  const certain = best.unseen === 0 && probability >= SETTINGS.changeFrom;
  return certain && best.id === gallery.lastTrack
    ? { ...belief, gallery: { ...gallery, track: best.id } }
    : belief;
}

/** After a training sample, adds the target's neighbours to the gallery and, if `learning`, its own descriptor. */
export function updateGallery(
  { belief, matches }: Association,
  decision: Decision,
  learning = true,
): Belief {
  const { best, trainingSample } = decision;
  const own = matches.find(({ seen }) => seen === trainingSample);
  if (!own) return withRestoredIncumbent(belief, decision);
  const apart = matches
    .filter(({ seen }) => Math.max(seen.objectness, seen.score) > SETTINGS.sureObject)
    .filter(({ seen }) => coveredShare(seen.box, own.seen.box) === 0)
    .map(({ track }) => track);
  const others = matches
    .map(({ seen }) => seen)
    .filter(({ box }) => coveredShare(box, own.seen.box) < SETTINGS.sameObject);
  const updated = withTrainingSample(withObjectCount(belief.gallery, others), own.seen, best);
  const { kept, mean } = learning ? updated : belief.gallery;
  const gallery = withNeighbours({ ...updated, kept, mean }, apart, best.id);
  const { descriptor, likeness, kind } = best;
  return { ...belief, gallery, hidden: { ...belief.hidden, descriptor, likeness, kind } };
}
