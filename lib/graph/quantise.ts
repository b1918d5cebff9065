import { Arithmetic, foldedWeights, type Kernel } from './arithmetic.js';
import type { Range } from './graph.js';
import type { ConvOptions, Value } from './value.js';

/** The values that each marked tensor took during calibration. */
export type Ranges = Record<string, Range>;

export interface Grid {
  step: number;
  zero: Int8Array | Uint8Array;
}

/** Keeps a dead channel's scale positive and its bias within 32 bits. */
const SMALLEST_WEIGHT = 1e-4;

export function largestMagnitude(values: Float32Array): number {
  let largest = 0;
  for (let i = 0; i < values.length; i++) {
    const size = Math.abs(values[i]);
    if (size > largest) largest = size;
  }
  return largest;
}

/** For each output channel, the step at which its largest weight becomes `limit`. */
function weightSteps({ weights, gain }: Kernel, limit: number): Float32Array {
  const span = weights.length / gain.length;
  return gain.map((factor, channel) => {
    const largest = largestMagnitude(weights.subarray(channel * span, (channel + 1) * span));
    return Math.max(largest * Math.abs(factor), SMALLEST_WEIGHT) / limit;
  });
}

function roundWeights({ weights, gain }: Kernel, steps: Float32Array): Int8Array {
  const rounded = new Int8Array(weights.length);
  const span = weights.length / gain.length;
  for (let channel = 0; channel < gain.length; channel++) {
    const factor = gain[channel] / steps[channel];
    for (let i = channel * span, end = i + span; i < end; i++) {
      rounded[i] = ((weights[i] * factor + 128.5) | 0) - 128;
    }
  }
  return rounded;
}

export function once<T>(make: () => T): () => T {
  let made: T | undefined;
  return () => (made ??= make());
}

function convert(op: string, x: Value, scale: Value, zero: Value): Value {
  return x.graph.node(op, [x, scale, zero], x.shape, scale.shape.length > 0 ? { axis: 0 } : {});
}

function onGrid(op: string) {
  return (x: Value, { step, zero }: Grid): Value =>
    convert(
      op,
      x,
      x.graph.constant([], [step]),
      x.graph.stored([], () => zero),
    );
}

export const [quantise, dequantise] = ['QuantizeLinear', 'DequantizeLinear'].map(onGrid);

abstract class Quantised extends Arithmetic {
  readonly #grids = new Map<Value, Grid>();

  constructor(private readonly ranges: Ranges) {
    super();
  }

  protected abstract gridFor(lowest: number, highest: number): Grid;

  override activation(name: string, x: Value): Value {
    if (!Object.hasOwn(this.ranges, name)) throw new RangeError(`there is no scale for ${name}`);
    const [lowest, highest] = this.ranges[name];
    return this.round(x, this.gridFor(Math.min(lowest, 0), Math.max(highest, 1e-6)));
  }

  override rearrange(x: Value, operation: (x: Value) => Value): Value {
    return this.round(operation(x), this.gridOf(x));
  }

  protected gridOf(x: Value): Grid {
    const grid = this.#grids.get(x);
    if (!grid) throw new Error(`${x.name} is not marked as an activation`);
    return grid;
  }

  protected roundTrip(x: Value, grid: Grid): Value {
    return dequantise(quantise(x, grid), grid);
  }

  private round(x: Value, grid: Grid): Value {
    const rounded = this.roundTrip(x, grid);
    this.#grids.set(rounded, grid);
    return rounded;
  }
}

/** ONNX Runtime's fast form: unsigned activations everywhere, 8-bit weights, 32-bit biases. */
export class UnsignedInt8 extends Quantised {
  /** Without VNNI, x64 sums pairs of products in 16 bits, which only 7-bit weights never overflow. */
  constructor(
    ranges: Ranges,
    protected readonly weightBits: 7 | 8,
  ) {
    super(ranges);
  }

  protected gridFor(lowest: number, highest: number): Grid {
    const step = Math.fround((highest - lowest) / 255);
    return { step, zero: Uint8Array.of(Math.round(-lowest / step)) };
  }

  override result(name: string, x: Value): Value {
    return this.activation(name, x);
  }

  override conv(x: Value, kernel: Kernel, options?: ConvOptions): Value {
    const { graph } = x;
    const { step } = this.gridOf(x);
    const channels = kernel.bias.length;
    const steps = once(() => weightSteps(kernel, 2 ** (this.weightBits - 1) - 1));
    const biasSteps = once(() => steps().map((weightStep) => weightStep * step));
    const weight = convert(
      'DequantizeLinear',
      graph.stored(kernel.shape, () => roundWeights(kernel, steps())),
      graph.stored([channels], steps),
      graph.stored([channels], () => new Int8Array(channels)),
    );
    const bias = convert(
      'DequantizeLinear',
      graph.stored([channels], () =>
        Int32Array.from(kernel.bias, (value, i) => Math.round(value / biasSteps()[i])),
      ),
      graph.stored([channels], biasSteps),
      graph.stored([channels], () => new Int32Array(channels)),
    );
    return x.conv(weight, bias, options);
  }
}

/** TensorRT's form: signed and symmetric, float weights and biases, results left for it to fuse. */
export class SignedInt8 extends Quantised {
  protected gridFor(lowest: number, highest: number): Grid {
    return { step: Math.max(-lowest, highest) / 127, zero: Int8Array.of(0) };
  }

  /**
   * TensorRT folds each DequantizeLinear into the layers that read it, which it cannot do to one that
   * is an output too. So an output is taken before it is rounded.
   */
  protected override roundTrip(x: Value, grid: Grid): Value {
    const rounded = super.roundTrip(x, grid);
    x.graph.outputAs(rounded, x);
    return rounded;
  }

  override conv(x: Value, kernel: Kernel, options?: ConvOptions): Value {
    const { graph } = x;
    const channels = kernel.bias.length;
    const scale = graph.stored([channels], () => weightSteps(kernel, 127));
    const zero = graph.stored([channels], () => new Int8Array(channels));
    const weight = ['QuantizeLinear', 'DequantizeLinear'].reduce(
      (value, op) => convert(op, value, scale, zero),
      graph.stored(kernel.shape, () => foldedWeights(kernel)),
    );
    return x.conv(weight, graph.constant([channels], kernel.bias), options);
  }
}
