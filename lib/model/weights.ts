import type { Kernel } from '../graph/index.js';
import type { StoredTensor } from './safetensors.js';

const BATCH_NORM_EPSILON = 1e-5;

/** A model's tensors, seen from one of its modules. */
export class Weights {
  constructor(
    private readonly tensors: ReadonlyMap<string, StoredTensor>,
    private readonly prefix = '',
  ) {}

  within(module: string): Weights {
    return new Weights(this.tensors, this.nameOf(`${module}.`));
  }

  /** The full name of something in this module. */
  nameOf(name: string): string {
    return this.prefix + name;
  }

  has(name: string): boolean {
    return this.tensors.has(this.nameOf(name));
  }

  get(name: string): StoredTensor {
    const tensor = this.tensors.get(this.nameOf(name));
    if (!tensor) throw new RangeError(`there is no floating-point tensor ${this.nameOf(name)}`);
    return tensor;
  }

  /** A convolution or linear layer, with the batch norm that follows it folded in. */
  kernel(layer: string, norm?: string): Kernel {
    const { shape, data: weights } = this.get(`${layer}.weight`);
    const perChannel = (name: string): Float32Array => {
      const { data } = this.get(name);
      if (data.length !== shape[0]) throw new RangeError(`${this.nameOf(name)} does not fit`);
      return data;
    };
    const zeros = new Float32Array(shape[0]);
    const bias = this.has(`${layer}.bias`) ? perChannel(`${layer}.bias`) : zeros;
    if (norm === undefined) return { shape, weights, gain: zeros.map(() => 1), bias };
    const [scale, shift, mean, variance] = ['weight', 'bias', 'running_mean', 'running_var'].map(
      (name) => perChannel(`${norm}.${name}`),
    );
    const gain = scale.map((value, i) => value / Math.sqrt(variance[i] + BATCH_NORM_EPSILON));
    return { shape, weights, gain, bias: gain.map((g, i) => (bias[i] - mean[i]) * g + shift[i]) };
  }

  /** A convolution and a batch norm, stored as the first two members of a sequence. */
  unit(name: string): Kernel {
    return this.kernel(`${name}.0`, `${name}.1`);
  }
}
