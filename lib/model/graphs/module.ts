import type { Arithmetic, ConvOptions, Kernel, Range, Value } from '../../graph/index.js';
import type { Weights } from '../weights.js';

/** A part of a convolutional network: its weights, and the arithmetic that it is computed in. */
export class Module {
  constructor(
    readonly weights: Weights,
    readonly arithmetic: Arithmetic,
    /** Tells apart the uses of weights that are applied more than once. */
    private readonly use = '',
  ) {}

  within(name: string, use = this.use): Module {
    return new Module(this.weights.within(name), this.arithmetic, use);
  }

  /** A convolution padded so that it divides the map's side by exactly its stride. */
  conv(x: Value, kernel: Kernel, { stride = 1, dilation = 1 }: ConvOptions = {}): Value {
    const padding = Math.floor((dilation * (kernel.shape[2] - 1)) / 2);
    return this.arithmetic.conv(x, kernel, { stride, dilation, padding });
  }

  /** A stored unit of convolution and batch norm, without an activation. */
  unit(name: string, x: Value, options?: ConvOptions): Value {
    return this.conv(x, this.weights.unit(name), options);
  }

  /** A stored unit followed by ReLU, for a convolution to read. */
  rectified(name: string, x: Value, options?: ConvOptions): Value {
    return this.activation(name, this.unit(name, x, options).relu());
  }

  /** A residual unit for each of the dilations. */
  tower(name: string, dilations: number[], input: Value): Value {
    return dilations.reduce((x, dilation, i) => {
      const branch = this.result(`${name}.${i}`, this.unit(`${name}.${i}`, x, { dilation }));
      return this.activation(`${name}.${i}.out`, branch.add(x).relu());
    }, input);
  }

  activation(name: string, x: Value): Value {
    return this.arithmetic.activation(this.weights.nameOf(name) + this.use, x);
  }

  result(name: string, x: Value): Value {
    return this.arithmetic.result(this.weights.nameOf(name) + this.use, x);
  }

  bounded(name: string, x: Value, range: Range): Value {
    return this.arithmetic.bounded(this.weights.nameOf(name) + this.use, x, range);
  }

  /** Adds up named terms, each of which has been marked. The caller marks the total. */
  sum(name: string, [first, ...rest]: Value[]): Value {
    return rest.reduce(
      (sum, term, i) => (i > 0 ? this.result(`${name}${i}`, sum) : sum).add(term),
      first,
    );
  }
}

/** Scales each cell of a map to unit length. */
export function unitCells(map: Value): Value {
  return map.div(map.sumOfSquares(1).add(1e-4).apply('Sqrt'));
}
