import {
  Arithmetic,
  Graph,
  foldedWeights,
  type BuiltGraph,
  type Kernel,
  type Shape,
  type Value,
} from '../../graph/index.js';
import type { Weights } from '../weights.js';
import { Module } from './module.js';
import { channelsLast, precisePool } from './pooling.js';

/** The boxes that are refined side by side. */
export const CANDIDATES = 10;

const BRANCHES = [
  { map: 'iouFine', layer: 'fc3_rt', bins: 5, stride: 8 },
  { map: 'iouCoarse', layer: 'fc4_rt', bins: 3, stride: 16 },
] as const;

/** The maps that candidate boxes are pooled from. */
export function iouFeatures(net: Module, fine: Value, coarse: Value): Record<string, Value> {
  const tower = (level: number, x: Value): Value => {
    const [first, second] = [`conv${level}_1t`, `conv${level}_2t`];
    return net.result(second, net.unit(second, net.rectified(first, x)).relu());
  };
  return { iouFine: tower(3, fine), iouCoarse: tower(4, coarse) };
}

/** From a patch's maps and the target's `box` in it to the `description`: both modulations. */
export function iouDescribeGraph(
  weights: Weights,
  maps: Record<string, Shape>,
): Promise<BuiltGraph> {
  const graph = new Graph('describe');
  const net = new Module(weights.within('bb_regressor'), new Arithmetic());
  const box = graph.input('box', [1, 4], [20, 60]);
  const pool = (map: string, layer: string, bins: number, stride: number): Value => {
    const reference = net.rectified(layer, graph.input(map, maps[map], [0, 1]));
    return precisePool(channelsLast(reference), box, bins, stride).values.transpose(0, 3, 1, 2);
  };
  const fine = net.arithmetic
    .conv(pool('fine', 'conv3_1r', 3, 8), net.weights.unit('fc3_1r'))
    .relu();
  const joined = fine.concat(1, pool('coarse', 'conv4_1r', 1, 16));
  const description = net.rectified('fc34_3r', joined).concat(1, net.rectified('fc34_4r', joined));
  return graph.build({ description: description.reshape(-1) });
}

/** A linear layer on a pooled map, as the matrix [outputs, bins² · C] that reads channels last. */
function pooledMatrix(graph: Graph, kernel: Kernel, bins: number): Value {
  const [outputs] = kernel.shape;
  const stored = graph.stored(kernel.shape, () => foldedWeights(kernel));
  return stored
    .reshape(outputs, -1, bins * bins)
    .transpose(0, 2, 1)
    .reshape(outputs, -1);
}

/**
 * From the maps, the `description` and candidate `boxes` to each box's `quality` and that
 * quality's `gradient` in x, y, width and height.
 */
export function refineGraph(weights: Weights, maps: Record<string, Shape>): Promise<BuiltGraph> {
  const graph = new Graph('refine');
  const net = weights.within('bb_regressor');
  const boxes = graph.input('boxes', [CANDIDATES, 4], [20, 60]);
  const description = graph.input('description', [maps.iouFine[1] + maps.iouCoarse[1]], [0, 1]);
  const head = net.kernel('iou_predictor');
  let [channelsUsed, unitsUsed] = [0, 0];
  const [fine, coarse] = BRANCHES.map(({ map, layer, bins, stride }) => {
    const kernel = net.kernel(`${layer}.linear`, `${layer}.bn`);
    const [units, channels] = [kernel.shape[0], maps[map][1]];
    const modulation = description.slice(0, channelsUsed, (channelsUsed += channels));
    const readout = graph.constant([units], head.weights.subarray(unitsUsed, (unitsUsed += units)));
    const matrix = pooledMatrix(graph, kernel, bins);
    const pooled = precisePool(
      channelsLast(graph.input(map, maps[map], [0, 1])),
      boxes,
      bins,
      stride,
    );
    const hidden = pooled.values
      .mul(modulation)
      .reshape(CANDIDATES, -1)
      .matmul(matrix.transpose(1, 0))
      .add(graph.constant([units], kernel.bias))
      .relu();
    const upstream = hidden.apply('Sign').mul(readout).matmul(matrix);
    return {
      quality: hidden.mul(readout).sum(1),
      gradient: pooled.backward(upstream.reshape(...pooled.values.shape).mul(modulation)),
    };
  });
  return graph.build({
    quality: fine.quality.add(coarse.quality).add(head.bias[0]),
    gradient: fine.gradient.add(coarse.gradient),
  });
}
