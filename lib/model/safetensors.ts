import { z } from 'zod';
import { countOf, type Shape } from '../graph/index.js';
import { allFinite16, fromFloat16, toFloat16 } from './float16.js';

export interface StoredTensor {
  shape: Shape;
  readonly data: Float32Array;
  /** Whether its file holds it in float16, as it will when it is written again. */
  half?: boolean;
}

export interface Safetensors {
  /** The float32 and float16 tensors. Those of other types, such as batch-norm counters, are passed over. */
  tensors: Map<string, StoredTensor>;
  metadata: Record<string, string>;
}

const LENGTH_BYTES = 8;
const offset = z.int().min(0);
const entry = z.object({
  dtype: z.string(),
  shape: z.array(offset),
  data_offsets: z.tuple([offset, offset]),
});
const headerSchema = z.object({ __metadata__: z.record(z.string(), z.string()).optional() });

/** The bits of each float16 tensor that was read from a file. */
const unconverted = new WeakMap<StoredTensor, Uint16Array>();

/** It is converted when first used, since an engine that only tracks leaves much of a model alone. */
function halfTensor(shape: Shape, halves: Uint16Array): StoredTensor {
  let data: Float32Array | undefined;
  const tensor = {
    shape,
    half: true,
    get data() {
      return (data ??= fromFloat16(halves));
    },
  };
  unconverted.set(tensor, halves);
  return tensor;
}

export function isFiniteTensor(tensor: StoredTensor): boolean {
  const halves = unconverted.get(tensor);
  if (halves) return allFinite16(halves);
  let sum = 0;
  for (let i = 0, { data } = tensor; i < data.length; i++) sum += data[i];
  return Number.isFinite(sum);
}

/** The float32 tensors are views of `file` where their alignment allows. */
export function parseSafetensors(file: Buffer): Safetensors {
  const start = LENGTH_BYTES + (file.length < LENGTH_BYTES ? 0 : Number(file.readBigUInt64LE()));
  if (start > file.length) throw new Error('it is cut short, or is not a safetensors file');
  const { __metadata__: metadata = {}, ...entries } = headerSchema
    .loose()
    .parse(JSON.parse(file.toString('utf8', LENGTH_BYTES, start)));
  const tensors = new Map<string, StoredTensor>();
  for (const [name, value] of Object.entries(entries)) {
    const {
      dtype,
      shape,
      data_offsets: [from, to],
    } = entry.parse(value);
    if (start + to > file.length) throw new Error(`it is cut short within ${name}`);
    if (dtype !== 'F32' && dtype !== 'F16') continue;
    const [half, count] = [dtype === 'F16', countOf(shape)];
    const size = half ? 2 : 4;
    if (to - from !== size * count) throw new Error(`${name} does not fit its shape`);
    const view = file.subarray(start + from, start + to);
    const { buffer, byteOffset } = view.byteOffset % size === 0 ? view : new Uint8Array(view);
    tensors.set(
      name,
      half
        ? halfTensor(shape, new Uint16Array(buffer, byteOffset, count))
        : { shape, data: new Float32Array(buffer, byteOffset, count) },
    );
  }
  return { tensors, metadata };
}

function bytesOf({ data, half }: StoredTensor): Uint8Array {
  const { buffer, byteOffset, byteLength } = half ? toFloat16(data) : data;
  return new Uint8Array(buffer, byteOffset, byteLength);
}

export function serialiseSafetensors({ tensors, metadata }: Safetensors): Buffer {
  const bodies = [...tensors.values()].map(bytesOf);
  let end = 0;
  const entries = [...tensors].map(([name, { shape, half }], i) => [
    name,
    { dtype: half ? 'F16' : 'F32', shape, data_offsets: [end, (end += bodies[i].length)] },
  ]);
  const json = JSON.stringify({ __metadata__: metadata, ...Object.fromEntries(entries) });
  const length = 8 * Math.ceil(Buffer.byteLength(json) / 8);
  const header = Buffer.alloc(LENGTH_BYTES + length, ' ');
  header.writeBigUInt64LE(BigInt(length));
  header.write(json, LENGTH_BYTES);
  return Buffer.concat([header, ...bodies]);
}
