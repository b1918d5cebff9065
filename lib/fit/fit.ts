import {
  BELIEF_TERMS,
  CONFIDENCE_TERMS,
  LESSON_TERMS,
  LIKENESS_TERMS,
  LINK_TERMS,
  PRESENCE_TERMS,
  type Likelihood,
} from '../model/index.js';
import { overlap } from '../support/box.js';
import { mean, sum } from '../support/numbers.js';
import { renewal } from '../tracker/associate/link.js';
import type { BeliefTerms } from '../tracker/associate/transitions.js';
import { WEIGHTS } from './faults.js';
import type { Episode } from './record.js';
import { logisticRegression, minimise, rounded, type Example, type Slope } from './regression.js';
import { fitOf, replay } from './replay.js';
import { beliefLoss, trellisOf } from './trellis.js';

/** IoU above which an observation is of the target, and under which it is of something else. */
const [RIGHT, WRONG] = [0.45, 0.2];
/** Real objects are the ones that get taken for the target, so faint ones count for less. */
const WEIGHT_OF_CLUTTER = 0.1;
/** How many of the boxes that callers give hold an object, for each that does not. */
const GIVEN_ODDS = 30;
/** Successive frames are correlated, so the weights are held in more than their count suggests. */
const BELIEF_RIDGE = 1;
/**
 * Weights that the fit is held near. Log-probabilities would weigh 1 if their models were exact. The
 * painted covers hide targets in plain view, from which a free fit learns to give up on real ones.
 */
export const PRIOR: BeliefTerms = {
  ...{ link: 1, miss: 1, returnLink: 1, returnUnclaimed: 1, unowned: 1 },
  ...{ absence: -0.7, incumbentLikeness: 0.7, challengerLikeness: 0.7 },
};
const PRIOR_RIDGE = 300;

/**
 * Pairs of the target's own track, or of the target while it is hidden, with each observation; and
 * each observation against the gallery.
 */
export function examplesOf(episodes: Episode[], likelihood: Likelihood) {
  const link: Example<(typeof LINK_TERMS)[number]>[] = [];
  const likeness: Example<(typeof LIKENESS_TERMS)[number]>[] = [];
  for (const episode of episodes) {
    const weight = WEIGHTS[episode.fault];
    let own = 1;
    for (const { frame, predicted, association } of replay(episode, likelihood)) {
      const { matches, transitions } = association;
      const fits = transitions.boxes.map((box) => fitOf(frame, box));
      const best = frame.hidden ? -1 : fits.indexOf(Math.max(RIGHT, ...fits));
      transitions.links.at(predicted.tracks.findIndex(({ id }) => id === own))?.forEach((terms, j) => {
        if (j === best || fits[j] < WRONG) link.push({ terms, right: j === best, weight });
      });
      // Just after a lesson the gallery holds the present looks, which says little of other times.
      const staleness = renewal(predicted.gallery.age);
      matches.forEach(({ cues: terms, seen }, j) => {
        const share = weight * staleness * (WEIGHT_OF_CLUTTER + terms.score ** 2 + seen.objectness);
        if (j === best || fits[j] === 0) likeness.push({ terms, right: j === best, weight: share });
      });
      if (best >= 0) own = matches[best].track.id;
      // A track that has gone on with something else is no longer the target's.
      else if (matches.some(({ track }, j) => track.id === own && fits[j] < WRONG)) own = -1;
    }
  }
  return { link, likeness };
}

export function fitEvidence(episodes: Episode[], likelihood: Likelihood): Likelihood {
  const { link, likeness } = examplesOf(episodes, likelihood);
  return {
    ...likelihood,
    link: logisticRegression(likelihood.link, LINK_TERMS, link),
    likeness: logisticRegression(likelihood.likeness, LIKENESS_TERMS, likeness),
  };
}

export function fitBelief(episodes: Episode[], likelihood: Likelihood): Likelihood {
  const trellises = episodes.map((episode) => trellisOf(episode, likelihood));
  const measure = (weights: number[]): Slope => {
    const { loss, gradient } = beliefLoss(trellises, weights);
    const offsets = BELIEF_TERMS.map((term, i) => weights[i] - (PRIOR[term] ?? weights[i]));
    return {
      loss: loss + (PRIOR_RIDGE * sum(offsets.map((offset) => offset ** 2))) / 2,
      gradient: gradient.map((slope, i) => slope + PRIOR_RIDGE * offsets[i]),
    };
  };
  const fitted = minimise(likelihood.belief, BELIEF_TERMS, BELIEF_RIDGE, measure);
  // The tracks were fixed under the old weights, so a full step overshoots.
  for (const term of BELIEF_TERMS)
    fitted[term] = rounded((fitted[term] + (likelihood.belief[term] ?? 0)) / 2);
  return { ...likelihood, belief: fitted };
}

export function fitDecisions(episodes: Episode[], likelihood: Likelihood): Likelihood {
  const frames = episodes.flatMap((episode) =>
    Array.from(replay(episode, likelihood), ({ frame, decision: { best, terms } }) => {
      return { terms, fit: fitOf(frame, best.motion.box), hidden: frame.hidden, weight: WEIGHTS[episode.fault] };
    }),
  );
  const onTarget = frames.map(({ terms, fit, hidden, weight }) => ({
    terms,
    weight,
    right: fit > 0 && !(hidden && terms.unseen),
  }));
  const fitting = frames
    .filter(({ terms }) => !terms.unseen)
    .map(({ terms, fit, hidden, weight }) => ({ terms, weight, right: fit > RIGHT && !hidden }));
  return {
    ...likelihood,
    confidence: logisticRegression(likelihood.confidence, CONFIDENCE_TERMS, onTarget),
    lesson: logisticRegression(likelihood.lesson, LESSON_TERMS, fitting),
  };
}

export function fitPresence(episodes: Episode[], likelihood: Likelihood): Likelihood {
  const examples = episodes.flatMap(({ presence }) =>
    presence.map((terms, i) => ({ terms, right: i === 0, weight: i === 0 ? GIVEN_ODDS : 1 })),
  );
  return {
    ...likelihood,
    presence: logisticRegression(likelihood.presence, PRESENCE_TERMS, examples),
  };
}

/** The mean IoU of the reported box with the visible target. */
export function meanOverlap(episodes: Episode[], likelihood: Likelihood): number {
  const overlaps = episodes.flatMap((episode) =>
    Array.from(replay(episode, likelihood), ({ frame: { truth, hidden }, decision }) =>
      truth && !hidden ? [overlap(decision.best.motion.box, truth)] : [],
    ).flat(),
  );
  return mean(overlaps);
}

/** Moves each of the motion's numbers up or down by a `factor` while that makes the boxes better. */
export function fitMotion(episodes: Episode[], start: Likelihood, factor: number): Likelihood {
  let best = { likelihood: start, score: meanOverlap(episodes, start) };
  const improves = (name: keyof Likelihood['motion'], by: number): boolean => {
    const { motion } = best.likelihood;
    const value = rounded(motion[name] * by);
    const likelihood = { ...start, motion: { ...motion, [name]: value } };
    const score = meanOverlap(episodes, likelihood);
    const better = score > best.score + 3e-4;
    if (better) best = { likelihood, score };
    return better;
  };
  for (const name of Object.keys(start.motion) as (keyof Likelihood['motion'])[]) {
    const by = [factor, 1 / factor].find((tried) => improves(name, tried));
    while (by && improves(name, by));
  }
  return best.likelihood;
}

/** Each part is fitted on replays under the others, so they take turns. */
export function fitLikelihood(episodes: Episode[], start: Likelihood): Likelihood {
  const motion = (all: Episode[], own: Likelihood): Likelihood => fitMotion(all, own, 1.6);
  const weights = [fitEvidence, fitBelief, fitDecisions];
  return [...weights, motion, ...weights, ...weights, fitPresence].reduce(
    (likelihood, fit) => fit(episodes, likelihood),
    start,
  );
}
