import type { Range } from './graph.js';
import type { ConvOptions, Shape, Value } from './value.js';

/** A convolution's parameters. Each output channel's weights are multiplied by its `gain`. */
export interface Kernel {
  shape: Shape;
  weights: Float32Array;
  gain: Float32Array;
  bias: Float32Array;
}

/** The kernel's weights with their gains multiplied in. */
export function foldedWeights({ weights, gain }: Kernel): Float32Array {
  const folded = new Float32Array(weights.length);
  const span = weights.length / gain.length;
  for (let channel = 0; channel < gain.length; channel++) {
    const factor = gain[channel];
    for (let i = channel * span, end = i + span; i < end; i++) folded[i] = weights[i] * factor;
  }
  return folded;
}

/**
 * How a convolutional network is computed; this class does it in float. The network names the
 * tensors at which a quantised one must round, so that one description serves every precision.
 */
export class Arithmetic {
  conv(x: Value, kernel: Kernel, options?: ConvOptions): Value {
    const weight = x.graph.stored(kernel.shape, () => foldedWeights(kernel));
    return x.conv(weight, x.graph.constant([kernel.bias.length], kernel.bias), options);
  }

  /** Takes each colour's mean from an RGB picture, and multiplies by its gain. */
  normalise(x: Value, means: number[], gains: number[]): Value {
    return x.sub(x.graph.constant([1, 3, 1, 1], means)).mul(x.graph.constant([1, 3, 1, 1], gains));
  }

  /** Marks a tensor that a convolution reads, or that skips ahead to an addition. */
  activation(_name: string, x: Value): Value {
    return x;
  }

  /** Marks a result that only an addition or the caller reads. */
  result(_name: string, x: Value): Value {
    return x;
  }

  /** Marks a result whose useful range is known, and need not occur in any calibration. */
  bounded(name: string, x: Value, _range: Range): Value {
    return this.result(name, x);
  }

  /** Applies an operation that only selects or repeats values, such as a max pool. */
  rearrange(x: Value, operation: (x: Value) => Value): Value {
    return operation(x);
  }
}

/** Float arithmetic that also reports the extremes of every marked tensor. */
export class Observer extends Arithmetic {
  readonly names: string[] = [];
  readonly #extremes: Value[] = [];

  override activation(name: string, x: Value): Value {
    this.names.push(name);
    this.#extremes.push(x.apply('Neg').largest().apply('Neg'), x.largest());
    return x;
  }

  override result(name: string, x: Value): Value {
    return this.activation(name, x);
  }

  override bounded(name: string, x: Value, range: Range): Value {
    this.names.push(name);
    this.#extremes.push(...range.map((end) => x.graph.constant([1, 1, 1, 1], [end])));
    return x;
  }

  /** The lowest and highest value for each of `names`, in turn. */
  extremes(): Value {
    const [first, ...rest] = this.#extremes;
    return first.concat(0, ...rest);
  }
}
