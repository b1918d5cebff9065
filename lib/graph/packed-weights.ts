// The weights of native/cpu/convolution.cc. Those of 7 bits are rounded so that its 16-bit sums cannot overflow.
import type { Kernel } from './arithmetic.js';
import { largestMagnitude } from './quantise.js';

/** Outputs in a block, and inputs in a run. */
export const [BLOCK, RUN] = [16, 32];
/** A run is nine rows of 64 bytes: the starting sums, then four weights of each output in each row. */
const [ROW, RUN_BYTES] = [4 * BLOCK, 4 * BLOCK * (1 + RUN / 4)];
/**
 * Each output has two 16-bit sums in a run, which take its weights in alternate pairs. With inputs of
 * 0 to 255, a pair fits if it adds up to at most 128, and a sum if its 16 weights' sizes add up to at
 * most 257. These limits leave room for rounding.
 */
const [LARGEST_PAIR, LARGEST_SUM] = [127, 249];

export interface PackedWeights {
  bytes: Int8Array;
  /** For each output: what a weight of 1 stands for, the total of its weights, and of its starting sums. */
  steps: Float64Array;
  totals: Float64Array;
  starts: Float64Array;
}

export function packedLength({ shape: [outputs], weights }: Kernel): number {
  return Math.ceil(outputs / BLOCK) * Math.ceil(weights.length / outputs / RUN) * RUN_BYTES;
}

/** The least step at which these weights fit into bytes. */
function wideStep(line: Float32Array): number {
  return Math.max(largestMagnitude(line), 1e-30) / 127;
}

/** The least step at which they keep to the limits of 16-bit sums. */
function narrowStep(line: Float32Array): number {
  let [pair, sum] = [0, 0];
  for (let run = 0; run < line.length; run += RUN) {
    for (let start = run; start < run + 4; start += 2) {
      let total = 0;
      for (let at = start; at < run + RUN; at += 4) {
        const sizes = Math.abs(line[at]) + Math.abs(line[at + 1]);
        total += sizes;
        // Half of this is the larger weight's size if their signs differ, and else their sum's.
        const twice = sizes + Math.abs(line[at] + line[at + 1]);
        if (twice > pair) pair = twice;
      }
      if (total > sum) sum = total;
    }
  }
  return Math.max(pair / 2 / LARGEST_PAIR, sum / LARGEST_SUM, 1e-30);
}

/** Writes one output's weights from byte `first` on, and gives their total and that of the starting sums. */
function packLine(
  line: Float32Array,
  step: number,
  bytes: Int8Array,
  sums: Int16Array,
  first: number,
): number[] {
  const factor = 1 / step;
  let [total, starts] = [0, 0];
  for (let run = 0, base = first; run < line.length; run += RUN, base += RUN_BYTES) {
    for (let half = 0; half < 4; half += 2) {
      let negative = 0;
      for (let at = run + half, to = base + half + ROW; at < run + RUN; at += 4, to += ROW) {
        const a = ((line[at] * factor + 128.5) | 0) - 128;
        const b = ((line[at + 1] * factor + 128.5) | 0) - 128;
        bytes[to] = a;
        bytes[to + 1] = b;
        total += a + b;
        negative += (a & (a >> 31)) + (b & (b >> 31));
      }
      // From here, the lowest sum that can occur is the lowest that 16 bits hold.
      const start = -255 * negative - 2 ** 15;
      sums[(base + half) >> 1] = start;
      starts += start;
    }
  }
  return [total, starts];
}

export function packWeights(kernel: Kernel, bits: 7 | 8): PackedWeights {
  const { shape, weights, gain } = kernel;
  const [outputs, channels] = shape;
  const span = weights.length / outputs;
  const [taps, runs] = [span / channels, Math.ceil(span / RUN)];
  const bytes = new Int8Array(packedLength(kernel));
  const sums = new Int16Array(bytes.buffer);
  const [steps, totals, starts] = [0, 1, 2].map(() => new Float64Array(outputs));
  const line = new Float32Array(runs * RUN);
  for (let output = 0; output < outputs; output++) {
    channelsLast(weights.subarray(output * span, (output + 1) * span), taps, line);
    const step = bits === 8 ? wideStep(line) : narrowStep(line);
    const first = Math.floor(output / BLOCK) * runs * RUN_BYTES + 4 * (output % BLOCK);
    const [total, start] = packLine(line, step, bytes, sums, first);
    totals[output] = total;
    // 32-bit sums start from 0.
    starts[output] = bits === 8 ? 0 : start;
    steps[output] = step * gain[output];
  }
  return { bytes, steps, totals, starts };
}

function channelsLast(weights: Float32Array, taps: number, line: Float32Array): void {
  if (taps === 1) return line.set(weights);
  for (let tap = 0, to = 0; tap < taps; tap++) {
    for (let from = tap; from < weights.length; from += taps) line[to++] = weights[from];
  }
}
