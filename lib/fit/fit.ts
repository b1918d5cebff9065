import {
  CONFIDENCE_TERMS,
  LEARNING_TERMS,
  LIKENESS_TERMS,
  LINK_TERMS,
  PRESENCE_TERMS,
  RESTART_TERMS,
  SWAP_TERMS,
  type Likelihood,
} from '../model/index.js';
import { firstBoxOf, reviewFirstBox, type FirstBox } from '../tracker/associate/first-box.js';
import { renewal } from '../tracker/associate/link.js';
import { swapsIn } from '../tracker/associate/swap.js';
import { SETTINGS } from '../tracker/settings.js';
import { fitBelief } from './belief.js';
import { WEIGHTS } from './faults.js';
import type { Episode } from './record.js';
import { logisticRegression, type Example } from './regression.js';
import { fitOf, replay } from './replay.js';
import { tune } from './tune.js';

/** IoU above which an observation is of the target, and under which it is of something else. */
const [RIGHT, WRONG] = [0.45, 0.2];
/** IoU above which a box is worth learning from. */
const TEACHING = 0.55;
/** A bad sample makes the next frames confirm it, which a replay does not show. A missed one does little harm. */
const COST_OF_BAD_SAMPLE = 3;
/** To follow the wrong object is worse than to ask about the right one. */
const COST_OF_SWAP = 2;
/** Real objects are the ones that get taken for the target, so faint ones count for less. */
const WEIGHT_OF_CLUTTER = 0.1;
/** How many of the boxes that callers give hold an object, for each that does not. */
const GIVEN_ODDS = 30;
/** How much more a start on a clear target counts than one behind a painted occluder. */
const CLEAR_STARTS = 4;

/**
 * Pairs of the target's own track, or of the target while it is hidden, with each observation; and
 * each observation against the gallery.
 */
function examplesOf(episodes: Episode[], likelihood: Likelihood) {
  const link: Example<(typeof LINK_TERMS)[number]>[] = [];
  const likeness: Example<(typeof LIKENESS_TERMS)[number]>[] = [];
  for (const episode of episodes) {
    const weight = WEIGHTS[episode.fault];
    let own = 1;
    for (const { frame, predicted, association } of replay(episode, likelihood)) {
      const { matches, transitions } = association;
      const fits = transitions.boxes.map((box) => fitOf(frame, box));
      const best = frame.hidden ? -1 : fits.indexOf(Math.max(RIGHT, ...fits));
      transitions.links
        .at(predicted.tracks.findIndex(({ id }) => id === own))
        ?.forEach((terms, j) => {
          if (j === best || fits[j] < WRONG) link.push({ terms, right: j === best, weight });
        });
      // Just after an update the gallery holds the present appearance, which says little of other times.
      const staleness = renewal(predicted.gallery.age);
      matches.forEach(({ seen }, j) => {
        const terms = transitions.cues[j];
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

export function fitDecisions(episodes: Episode[], likelihood: Likelihood): Likelihood {
  const frames = episodes.flatMap((episode) =>
    Array.from(replay(episode, likelihood), ({ frame, decision: { best, terms } }) => {
      return {
        terms,
        fit: fitOf(frame, best.motion.box),
        hidden: frame.hidden,
        weight: WEIGHTS[episode.fault],
      };
    }),
  );
  const onTarget = frames.map(({ terms, fit, hidden, weight }) => ({
    terms,
    weight,
    right: fit > 0 && !(hidden && terms.unseen),
  }));
  const fitting = frames
    .filter(({ terms }) => !terms.unseen)
    .map(({ terms, fit, hidden, weight }) => {
      const right = fit > TEACHING && !hidden;
      return { terms, right, weight: right ? weight : COST_OF_BAD_SAMPLE * weight };
    });
  return {
    ...likelihood,
    confidence: logisticRegression(likelihood.confidence, CONFIDENCE_TERMS, onTarget),
    learning: logisticRegression(likelihood.learning, LEARNING_TERMS, fitting),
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

export function fitRestart(episodes: Episode[], likelihood: Likelihood): Likelihood {
  const examples: Example<(typeof RESTART_TERMS)[number]>[] = [];
  for (const episode of episodes) {
    let firstBox: FirstBox | undefined = firstBoxOf(episode.box);
    for (const { frame, association, decision } of replay(episode, likelihood)) {
      const [{ camera, measurement }, { best }] = [frame, decision];
      const review = reviewFirstBox(firstBox, association, best, { camera, ...measurement });
      if (!(firstBox = review.firstBox)) break;
      const weight =
        ((episode.fault === 'occluder' ? 1 : CLEAR_STARTS) * measurement.seconds) /
        SETTINGS.nominalStep;
      for (const { box, terms } of review.contenders) {
        const right = fitOf(frame, box) > RIGHT && fitOf(frame, best.motion.box) < RIGHT;
        examples.push({ terms, right, weight });
      }
    }
  }
  return {
    ...likelihood,
    restart: logisticRegression(likelihood.restart, RESTART_TERMS, examples),
  };
}

export function fitSwap(episodes: Episode[], likelihood: Likelihood): Likelihood {
  const examples: Example<(typeof SWAP_TERMS)[number]>[] = [];
  for (const episode of episodes) {
    let astray = 0;
    for (const { frame, association, decision } of replay(episode, {
      ...likelihood,
      swap: undefined,
    })) {
      const fit = fitOf(frame, decision.best.motion.box);
      astray = fit > WRONG ? 0 : astray + frame.measurement.seconds;
      // By then the wrong object has been learned.
      if (astray > 1) continue;
      for (const { to, terms } of swapsIn(association.belief)) {
        const right = fitOf(frame, to.motion.box) > Math.max(RIGHT, fit);
        examples.push({ terms, right, weight: right ? COST_OF_SWAP : 1 });
      }
    }
  }
  return { ...likelihood, swap: logisticRegression(likelihood.swap ?? {}, SWAP_TERMS, examples) };
}

/** Each part is fitted on replays under the others, so they take turns. */
export function fitLikelihood(episodes: Episode[], start: Likelihood): Likelihood {
  return [
    fitEvidence,
    fitBelief,
    fitDecisions,
    tune,
    fitDecisions,
    fitPresence,
    fitRestart,
    fitSwap,
  ].reduce((likelihood, fit) => fit(episodes, likelihood), start);
}
