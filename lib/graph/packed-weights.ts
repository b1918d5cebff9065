// The weights of native/cpu/convolution.cc. Those of 7 bits are rounded so that its 16-bit sums cannot overflow.
import type { Kernel } from './arithmetic.js';
import { largestMagnitude } from './quantise.js';
import type { Shape } from './value.js';

/** Outputs in a block, inputs in a step, and inputs in a run. */
export const [BLOCK, STEP, RUN] = [16, 4, 32];
/** A row holds a step's weights for each output of a block. A run's rows follow one of starting sums. */
const [ROW, RUN_BYTES] = [STEP * BLOCK, STEP * BLOCK * (1 + RUN / STEP)];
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

/** One output's weights, with their channels last, in segments that are padded with zeros. */
interface Line {
  /** Of the window, in each segment. */
  taps: number;
  /** From one segment to the next. */
  pitch: number;
  blockBytes: number;
}

/** VNNI reads each row of a window as a segment, or each tap if dilated. AVX2 reads it whole. */
function lineOf({ shape: [, channels, size] }: Kernel, bits: 7 | 8, dilation: number): Line {
  const taps = bits === 7 ? size ** 2 : dilation === 1 ? size : 1;
  const [unit, bytes] = bits === 7 ? [RUN, RUN_BYTES] : [STEP, ROW];
  const pitch = unit * Math.ceil((taps * channels) / unit);
  const length = (pitch * size ** 2) / taps;
  return { taps, pitch, blockBytes: (length / unit) * bytes };
}

export function packedLength(kernel: Kernel, bits: 7 | 8, dilation: number): number {
  return Math.ceil(kernel.shape[0] / BLOCK) * lineOf(kernel, bits, dilation).blockBytes;
}

function byteOf(weight: number): number {
  return ((weight + 128.5) | 0) - 128;
}

/** For each of an output's weights, its place in the line. */
function placesIn({ taps, pitch }: Line, [, channels, size]: Shape): Int32Array {
  const places = new Int32Array(channels * size ** 2);
  for (let tap = 0; tap < size ** 2; tap++) {
    let place = Math.floor(tap / taps) * pitch + (tap % taps) * channels;
    for (let at = tap; at < places.length; at += size ** 2) places[at] = place++;
  }
  return places;
}

/** What one output adds to `PackedWeights`. Its weights go to `bytes`, which begin at its first. */
interface Packed {
  step: number;
  total: number;
  start: number;
}

function packWide(weights: Float32Array, places: Int32Array, bytes: Int8Array): Packed {
  const step = Math.max(largestMagnitude(weights), 1e-30) / 127;
  const factor = 1 / step;
  let total = 0;
  for (let i = 0; i < weights.length; i++) {
    const byte = byteOf(weights[i] * factor);
    bytes[((places[i] & -STEP) * BLOCK) | (places[i] & (STEP - 1))] = byte;
    total += byte;
  }
  return { step, total, start: 0 };
}

/** The least step at which weights keep to the limits of 16-bit sums. */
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

function packNarrow(weights: Float32Array, places: Int32Array, bytes: Int8Array): Packed {
  const line = new Float32Array(RUN * Math.ceil(weights.length / RUN));
  for (let i = 0; i < weights.length; i++) line[places[i]] = weights[i];
  const step = narrowStep(line);
  const factor = 1 / step;
  let [total, starts] = [0, 0];
  for (let run = 0, base = 0; run < line.length; run += RUN, base += RUN_BYTES) {
    for (let half = 0; half < STEP; half += 2) {
      let negative = 0;
      for (let at = run + half, to = base + half + ROW; at < run + RUN; at += STEP, to += ROW) {
        const a = (bytes[to] = byteOf(line[at] * factor));
        const b = (bytes[to + 1] = byteOf(line[at + 1] * factor));
        total += a + b;
        negative += (a & (a >> 31)) + (b & (b >> 31));
      }
      // From here, the lowest sum that can occur is the lowest that 16 bits hold.
      const start = -255 * negative - 2 ** 15;
      bytes[base + half] = start;
      bytes[base + half + 1] = start >> 8;
      starts += start;
    }
  }
  return { step, total, start: starts };
}

export function packWeights(kernel: Kernel, bits: 7 | 8, dilation: number): PackedWeights {
  const { shape, weights, gain } = kernel;
  const [outputs] = shape;
  const line = lineOf(kernel, bits, dilation);
  const places = placesIn(line, shape);
  const bytes = new Int8Array(packedLength(kernel, bits, dilation));
  const [steps, totals, starts] = [0, 1, 2].map(() => new Float64Array(outputs));
  for (let output = 0; output < outputs; output++) {
    const { step, total, start } = (bits === 8 ? packWide : packNarrow)(
      weights.subarray(output * places.length, (output + 1) * places.length),
      places,
      bytes.subarray(Math.floor(output / BLOCK) * line.blockBytes + STEP * (output % BLOCK)),
    );
    steps[output] = step * gain[output];
    totals[output] = total;
    starts[output] = start;
  }
  return { bytes, steps, totals, starts };
}
