import { afterAll, beforeAll } from 'vitest';
import { hasTensorRtAddon } from '../../lib/runtime/native.js';
import { Runtime } from '../../lib/runtime/index.js';

/** TensorRT joins in wherever `kestrel build` has been run. */
export const backends = hasTensorRtAddon() ? (['cpu', 'tensorrt'] as const) : (['cpu'] as const);

export const identity = [1, 0, 0, 0, 1, 0] as const;

export function useRuntime(backend) {
  let runtime: Runtime;
  beforeAll(async () => void (runtime = await Runtime.open({ backend, threads: 1 })));
  afterAll(() => runtime.close());
  return () => runtime;
}

export async function crop(runtime: Runtime, picture, side, affine = identity, blur?) {
  const frame = runtime.hold(picture);
  const to = runtime.createTensor(3 * side * side);
  const result = runtime.submit([
    { op: 'crop', frame, to, side, affine, blur },
    { op: 'read', from: to },
  ]);
  frame.release();
  to.close();
  return (await result)[0];
}

/** A plain frame whose pixel (x, y) is `shade(x, y)`: a grey level, or R, G and B. */
export function paint(format: 'gray' | 'rgb', width, height, shade) {
  const pixels = Array.from({ length: width * height }, (_, i) =>
    shade(i % width, Math.floor(i / width)),
  );
  return { data: Uint8Array.from(pixels.flat()), width, height, format };
}

export function largestDifference(a, b) {
  if (a.length !== b.length) return Infinity;
  return a.reduce((most, value, i) => Math.max(most, Math.abs(value - b[i])), 0);
}

export const withCode = (code) => ({ name: 'KestrelError', code });
