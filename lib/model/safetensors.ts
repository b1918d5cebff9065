import { z } from 'zod';
import { countOf, type Shape } from '../graph/index.js';

export interface StoredTensor {
  shape: Shape;
  data: Float32Array;
}

export interface Safetensors {
  /** The float32 tensors. Those of other types, such as batch-norm counters, are passed over. */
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

/** The tensors are views of `file` where their alignment allows. */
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
    if (dtype !== 'F32') continue;
    if (to - from !== 4 * countOf(shape)) throw new Error(`${name} does not fit its shape`);
    const view = file.subarray(start + from, start + to);
    const { buffer, byteOffset } = view.byteOffset % 4 === 0 ? view : new Uint8Array(view);
    tensors.set(name, { shape, data: new Float32Array(buffer, byteOffset, countOf(shape)) });
  }
  return { tensors, metadata };
}

export function bytesOf({ data }: StoredTensor): Uint8Array {
  return new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
}

export function serialiseSafetensors({ tensors, metadata }: Safetensors): Buffer {
  let end = 0;
  const entries = [...tensors].map(([name, { shape, data }]) => [
    name,
    { dtype: 'F32', shape, data_offsets: [end, (end += data.byteLength)] },
  ]);
  const json = JSON.stringify({ __metadata__: metadata, ...Object.fromEntries(entries) });
  const length = 8 * Math.ceil(Buffer.byteLength(json) / 8);
  const header = Buffer.alloc(LENGTH_BYTES + length, ' ');
  header.writeBigUInt64LE(BigInt(length));
  header.write(json, LENGTH_BYTES);
  return Buffer.concat([header, ...[...tensors.values()].map(bytesOf)]);
}
