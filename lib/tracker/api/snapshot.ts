import { crc32 } from 'node:zlib';
import { parseSafetensors, serialiseSafetensors, type Network } from '../../model/index.js';
import { KestrelError, messageOf } from '../../support/errors.js';
import { validate } from '../../support/validate.js';
import { fromFormatOne } from './migrate.js';
import { LEARNED, type Learned } from '../observe/appearance.js';
import { stateSchema, type State } from '../state.js';

const FORMAT_VERSION = '2';

export interface Snapshot {
  state: State;
  /** Absent when they are another model's, so that the target must be learned from its exemplars. */
  learned?: Learned;
}

function checksum(state: string, learned: Learned): string {
  return String(LEARNED.reduce((sum, name) => crc32(learned[name], sum), crc32(state)));
}

/** A safetensors file: the learned tensors, with the plain state as JSON among its metadata. */
export function encodeSnapshot(state: State, learned: Learned, network: Network): Uint8Array {
  const json = JSON.stringify(stateSchema.encode(state));
  return serialiseSafetensors({
    tensors: new Map(
      LEARNED.map((name) => [name, { shape: [learned[name].length], data: learned[name] }]),
    ),
    metadata: {
      snapshot: FORMAT_VERSION,
      model: network.fingerprint,
      state: json,
      checksum: checksum(json, learned),
    },
  });
}

export function decodeSnapshot(bytes: Uint8Array, network: Network): Snapshot {
  if (!(bytes instanceof Uint8Array)) throw new TypeError('snapshot: expected a Uint8Array');
  try {
    const { tensors, metadata } = parseSafetensors(
      Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length),
    );
    const { snapshot: format, model } = metadata;
    if (format === undefined) throw new Error('it is not a snapshot');
    if (format !== '1' && format !== FORMAT_VERSION) {
      throw new Error(`its format, ${format}, needs a newer Kestrel`);
    }
    const [samples, centres, filter] = LEARNED.map(
      (name) => tensors.get(name)?.data ?? new Float32Array(),
    );
    const learned = { samples, centres, filter };
    if (metadata.checksum !== checksum(metadata.state, learned)) throw new Error('it is damaged');
    const stored: unknown = JSON.parse(metadata.state);
    const state =
      format === '1'
        ? fromFormatOne(stored, network.likelihood)
        : validate('state', stateSchema, stored);
    if ([network.fingerprint, ...network.ancestors].includes(model)) return { state, learned };
    if (state.knowledge.exemplars.length > 0) return { state };
    throw new Error(`it was taken with model ${model}, and this engine has ${network.fingerprint}`);
  } catch (cause) {
    throw new KestrelError('SNAPSHOT_INVALID', `cannot restore the snapshot: ${messageOf(cause)}`, {
      cause,
    });
  }
}
