import { BELIEF_TERMS, type Likelihood } from '../model/index.js';
import { sum } from '../support/numbers.js';
import { renewal } from '../tracker/associate/link.js';
import { WEIGHTS } from './faults.js';
import type { Episode } from './record.js';
import { minimise, type Slope } from './regression.js';
import { fitOf, replay, type Step } from './replay.js';

/** The IoU from which an observation is surely of the target. With less, it may or may not be. */
const SURE = 0.4;
/** Is added to the truth's probability, so that a wrong annotation or a hopeless frame costs only so much. */
const FLOOR = 0.02;
/** For each unit of the frames' weight. A few events decide the loss, so the weights may move but little. */
const RIDGE = 1e-2;
const SIZE = BELIEF_TERMS.length;

/** One frame of a replay. Its tracks are fixed, so that only their probabilities depend on the weights. */
interface Stage {
  /** For each transition: the hypotheses that it leaves and reaches, and a row of terms. */
  from: number[];
  to: number[];
  terms: Float32Array;
  /** For each hypothesis after the frame, whether it agrees with the truth. */
  right: boolean[];
  weight: number;
}

function stageOf({ frame, association }: Step, weight: number): Stage {
  const { belief, transitions } = association;
  const fits = transitions.boxes.map((box) => fitOf(frame, box));
  const shown = !frame.hidden && fits.some((fit) => fit > SURE);
  const all = transitions.terms.flat();
  const terms = new Float32Array(all.length * SIZE);
  all.forEach((own, n) =>
    BELIEF_TERMS.forEach((name, k) => (terms[n * SIZE + k] = own[name] ?? 0)),
  );
  return {
    from: transitions.terms.flatMap((row, i) => row.map(() => i)),
    to: transitions.terms.flatMap((row, i) => row.map((_, j) => association.destination(i, j))),
    terms,
    right: [...belief.tracks, belief.hidden].map(({ observed }, j) =>
      observed ? fits[j] > SURE / 4 : !shown,
    ),
    weight: weight * renewal(frame.measurement.seconds),
  };
}

/** The log loss of the truth's probability over an episode. Adds its slope to `gradient`, by backpropagation. */
function lossOf(stages: Stage[], weights: number[], gradient: number[]): number {
  let [loss, before] = [0, [1, 0]];
  const passes = stages.map((stage) => {
    const { from, to, terms, right, weight } = stage;
    const [odds, reached] = [Array<number>(from.length), right.map(() => 0)];
    for (let n = 0; n < from.length; n++) {
      let logOdds = 0;
      for (let k = 0; k < SIZE; k++) logOdds += weights[k] * terms[n * SIZE + k];
      reached[to[n]] += before[from[n]] * (odds[n] = Math.exp(logOdds));
    }
    const total = sum(reached);
    const after = reached.map((mass) => mass / total);
    const truth = (sum(after.filter((_, j) => right[j])) + FLOOR) / (1 + FLOOR);
    loss -= weight * Math.log(truth);
    const pass = { stage, odds, total, truth, before, after };
    before = after;
    return pass;
  });

  let later = before.map(() => 0);
  for (const { stage, odds, total, truth, before, after } of passes.reverse()) {
    const { from, to, terms, right, weight } = stage;
    const slopes = later.map((slope, j) => slope - (right[j] ? weight / truth / (1 + FLOOR) : 0));
    const mean = sum(slopes.map((slope, j) => slope * after[j]));
    later = before.map(() => 0);
    for (let n = 0; n < from.length; n++) {
      const slope = ((slopes[to[n]] - mean) / total) * odds[n];
      later[from[n]] += slope;
      const own = slope * before[from[n]];
      for (let k = 0; k < SIZE; k++) gradient[k] += own * terms[n * SIZE + k];
    }
  }
  return loss;
}

export function stagesOf(episodes: Episode[], likelihood: Likelihood): Stage[][] {
  return episodes.map((episode) =>
    Array.from(replay(episode, likelihood, { supervised: true }), (step) =>
      stageOf(step, WEIGHTS[episode.fault]),
    ),
  );
}

export function beliefLoss(all: Stage[][], weights: number[]): Slope {
  const gradient = weights.map(() => 0);
  return { loss: sum(all.map((stages) => lossOf(stages, weights, gradient))), gradient };
}

/** The belief's weights under which the filter gives the truth the most probability. */
export function fitBelief(episodes: Episode[], likelihood: Likelihood): Likelihood {
  const all = stagesOf(episodes, likelihood);
  const ridge = RIDGE * sum(all.flat().map(({ weight }) => weight));
  const belief = minimise(likelihood.belief, BELIEF_TERMS, ridge, (weights) =>
    beliefLoss(all, weights),
  );
  return { ...likelihood, belief };
}
