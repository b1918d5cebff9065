import {
  Arithmetic,
  Graph,
  type BuiltGraph,
  type Kernel,
  type Shape,
  type Value,
} from '../../graph/index.js';
import type { Weights } from '../weights.js';
import { Module, unitCells } from './module.js';

export const DENSE_STRIDE = 8;
/** The box head knows a target by this many parts along each axis of its box. */
export const BINS = 5;
const DILATIONS = [1, 2, 4, 1];
const [LIKENESS_GAIN, GATE_GAIN] = [4, 8];
/** Pixels for each unit of a predicted distance. */
const REACH = 32;
/**
 * INT8 gives the five predicted maps one range, that of the logit. Distances are stretched about
 * their middle to fill it, so it covers -48 to 144 px.
 */
const [LARGEST_LOGIT, STRETCH, MIDDLE] = [6, 2, 1.5];
/** A model that was calibrated without its box head has no range of this name. */
export const DENSE_HEAD_RANGE = 'box_head.predict';

/** The cells of the fused map, as the unit vectors in which the box head compares them. */
export function embeddingOf(weights: Weights, fine: Value): Value {
  return unitCells(new Arithmetic().conv(fine, weights.kernel('box_head.embed')));
}

function stretched({ gain, bias, ...kernel }: Kernel): Kernel {
  return {
    ...kernel,
    gain: gain.map((value, i) => (i < 4 ? STRETCH * value : value)),
    bias: bias.map((value, i) => (i < 4 ? STRETCH * (value - MIDDLE) : value)),
  };
}

/**
 * Five maps: the pixels from each cell's centre to the left, top, right and bottom of the object
 * with these `parts`, and the logit of that box's IoU. Only the tower is in the given arithmetic.
 */
export function denseVotes(
  weights: Weights,
  arithmetic: Arithmetic,
  fine: Value,
  parts: Value,
): Value {
  const { graph } = fine;
  const [, channels, height, width] = fine.shape;
  const net = new Module(weights.within('box_head'), arithmetic);
  const float = new Module(net.weights, new Arithmetic());
  const likeness = parts
    .matmul(embeddingOf(weights, fine).reshape(channels, -1))
    .reshape(1, -1, height, width);
  const { gain, ...gate } = net.weights.kernel('gate');
  const gates = float.conv(parts.sum(0).reshape(1, channels, 1, 1), {
    ...gate,
    shape: [channels, channels, 1, 1],
    gain: gain.map(() => GATE_GAIN / BINS ** 2),
  });
  const join = net.weights.unit('join');
  const gained = join.weights.map((value, i) =>
    i % join.shape[1] < channels ? value : LIKENESS_GAIN * value,
  );
  const both = fine.mul(gates.apply('Sigmoid')).concat(1, likeness);
  const joined = float.conv(both, { ...join, weights: gained }).relu();
  const tower = net.tower('tower', DILATIONS, net.activation('join', joined));
  const predicted = net.conv(tower, stretched(net.weights.kernel('predict')));
  const ofDistances = (value: number, other: number): Value =>
    graph.constant([5, 1, 1], [value, value, value, value, other]);
  return net
    .bounded('predict', predicted, [-LARGEST_LOGIT, LARGEST_LOGIT])
    .mul(ofDistances(REACH / STRETCH, 1))
    .add(ofDistances(REACH * MIDDLE, 0));
}

/** From a fused map and a `description` to the `votes`. */
export function regressGraph(
  weights: Weights,
  maps: Record<string, Shape>,
  arithmetic = new Arithmetic(),
): Promise<BuiltGraph> {
  const graph = new Graph('regress');
  const fine = graph.input('fine', maps.fine, [0, 1]);
  const parts = graph.input('description', [BINS ** 2, fine.shape[1]], [-0.1, 0.1]);
  return graph.build({ votes: denseVotes(weights, arithmetic, fine, parts) });
}
