import { BELIEF_TERMS, type Likelihood } from '../model/index.js';
import { sum } from '../support/numbers.js';
import { HIDDEN } from '../tracker/associate/belief.js';
import { renewal } from '../tracker/associate/link.js';
import { WEIGHTS } from './faults.js';
import type { Episode } from './record.js';
import type { Slope } from './regression.js';
import { fitOf, replay } from './replay.js';

/** One frame's transitions between hypotheses, by their places in the belief, the hidden one last. */
interface Stage {
  from: number[];
  to: number[];
  /** A row of `BELIEF_TERMS` for each transition. */
  terms: Float32Array;
  /** For each hypothesis after the frame, how right it is, from 0 to 1. */
  right: number[];
  /** Of the frame in the loss. */
  weight: number;
}

/** An episode with its tracks fixed, so that the probabilities depend on the belief's weights alone. */
export type Trellis = Stage[];

const SIZE = BELIEF_TERMS.length;
/** IoU from which an observation is of the target. */
const FOUND = 0.3;
/** Bounds the loss of a frame, so that a clip that cannot be saved does not rule the fit. */
const FLOOR = 0.003;
/** To call a target in view unseen is wrong, but less so than to take another for it. */
const MODESTY = 0.02;

export function trellisOf(episode: Episode, likelihood: Likelihood): Trellis {
  /** How right each track's last observation was. */
  const followed = new Map([[1, 1]]);
  return Array.from(replay(episode, likelihood), ({ frame, association }) => {
    const { belief, transitions, reaches, heirs } = association;
    const next = [...belief.tracks, belief.hidden];
    const fits = transitions.boxes.map((box) => fitOf(frame, box));
    const best = Math.max(FOUND, ...fits);
    const missed = frame.hidden || best === FOUND;
    const right = next.map(({ id, observed }, j) => {
      if (observed) followed.set(id, (fits[j] / best) ** 2);
      const own = id === HIDDEN ? 1 : (followed.get(id) ?? 0);
      return observed || missed ? own : own * MODESTY;
    });
    const edges = transitions.terms.flatMap((row, from) =>
      row.map((terms, j) => {
        const to = reaches[from][j] ? j : next.findIndex(({ id }) => id === heirs[from]);
        return { from, to, terms };
      }),
    );
    return {
      from: edges.map(({ from }) => from),
      to: edges.map(({ to }) => to),
      terms: new Float32Array(edges.flatMap(({ terms }) => BELIEF_TERMS.map((t) => terms[t] ?? 0))),
      right,
      weight: WEIGHTS[episode.fault] * renewal(frame.sample.seconds) * 3,
    };
  });
}

/**
 * The log loss of the probability that the filter gives to the right hypotheses, over all frames.
 * One pass runs the filter, and one back carries the loss's slope in each probability.
 */
export function beliefLoss(trellises: Trellis[], weights: number[]): Slope {
  const gradient = weights.map(() => 0);
  let loss = 0;
  for (const trellis of trellises) {
    let chances = [1, 0];
    const passes = trellis.map(({ from, to, terms, right, weight }) => {
      const [before, after] = [chances, right.map(() => 0)];
      const factors = from.map((source, edge) => {
        let logWeight = 0;
        for (let k = 0; k < SIZE; k++) logWeight += weights[k] * terms[edge * SIZE + k];
        const factor = Math.exp(logWeight);
        after[to[edge]] += factor * before[source];
        return factor;
      });
      const total = sum(after);
      chances = after.map((weight) => weight / total);
      const won = right.reduce((all, share, j) => all + share * chances[j], FLOOR);
      loss -= weight * Math.log(won);
      return { before, after: chances, factors, total, won };
    });
    let slopes: number[] = [];
    for (let frame = trellis.length - 1; frame >= 0; frame--) {
      const [{ from, to, terms, right, weight }, { before, after, factors, total, won }] = [
        trellis[frame],
        passes[frame],
      ];
      const own = right.map((share, j) => (slopes[j] ?? 0) - (weight * share) / won);
      const mean = own.reduce((all, slope, j) => all + slope * after[j], 0);
      slopes = before.map(() => 0);
      from.forEach((source, edge) => {
        const slope = ((own[to[edge]] - mean) * factors[edge]) / total;
        slopes[source] += slope;
        const flow = slope * before[source];
        for (let k = 0; k < SIZE; k++) gradient[k] += flow * terms[edge * SIZE + k];
      });
    }
  }
  return { loss, gradient };
}
