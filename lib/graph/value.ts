import { TensorProto_DataType } from 'onnx-buf';
import type { Graph } from './graph.js';

export type Shape = readonly number[];

export function countOf(shape: Shape): number {
  return shape.reduce((count, side) => count * side, 1);
}

function broadcast(a: Shape, b: Shape): number[] {
  const rank = Math.max(a.length, b.length);
  return Array.from({ length: rank }, (_, axis) => {
    const [left, right] = [a[axis - rank + a.length] ?? 1, b[axis - rank + b.length] ?? 1];
    if (left !== right && left !== 1 && right !== 1) {
      throw new RangeError(`shapes [${a}] and [${b}] do not broadcast`);
    }
    return Math.max(left, right);
  });
}

export interface ConvOptions {
  stride?: number;
  padding?: number;
  dilation?: number;
}

type Operand = Value | number;

/** A tensor of static shape in a graph. Each method adds a node and returns its result. */
export class Value {
  /** What this is a reshaping of, so that two in a row take one operator. */
  #unshaped?: Value;

  constructor(
    readonly graph: Graph,
    readonly name: string,
    readonly shape: Shape,
  ) {}

  add(other: Operand): Value {
    return this.#binary('Add', other);
  }
  sub(other: Operand): Value {
    return this.#binary('Sub', other);
  }
  mul(other: Operand): Value {
    return this.#binary('Mul', other);
  }
  div(other: Operand): Value {
    return this.#binary('Div', other);
  }
  max(other: Operand): Value {
    return this.#binary('Max', other);
  }
  min(other: Operand): Value {
    return this.#binary('Min', other);
  }
  square(): Value {
    return this.mul(this);
  }

  apply(
    op: 'Abs' | 'Exp' | 'Floor' | 'Neg' | 'Reciprocal' | 'Relu' | 'Sigmoid' | 'Sign' | 'Sqrt',
  ): Value {
    return this.graph.node(op, [this], this.shape);
  }
  relu(): Value {
    return this.apply('Relu');
  }

  clip(lowest: number, highest: number): Value {
    const bounds = [lowest, highest].map((bound) => this.graph.constant([], [bound]));
    return this.graph.node('Clip', [this, ...bounds], this.shape);
  }

  /** Sums over some axes, by default all, and keeps them with length 1. */
  sum(...axes: number[]): Value {
    const over = axes.length > 0 ? axes : [...this.shape.keys()];
    return this.graph.node('ReduceSum', [this, this.graph.integers(over)], this.#reduced(over));
  }

  /** The same for the squares, in one operator. */
  sumOfSquares(...axes: number[]): Value {
    const over = axes.length > 0 ? axes : [...this.shape.keys()];
    return this.graph.node('ReduceSumSquare', [this], this.#reduced(over), { axes: over });
  }

  /** The largest value over some axes, by default all, which are kept with length 1. */
  largest(...axes: number[]): Value {
    const over = axes.length > 0 ? axes : [...this.shape.keys()];
    return this.graph.node('ReduceMax', [this], this.#reduced(over), { axes: over });
  }

  /** One side may be -1, for whatever remains. */
  reshape(...sides: number[]): Value {
    const count = countOf(this.shape);
    const shape = sides.map((side) => (side === -1 ? count / -countOf(sides) : side));
    if (countOf(shape) !== count || !shape.every(Number.isInteger)) {
      throw new RangeError(`shape [${this.shape}] cannot become [${sides}]`);
    }
    if (String(shape) === String(this.shape)) return this;
    const source = this.#unshaped ?? this;
    const result = this.graph.node('Reshape', [source, this.graph.integers(shape)], shape);
    result.#unshaped = source;
    return result;
  }

  transpose(...perm: number[]): Value {
    const shape = perm.map((axis) => this.shape[axis]);
    return this.graph.node('Transpose', [this], shape, { perm });
  }

  slice(axis: number, start: number, end: number): Value {
    const bounds = [start, end, axis].map((bound) => this.graph.integers([bound]));
    return this.graph.node('Slice', [this, ...bounds], this.shape.with(axis, end - start));
  }

  /** Cuts an axis into equal parts. */
  split(axis: number, parts: number): Value[] {
    const size = this.shape[axis] / parts;
    return Array.from({ length: parts }, (_, i) => this.slice(axis, i * size, (i + 1) * size));
  }

  concat(axis: number, ...others: Value[]): Value {
    const parts = [this, ...others];
    const side = parts.reduce((total, part) => total + part.shape[axis], 0);
    return this.graph.node('Concat', parts, this.shape.with(axis, side), { axis });
  }

  /** Reads an axis at whole-numbered indices. */
  lookUp(indices: Value, axis = 0): Value {
    const whole = this.graph.node('Cast', [indices], indices.shape, {
      to: TensorProto_DataType.INT32,
    });
    return this.graph.node(
      'Gather',
      [this, whole],
      this.shape.toSpliced(axis, 1, ...indices.shape),
      { axis },
    );
  }

  matmul(other: Value): Value {
    const [[rows, inner], [otherInner, columns]] = [this.shape.slice(-2), other.shape.slice(-2)];
    if (inner !== otherInner) {
      throw new RangeError(`shapes [${this.shape}] and [${other.shape}] do not multiply`);
    }
    const shape = [...broadcast(this.shape.slice(0, -2), other.shape.slice(0, -2)), rows, columns];
    this.graph.multiplyAdds += countOf(shape) * inner;
    return this.graph.node('MatMul', [this, other], shape);
  }

  conv(weight: Value, bias: Value | undefined, options: ConvOptions = {}): Value {
    const { stride = 1, padding = 0, dilation = 1 } = options;
    const [outputs, inputs, size] = weight.shape;
    if (inputs !== this.shape[1]) {
      throw new RangeError(`weights [${weight.shape}] do not fit maps [${this.shape}]`);
    }
    const shape = this.#slid(dilation * (size - 1) + 1, stride, padding).with(1, outputs);
    this.graph.multiplyAdds += countOf(shape) * inputs * size * size;
    return this.graph.node('Conv', bias ? [this, weight, bias] : [this, weight], shape, {
      ...windowOf(size, stride, padding),
      dilations: [dilation, dilation],
    });
  }

  pool(op: 'MaxPool' | 'AveragePool', size: number, stride = size, padding = 0): Value {
    const shape = this.#slid(size, stride, padding);
    return this.graph.node(op, [this], shape, windowOf(size, stride, padding));
  }

  /** Repeats every cell twice on both axes. */
  upsample(): Value {
    const [count, channels, height, width] = this.shape;
    const inputs = [this, undefined, this.graph.constant([4], [1, 1, 2, 2])];
    return this.graph.node('Resize', inputs, [count, channels, 2 * height, 2 * width], {
      mode: 'nearest',
      nearest_mode: 'floor',
      coordinate_transformation_mode: 'asymmetric',
    });
  }

  #binary(op: string, other: Operand): Value {
    const operand = typeof other === 'number' ? this.graph.constant([], [other]) : other;
    return this.graph.node(op, [this, operand], broadcast(this.shape, operand.shape));
  }

  #reduced(axes: number[]): number[] {
    return this.shape.map((side, axis) => (axes.includes(axis) ? 1 : side));
  }

  #slid(span: number, stride: number, padding: number): number[] {
    return this.shape.map((side, axis) =>
      axis < 2 ? side : Math.floor((side + 2 * padding - span) / stride) + 1,
    );
  }
}

function windowOf(size: number, stride: number, padding: number): Record<string, number[]> {
  const pads = [padding, padding, padding, padding];
  return { kernel_shape: [size, size], strides: [stride, stride], pads };
}
