import { Graph, type BuiltGraph, type Value } from '../../graph/index.js';
import type { OptimizerConfig } from '../config.js';
import type { Weights } from '../weights.js';
import type { SampleShape } from './classifier.js';
import { Correlation, TAPS } from './correlation.js';

/** A loss around the current scores, before the samples are weighted. */
interface Loss {
  /** Its gradient in the scores. */
  errors: Value;
  /** Its curvature along a change of the scores, for each sample. */
  curvature(change: Value): Value;
  /** The weight of the filter's squared length. */
  decay: number;
  damping: number;
}

type Config<Kind> = Extract<OptimizerConfig, { kind: Kind }>;

/** DiMP's hinge-like least squares, with learned tables by distance from the target. */
function hingeLoss(weights: Weights, config: Config<'dimp'>, scores: Value, squared: Value): Loss {
  const { graph } = scores;
  const last = weights.get('label_map_predictor.weight').data.length - 1;
  const index = squared.apply('Sqrt').div(config.binWidth).min(last);
  const below = index.apply('Floor');
  const tables = ['label_map_predictor', 'target_mask_predictor.0', 'spatial_weight_predictor'].map(
    (name) => weights.get(`${name}.weight`).data,
  );
  // A row holds each table's entry, then its rise to the next, since a Gather costs the same for any width.
  const rows = Array.from(tables[0], (_, i) => [
    ...tables.map((table) => table[i]),
    ...tables.map((table) => (table[i + 1] ?? table[i]) - table[i]),
  ]);
  const [entries, rises] = graph
    .constant([last + 1, 6], rows.flat())
    .lookUp(below.reshape(scores.shape[0], -1))
    .transpose(0, 2, 1)
    .reshape(...scores.shape.with(1, 6))
    .split(1, 2);
  const [label, maskLogit, weight] = entries.add(rises.mul(index.sub(below))).split(1, 3);
  const mask = maskLogit.apply('Sigmoid');
  const importance = weight.square();
  const sign = scores.apply('Sign');
  const slope = mask.add(1).add(sign).sub(mask.mul(sign)).mul(0.5);
  return {
    errors: slope.mul(scores).sub(label).mul(slope).mul(importance),
    curvature: (change) => slope.mul(change).square().mul(importance).sum(2, 3),
    decay: Math.max(weights.get('filter_reg').data[0] ** 2, 1e-6),
    damping: 0,
  };
}

/** PrDiMP's cross-entropy between the softmax of the scores and a Gaussian. */
function entropyLoss(
  weights: Weights,
  config: Config<'prdimp'>,
  scores: Value,
  squared: Value,
): Loss {
  const { sigma, labelThreshold, labelShrink, uniformWeight, extraLogit } = config;
  const density = squared
    .div(-2 * sigma ** 2)
    .apply('Exp')
    .div(2 * Math.PI * sigma ** 2);
  const kept = density.mul(density.sub(labelThreshold).apply('Sign').relu());
  const label = (config.normaliseLabel ? kept.div(kept.sum(2, 3).add(1e-8)) : kept)
    .mul(1 - uniformWeight)
    .add(uniformWeight / scores.shape[2] ** 2)
    .mul(1 - labelShrink);
  const top = scores.largest(2, 3);
  const odds = scores.sub(top).apply('Exp');
  const extra = extraLogit === undefined ? 0 : top.apply('Neg').add(extraLogit).apply('Exp');
  const chance = odds.div(odds.sum(2, 3).add(extra));
  return {
    errors: chance.sub(label),
    curvature(change) {
      const weighted = chance.mul(change);
      return weighted.mul(change).sum(2, 3).sub(weighted.sum(2, 3).square()).relu();
    },
    decay: Math.max(weights.get('filter_reg').data[0] ** 2, config.leastRegulariser ** 2),
    damping: config.damping,
  };
}

/**
 * One step of steepest descent, from the `filter` to the `next`, on the `samples` of a memory with
 * their `weights` and the targets' `centres` (x and y, in score cells). Empty slots have weight 0.
 */
export function learnGraph(
  optimizer: Weights,
  config: OptimizerConfig,
  { side, channels }: SampleShape,
  capacity: number,
): Promise<BuiltGraph> {
  const graph = new Graph('learn');
  const samples = graph.input('samples', [capacity * side * side, channels], [-0.04, 0.04]);
  const weights = graph.input('weights', [capacity, 1, 1, 1], [0, 2 / capacity]);
  const [x, y] = graph.input('centres', [capacity, 2, 1, 1], [0, side]).split(1, 2);
  const filter = graph.input('filter', [TAPS, channels], [-0.04, 0.04]);

  const cells = graph.constant([side + 1], [...Array(side + 1).keys()]);
  const squared = cells.reshape(-1, 1).sub(y).square().add(cells.sub(x).square());
  const correlation = new Correlation(samples, side);
  const scores = correlation.scores(filter);
  const loss =
    config.kind === 'dimp'
      ? hingeLoss(optimizer, config, scores, squared)
      : entropyLoss(optimizer, config, scores, squared);

  const gradient = correlation.adjoint(loss.errors.mul(weights)).add(filter.mul(loss.decay));
  const length = gradient.sumOfSquares();
  const curvature = loss.curvature(correlation.scores(gradient)).mul(weights).sum().reshape(1, 1);
  const step = length
    .div(curvature.add(length.mul(loss.decay + loss.damping)).max(1e-8))
    .mul(Math.exp(optimizer.get('log_step_length').data[0]));
  return graph.build({ next: filter.sub(gradient.mul(step)) });
}
