import type { Kernel, Value } from '../../graph/index.js';
import type { Weights } from '../weights.js';
import type { Module } from './module.js';
import { resnet } from './resnet.js';

export const KINDS = ['person', 'vehicle', 'other'] as const;
export type Kind = (typeof KINDS)[number];

/**
 * The heads that detect, by their names in a model file, with their strides. The `detector` reads the
 * backbone, the `proposer` is a network of its own, and `small` reads the backbone or both.
 */
export const HEAD_STRIDES = { detector: 8, proposer: 4, small: 4 } as const;
export type Head = keyof typeof HEAD_STRIDES;

const PROPOSER = { block: 'basic', blocks: [1, 2, 2] } as const;

/**
 * At each cell: a logit for each of the `kinds`, and the inverse sinh of the cells to an object's
 * four `sides`.
 */
export type Predictions = Record<'kinds' | 'sides', Value>;

export function headsOf(weights: Pick<Weights, 'has'>): Head[] {
  const heads = Object.keys(HEAD_STRIDES) as Head[];
  return heads.filter((head) => weights.has(`${head}.predict.weight`));
}

export function hasDetector(weights: Pick<Weights, 'has'>): boolean {
  return headsOf(weights).includes('detector');
}

/** Some of a kernel's output channels. */
function channelsOf({ shape, weights, gain, bias }: Kernel, from: number, to: number): Kernel {
  const span = weights.length / shape[0];
  return {
    shape: shape.with(0, to - from),
    weights: weights.subarray(from * span, to * span),
    gain: gain.subarray(from, to),
    bias: bias.subarray(from, to),
  };
}

/** The logits and the sides are rounded apart in INT8, since their ranges differ. */
export function predictions(net: Module, x: Value): Predictions {
  const kernel = net.weights.kernel('predict');
  const [split, end] = [KINDS.length, kernel.shape[0]];
  return {
    kinds: net.bounded('predict.kinds', net.conv(x, channelsOf(kernel, 0, split)), [-4, 4]),
    sides: net.bounded('predict.sides', net.conv(x, channelsOf(kernel, split, end)), [-0.5, 3.8]),
  };
}

function doubled(net: Module, name: string, x: Value): Value {
  return net.arithmetic.rearrange(net.activation(name, net.unit(name, x)), (y) => y.upsample());
}

function towerOverSum(net: Module, name: string, dilations: number[], terms: Value[]): Value {
  const sum = net.sum(`${name}.sum`, terms);
  return net.tower(name, dilations, net.activation(`${name}.in`, sum.relu()));
}

/** What the detector predicts from. */
export function detectorMap(net: Module, [layer1, layer2, layer3]: Value[]): Value {
  const context = net.tower('context', [1, 2], net.rectified('lateral3', layer3));
  const terms = [
    net.result('lateral1', net.unit('lateral1', layer1, { stride: 2 })),
    net.activation('lateral2', net.unit('lateral2', layer2)),
    doubled(net, 'descend', context),
  ];
  return towerOverSum(net, 'tower', [1, 2, 1, 1], terms);
}

/** What the proposer predicts from. `image` is the normalised patch in float. */
export function proposerMap(net: Module, image: Value): Value {
  const input = net.activation('image', image);
  const [layer1, layer2, layer3] = resnet(net.within('stages'), PROPOSER, input);
  const middle = towerOverSum(net, 'context', [1], [layer2, doubled(net, 'descend3', layer3)]);
  return towerOverSum(net, 'tower', [1, 1], [layer1, doubled(net, 'descend2', middle)]);
}

/** What the head for small objects predicts from. Only its fused form asks for the proposer's map. */
export function smallMap(
  net: Module,
  layer1: Value,
  detected: Value,
  proposed: () => Value,
): Value {
  const terms = [
    net.result('lateral1', net.unit('lateral1', layer1)),
    doubled(net, 'descend', detected),
  ];
  if (net.weights.has('proposed.0.weight'))
    terms.push(net.activation('proposed', net.unit('proposed', proposed())));
  return towerOverSum(net, 'tower', [1, 1], terms);
}

/** A crop's predictions, and its `whitened` second stage, whose means over a box are its texture. */
export function detectorMaps(net: Module, stages: Value[]): Predictions & { whitened: Value } {
  return {
    ...predictions(net, detectorMap(net, stages)),
    whitened: net.result('texture', net.conv(stages[1], net.weights.kernel('texture'))),
  };
}
