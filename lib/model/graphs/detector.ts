import type { Kernel, Value } from '../../graph/index.js';
import type { Weights } from '../weights.js';
import type { Module } from './module.js';
import { shallow } from './pyramid.js';

export const KINDS = ['person', 'vehicle', 'other'] as const;
export type Kind = (typeof KINDS)[number];

const CONTEXT_DILATIONS = [1, 2];
const TOWER_DILATIONS = [1, 2, 1, 1];
const SMALL_DILATIONS = [1, 1];
/** The side of the squares in which a whole frame is searched. */
export const TILE = 400;

export function hasDetector(weights: Pick<Weights, 'has'>): boolean {
  return weights.has('detector.predict.weight');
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
function predictions(net: Module, layer: string, x: Value): Record<'kinds' | 'sides', Value> {
  const kernel = net.weights.kernel(layer);
  const [split, end] = [KINDS.length, kernel.shape[0]];
  return {
    kinds: net.bounded(`${layer}.kinds`, net.conv(x, channelsOf(kernel, 0, split)), [-4, 4]),
    sides: net.bounded(`${layer}.sides`, net.conv(x, channelsOf(kernel, split, end)), [-0.5, 3.8]),
  };
}

export interface DetectorMaps {
  /**
   * At each cell of stride 8: a logit for each of the `kinds`, the inverse sinh of the cells to an
   * object's four `sides`, and the `whitened` second stage, whose means over a box are its texture.
   */
  maps: Record<'kinds' | 'sides' | 'whitened', Value>;
  /** Adds the head for small objects, at stride 4. A crop scaled to its target has no use for it. */
  small(): Record<'smallKinds' | 'smallSides', Value>;
}

/** `image` is the normalised patch in float, and `fine` the fused map. */
export function detectorMaps(
  net: Module,
  image: Value,
  stages: Value[],
  fine: Value,
): DetectorMaps {
  const [layer1, layer2, layer3] = stages;
  const doubled = (name: string, x: Value): Value =>
    net.arithmetic.rearrange(net.activation(name, net.unit(name, x)), (y) => y.upsample());
  const context = net.tower('context', CONTEXT_DILATIONS, net.rectified('lateral3', layer3));
  const joined = net.sum('joined', [
    net.result('lateral2', net.unit('lateral2', layer2)),
    net.activation('fused', net.unit('fused', fine)),
    doubled('descend', context),
  ]);
  const x = net.tower('tower', TOWER_DILATIONS, net.activation('joined', joined.relu()));
  const whitened = net.result('texture', net.conv(layer2, net.weights.kernel('texture')));
  return {
    maps: { ...predictions(net, 'predict', x), whitened },
    small() {
      const sum = net.sum('small', [
        net.result('lateral1', net.unit('lateral1', layer1)),
        doubled('narrow', x),
        ...(net.weights.has('shallow.stem.0.weight')
          ? [shallow(net.within('shallow'), image)]
          : []),
      ]);
      const y = net.tower('small_tower', SMALL_DILATIONS, net.activation('small', sum.relu()));
      const { kinds, sides } = predictions(net, 'small_predict', y);
      return { smallKinds: kinds, smallSides: sides };
    },
  };
}
