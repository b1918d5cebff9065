import { TensorProto_DataType as DataType } from 'onnx-buf';
import type { Kernel } from './arithmetic.js';
import { BLOCK, packedLength, packWeights } from './packed-weights.js';
import { dequantise, once, quantise, UnsignedInt8, type Grid } from './quantise.js';
import type { ConvOptions, Shape, Value } from './value.js';

interface Convolution {
  x: Value;
  kernel: Kernel;
  options: ConvOptions;
}

/** A node of native/cpu/ort_operator.cc, which gives `like` as bytes or as floats. */
function ownNode(
  opType: string,
  inputs: (Value | undefined)[],
  geometry: readonly number[],
  like: Value,
  type = DataType.UINT8,
): Value {
  return like.graph.foreignNode(
    { opType, inputs, attributes: { geometry }, foreign: { domain: 'kestrel', type } },
    type === DataType.UINT8 ? channelsLast(like) : like.shape,
  );
}

/** What a value pools, if it was made by this operator. */
function poolOf(x: Value, opType: 'MaxPool' | 'AveragePool') {
  const node = x.graph.nodeOf(x, opType);
  if (!node) return undefined;
  const [size, stride, padding] = ['kernel_shape', 'strides', 'pads'].map(
    (name) => (node.attributes[name] as number[])[0],
  );
  return { input: node.inputs[0] as Value, size, stride, padding };
}

/** The map of twice the sides whose squares of four cells a value averages. */
function doubleOf(x: Value): Value | undefined {
  const pool = poolOf(x, 'AveragePool');
  const halves = pool?.size === 2 && pool.stride === 2 && pool.padding === 0;
  return halves && pool.input.shape.slice(2).every((side) => side % 2 === 0)
    ? pool.input
    : undefined;
}

/** Height, width and channels. */
function sidesOf(x: Value): Shape {
  return channelsLast(x).slice(1);
}

function channelsLast({ shape: [count, channels, height, width] }: Value): Shape {
  return [count, height, width, channels];
}

/**
 * The unsigned form with the engine's own operators, for x64 with AVX2 or AVX-512 VNNI. Its
 * convolution also adds a skip, rectifies and rounds, so it is made only where its result is rounded.
 * It takes the place of the plain nodes that led there, which building then leaves out.
 */
export class FusedInt8 extends UnsignedInt8 {
  /** The pictures, means and gains, by their normalised forms. */
  readonly #pictures = new Map<Value, { x: Value; numbers: number[] }>();
  /** By their results, as they are or marked with `result`. */
  readonly #convolutions = new Map<Value, Convolution>();
  /** Each rounded tensor's bytes, with their channels last. */
  readonly #bytes = new Map<Value, Value>();

  override conv(x: Value, kernel: Kernel, options: ConvOptions = {}): Value {
    const plain = super.conv(x, kernel, options);
    this.#convolutions.set(plain, { x, kernel, options });
    return plain;
  }

  override normalise(x: Value, means: number[], gains: number[]): Value {
    const plain = super.normalise(x, means, gains);
    this.#pictures.set(plain, { x, numbers: [...means, ...gains] });
    return plain;
  }

  override result(name: string, x: Value): Value {
    const [rounded, convolution] = [super.result(name, x), this.#convolutions.get(x)];
    if (convolution) this.#convolutions.set(rounded, convolution);
    return rounded;
  }

  protected override roundTrip(x: Value, grid: Grid): Value {
    const fused =
      this.#convolved(x, grid) ??
      this.#pooled(x, grid) ??
      this.#upsampled(x, grid) ??
      this.#pictured(x, grid);
    const bytes = fused?.transpose(0, 3, 1, 2) ?? quantise(x, grid);
    const rounded = dequantise(bytes, grid);
    this.#bytes.set(rounded, fused ?? bytes.transpose(0, 2, 3, 1));
    if (fused) {
      const inputs = [fused, x.graph.constant([2], [grid.step, grid.zero[0]])];
      x.graph.outputAs(rounded, ownNode('Dequantise', inputs, sidesOf(x), x, DataType.FLOAT));
    }
    return rounded;
  }

  #bytesOn(grid: Grid, x?: Value): Value | undefined {
    return x && this.#bytes.has(x) && this.gridOf(x) === grid ? this.#bytes.get(x) : undefined;
  }

  /** A normalised picture, which may have been halved. */
  #pictured(x: Value, grid: Grid): Value | undefined {
    const double = doubleOf(x);
    const larger = [x, double, double && doubleOf(double)];
    const halvings = larger.findIndex((one) => one && this.#pictures.has(one));
    const picture = this.#pictures.get(larger[halvings] ?? x);
    if (!picture) return undefined;
    const numbers = x.graph.constant([8], [...picture.numbers, grid.step, grid.zero[0]]);
    return ownNode('QuantiseImage', [picture.x, numbers], [...x.shape.slice(2), halvings], x);
  }

  #pooled(x: Value, grid: Grid): Value | undefined {
    const pool = poolOf(x, 'MaxPool');
    const bytes = this.#bytesOn(grid, pool?.input);
    if (!pool || !bytes) return undefined;
    const { input, size, stride, padding } = pool;
    return ownNode('MaxPool', [bytes], [...sidesOf(input), size, stride, 1, padding], x);
  }

  /** Gathering whole pixels is quicker than Resize. */
  #upsampled(x: Value, grid: Grid): Value | undefined {
    const bytes = this.#bytesOn(grid, x.graph.nodeOf(x, 'Resize')?.inputs[0]);
    if (!bytes) return undefined;
    const [, channels, height, width] = x.shape;
    const sources = Array.from(
      { length: height * width },
      (_, i) => Math.floor(i / width / 2) * (width / 2) + ((i % width) >> 1),
    );
    return bytes.reshape(-1, channels).lookUp(x.graph.constant([1, height, width], sources));
  }

  #convolved(x: Value, grid: Grid): Value | undefined {
    const { graph } = x;
    // Rounding rectifies if its grid starts at 0.
    const sum = (grid.zero[0] === 0 && graph.nodeOf(x, 'Relu')?.inputs[0]) || x;
    const terms = (graph.nodeOf(sum, 'Add')?.inputs ?? [sum]) as Value[];
    const index = terms.findLastIndex((term) => this.#convolutions.has(term));
    const [convolution, skip] = [
      this.#convolutions.get(terms[index]),
      terms.toSpliced(index, 1).at(0),
    ];
    if (!convolution || (skip && !this.#bytes.has(skip))) return undefined;

    const { kernel, options, x: input } = convolution;
    const [from, added] = [this.gridOf(input), skip && this.gridOf(skip)];
    const [outputs, , size] = kernel.shape;
    const { stride = 1, dilation = 1, padding = 0 } = options;
    const packed = once(() => packWeights(kernel, this.weightBits, dilation));
    const length = 2 * BLOCK * Math.ceil(outputs / BLOCK) + 1;
    const scales = (): Float32Array => {
      const { steps, totals, starts } = packed();
      const values = new Float32Array(length);
      const skipScale = added ? added.step / grid.step : 0;
      const zero = grid.zero[0] - skipScale * (added?.zero[0] ?? 0);
      kernel.bias.forEach((bias, i) => {
        const [at, scale] = [2 * i - (i % BLOCK), (steps[i] * from.step) / grid.step];
        values[at] = scale;
        values[at + BLOCK] =
          zero + bias / grid.step - scale * (starts[i] + from.zero[0] * totals[i]);
      });
      values[length - 1] = skipScale;
      return values;
    };
    const window = [...sidesOf(input), size, stride, dilation, padding];
    const inputs = [
      this.#bytes.get(input),
      graph.stored([packedLength(kernel, this.weightBits, dilation)], () => packed().bytes),
      graph.stored([length], scales),
      skip && this.#bytes.get(skip),
    ];
    return ownNode('Conv', inputs, [...window, outputs, from.zero[0], this.weightBits], x);
  }
}
