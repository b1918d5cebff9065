import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect } from 'vitest';
import { Runtime } from '../../lib/runtime/index.js';
import { countOf, type BuiltGraph } from '../../lib/graph/index.js';
import { parseSafetensors } from '../../lib/model/safetensors.js';
import { Weights } from '../../lib/model/weights.js';
import { packageRoot } from '../../lib/support/files.js';

/** A file of the reference DiMP's inputs and outputs. */
export function vectors(name: string) {
  const file = readFileSync(join(packageRoot, 'test/vectors', `${name}.safetensors`));
  const { tensors } = parseSafetensors(file);
  const weights = new Weights(tensors);
  return { tensors, weights, get: (key: string) => weights.get(key).data };
}

export function vectorCases(name: string) {
  return JSON.parse(readFileSync(join(packageRoot, 'test/vectors', `${name}.json`), 'utf8')).cases;
}

/** Opens the real engine for a test file, and gives a way to turn graphs into functions on it. */
export function useGraphs() {
  let runtime: Runtime;
  beforeAll(async () => void (runtime = await Runtime.open({ threads: 1 })));
  afterAll(() => runtime.close());
  return async (building: Promise<BuiltGraph>) => {
    const graph = await building;
    const shapes = Object.entries({ ...graph.inputs, ...graph.outputs });
    const tensors = Object.fromEntries(
      shapes.map(([n, s]) => [n, runtime.createTensor(countOf(s))]),
    );
    const program = await runtime.compile({ ...graph, precision: 'fp32', heavy: false });
    const binding = program.bind(tensors);
    const names = Object.keys(graph.outputs);
    return async (inputs: Record<string, ArrayLike<number>>) => {
      const results = await runtime.submit([
        ...Object.entries(inputs).map(([n, values]) => ({
          op: 'write' as const,
          to: tensors[n],
          values,
        })),
        { op: 'run', binding },
        ...names.map((name) => ({ op: 'read' as const, from: tensors[name] })),
      ]);
      return Object.fromEntries(names.map((name, i) => [name, results[i]]));
    };
  };
}

/** Every value is within `tolerance` of the largest expected one. */
export function expectClose(
  actual: ArrayLike<number>,
  expected: ArrayLike<number>,
  tolerance = 1e-4,
) {
  expect(actual.length).toBe(expected.length);
  const largest = Array.from(expected).reduce((most, value) => Math.max(most, Math.abs(value)), 0);
  const worst = Array.from(actual).reduce(
    (most, v, i) => Math.max(most, Math.abs(v - expected[i])),
    0,
  );
  expect(worst).toBeLessThanOrEqual(tolerance * largest);
}

/** Swaps the last two axes of [..., rows, columns]. */
export function transposed(data: Float32Array, rows: number, columns: number) {
  return data.map((_, i) => {
    const within = i % (rows * columns);
    return data[i - within + (within % rows) * columns + Math.floor(within / rows)];
  });
}

export function part(data: Float32Array, index: number, parts: number) {
  return data.subarray((index * data.length) / parts, ((index + 1) * data.length) / parts);
}
