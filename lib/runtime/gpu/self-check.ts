import { Random } from '../../support/random.js';
import { layOut } from '../layout.js';
import type { Handle, NativeCommand, NativeEngine } from '../native.js';
import { portsOf } from '../program.js';
import type { Affine, GraphSource } from '../types.js';

/**
 * The largest relative error that a sound plan is taken to have. INT8's is wide because two right
 * runs round a few values differently, and each layer then spreads the difference.
 */
const tolerances = { fp32: 0.001, fp16: 0.03, int8: 0.3 };

/** A plan ran, and its result was wrong. */
export class Disagreement extends Error {}

/** The length of the difference over the length of the expected values. NaN if either has one. */
function relativeError(actual: Float32Array, expected: Float32Array): number {
  let [difference, size] = [0, 0];
  for (let i = 0; i < expected.length; i++) {
    difference += (actual[i] - expected[i]) ** 2;
    size += expected[i] ** 2;
  }
  return difference === 0 ? 0 : Math.sqrt(difference / size);
}

/** Runs `job` with a function that marks handles to be released afterwards. */
async function withHandles<T>(
  native: NativeEngine,
  job: (own: (handle: Handle) => Handle) => Promise<T>,
): Promise<T> {
  const handles: Handle[] = [];
  try {
    return await job((handle) => (handles.push(handle), handle));
  } finally {
    handles.forEach((handle) => native.release(handle));
  }
}

/** The outputs for a seeded input, taken from a second run so that a CUDA graph's replay is checked. */
function outputsOf(native: NativeEngine, program: Handle, source: GraphSource) {
  return withHandles(native, (own) => {
    const random = new Random(1);
    const writes: NativeCommand[] = [];
    const reads: NativeCommand[] = [];
    const tensors = portsOf(source).map(({ name, shape, isOutput }) => {
      const length = shape.reduce((count, side) => count * side, 1);
      const tensor = own(native.createTensor(length));
      if (isOutput) {
        reads.push({ op: 'read', from: tensor, offset: 0, length });
      } else {
        const [lowest, highest] = source.ranges[name];
        const values = new Float32Array(length).map(() => random.between(lowest, highest));
        writes.push({ op: 'write', to: tensor, offset: 0, values });
      }
      return tensor;
    });
    const run = { op: 'run', binding: own(native.bind(program, tensors, true)) } as const;
    return native.submit([run, ...writes, run, ...reads]);
  });
}

/** The worst relative error of a program's outputs against the CPU's. Throws if it is too large. */
export function checkProgram(
  native: NativeEngine,
  program: Handle,
  source: GraphSource,
): Promise<number> {
  return withHandles(native, async (own) => {
    const reference = own(await native.compileOnCpu(source.onnx, portsOf(source), source.heavy));
    const expected = await outputsOf(native, reference, source);
    const actual = await outputsOf(native, program, source);
    const tolerance = tolerances[source.precision];
    const errors = Object.keys(source.outputs).map((name, i) => {
      const error = relativeError(actual[i], expected[i]);
      if (error <= tolerance) return error;
      throw new Disagreement(
        `its output ${name} differs from the CPU's by a relative error of ` +
          `${error.toPrecision(2)}, where ${tolerance} is allowed`,
      );
    });
    return Math.max(...errors);
  });
}

/** Throws unless a turned crop of three ramps, which bilinear sampling keeps exactly, is right. */
export function checkCrop(native: NativeEngine): Promise<void> {
  const [width, side] = [32, 8];
  const affine: Affine = [1.6, -1.2, 14, 1.2, 1.6, 5];
  const ramps = (x: number, y: number) => [8 * x, 8 * y, 3 * x + 5 * y];
  const grid = (n: number) => Array.from({ length: n * n }, (_, i) => [i % n, Math.floor(i / n)]);

  const [a, b, c, d, e, f] = affine;
  const pixels = grid(side).map(([column, row]) => {
    const [u, v] = [column + 0.5, row + 0.5];
    return ramps(a * u + b * v + c - 0.5, d * u + e * v + f - 0.5);
  });
  const expected = Float32Array.from([0, 1, 2].flatMap((k) => pixels.map((pixel) => pixel[k])));

  return withHandles(native, async (own) => {
    const data = Uint8Array.from(grid(width).flatMap(([x, y]) => ramps(x, y)));
    const layout = layOut({ width, height: width, format: 'rgb' }, 'refuse');
    const frame = own(native.copyFrame(layout.native, layout.size, data));
    const patch = own(native.createTensor(expected.length));
    const [actual] = await native.submit([
      { op: 'crop', frame, to: patch, side, affine, blur: [0, 0] },
      { op: 'read', from: patch, offset: 0, length: expected.length },
    ]);
    if (!(relativeError(actual, expected) <= tolerances.fp32)) {
      throw new Error('the GPU cropped a test picture wrongly');
    }
  });
}
