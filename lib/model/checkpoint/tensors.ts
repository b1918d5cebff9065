import { z } from 'zod';
import { countOf } from '../../graph/index.js';
import { LARGEST_MODEL } from '../file.js';
import type { StoredTensor } from '../safetensors.js';
import { storageOf, type Container } from './container.js';
import { Call, describe } from './pickle.js';

const FLOAT_BYTES = 4;
const MOST_AXES = 8;
const axes = (least: number) => z.array(z.int().min(least)).max(MOST_AXES);
/** The offset, shape and strides of a view of a storage, in elements. */
const viewSchema = z
  .tuple([z.int().min(0), axes(1), axes(0)])
  .refine(([, shape, strides]) => shape.length === strides.length);

/** The float32 tensors of a state dict, less those that are `ignored`. */
export function readTensors(
  state: Map<unknown, unknown>,
  storages: Container['storages'],
  ignored: RegExp,
): Map<string, StoredTensor> {
  const tensors = new Map<string, StoredTensor>();
  let room = LARGEST_MODEL / FLOAT_BYTES;
  for (const [key, value] of state) {
    const name = describe(key);
    if (!(value instanceof Call && value.name === 'torch._utils._rebuild_tensor_v2')) {
      throw new Error(`${name} is ${describe(value)}, not a tensor`);
    }
    if (ignored.test(name)) continue;
    const storage = storageOf(value.args[0]);
    if (storage.type !== 'torch.FloatStorage')
      throw new Error(`${name} is a ${storage.type}, not float32`);
    const [bytes, view] = [
      storages.get(storage.key),
      viewSchema.safeParse(value.args.slice(1, 4)).data,
    ];
    if (!bytes || !view) throw new Error(`${name} is damaged`);
    const [offset, shape, strides] = view;
    const last = shape.reduce((index, side, axis) => index + (side - 1) * strides[axis], offset);
    if (Math.max(last + 1, countOf(shape)) * FLOAT_BYTES > bytes.length) {
      throw new Error(`${name} reaches beyond its storage`);
    }
    if ((room -= countOf(shape)) < 0) throw new Error('its network is larger than 1 GiB');
    tensors.set(name, { shape, data: gather(name, bytes, view) });
  }
  return tensors;
}

function gather(
  name: string,
  bytes: Buffer,
  [offset, shape, strides]: z.output<typeof viewSchema>,
): Float32Array {
  const storage = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const data = new Float32Array(countOf(shape));
  const place = shape.map(() => 0);
  for (let i = 0, index = offset; i < data.length; i++) {
    data[i] = storage.getFloat32(FLOAT_BYTES * index, true);
    if (!Number.isFinite(data[i])) throw new Error(`${name} holds NaN or infinity`);
    // Counts up like an odometer, the last axis fastest.
    for (let axis = shape.length - 1; axis >= 0; axis--) {
      index += strides[axis];
      if (++place[axis] < shape[axis]) break;
      index -= shape[axis] * strides[axis];
      place[axis] = 0;
    }
  }
  return data;
}
