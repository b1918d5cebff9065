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

function channelsLast({ shape: [count, channels, height, width] }: Value): Shape {
  return [count, height, width, channels];
}

/**
 * The unsigned form with the engine's own convolution, for x64 with AVX2 or AVX-512 VNNI. That
 * operator also adds a skip, rectifies and rounds, so it is made only where its result is rounded.
 * It takes the place of the plain nodes that led there, which building then leaves out.
 */
export class FusedInt8 extends UnsignedInt8 {
  /** By their results, as they are or marked with `result`. */
  readonly #convolutions = new Map<Value, Convolution>();
  /** Each rounded tensor's bytes, with their channels last. */
  readonly #bytes = new Map<Value, Value>();

  override conv(x: Value, kernel: Kernel, options: ConvOptions = {}): Value {
    const plain = super.conv(x, kernel, options);
    this.#convolutions.set(plain, { x, kernel, options });
    return plain;
  }

  override result(name: string, x: Value): Value {
    const [rounded, convolution] = [super.result(name, x), this.#convolutions.get(x)];
    if (convolution) this.#convolutions.set(rounded, convolution);
    return rounded;
  }

  protected override roundTrip(x: Value, grid: Grid): Value {
    const fused = this.#convolved(x, grid) ?? this.#pooled(x, grid) ?? this.#upsampled(x, grid);
    const bytes = fused?.transpose(0, 3, 1, 2) ?? quantise(x, grid);
    const rounded = dequantise(bytes, grid);
    this.#bytes.set(rounded, fused ?? bytes.transpose(0, 2, 3, 1));
    return rounded;
  }

  #bytesOn(grid: Grid, x?: Value): Value | undefined {
    return x && this.#bytes.has(x) && this.gridOf(x) === grid ? this.#bytes.get(x) : undefined;
  }

  /** ONNX Runtime would pool with the channels first, which takes twenty times as long. */
  #pooled(x: Value, grid: Grid): Value | undefined {
    const node = x.graph.nodeOf(x, 'MaxPool');
    const bytes = this.#bytesOn(grid, node?.inputs[0]);
    if (!node || !bytes) return undefined;
    const foreign = { domain: 'com.microsoft', type: DataType.UINT8 };
    return x.graph.foreignNode(
      { ...node, opType: 'NhwcMaxPool', inputs: [bytes], foreign },
      channelsLast(x),
    );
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
    const [outputs, channels, size] = kernel.shape;
    const packed = once(() => packWeights(kernel, this.weightBits));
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
    const { stride = 1, dilation = 1, padding = 0 } = options;
    const [, , height, width] = input.shape;
    const geometry = [
      height,
      width,
      channels,
      outputs,
      size,
      stride,
      dilation,
      padding,
      from.zero[0],
      this.weightBits,
    ];
    const inputs = [
      this.#bytes.get(input),
      graph.stored([packedLength(kernel)], () => packed().bytes),
      graph.stored([length], scales),
      skip && this.#bytes.get(skip),
    ];
    const foreign = { domain: 'kestrel', type: DataType.UINT8 };
    return graph.foreignNode(
      { opType: 'Conv', inputs, attributes: { geometry }, foreign },
      channelsLast(x),
    );
  }
}
