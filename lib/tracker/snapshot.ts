import { crc32 } from 'node:zlib';
import { z } from 'zod';
import { parseSafetensors, serialiseSafetensors, type Network } from '../model/index.js';
import { KestrelError, messageOf } from '../support/errors.js';
import { validate } from '../support/validate.js';
import { LEARNED, type Learned } from './appearance.js';
import { stateSchema, type State } from './state.js';

const FORMAT_VERSION = '1';

const storedSchema = stateSchema.extend({ random: z.int().min(0) });

export interface Snapshot {
  /** With the random generator's. */
  state: State & { random: number };
  learned: Learned;
}

function checksum(state: string, learned: Learned): string {
  return String(LEARNED.reduce((sum, name) => crc32(learned[name], sum), crc32(state)));
}

/** A safetensors file: the learned tensors, with the plain state as JSON among its metadata. */
export function encodeSnapshot({ state, learned }: Snapshot, network: Network): Uint8Array {
  const json = JSON.stringify(state);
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
    if (metadata.snapshot === undefined) throw new Error('it is not a snapshot');
    if (metadata.snapshot !== FORMAT_VERSION) {
      throw new Error(`its format, ${metadata.snapshot}, needs a newer Kestrel`);
    }
    if (metadata.model !== network.fingerprint) {
      throw new Error(
        `it was taken with model ${metadata.model}, and this engine has ${network.fingerprint}`,
      );
    }
    const [samples, centres, filter] = LEARNED.map(
      (name) => tensors.get(name)?.data ?? new Float32Array(),
    );
    const learned = { samples, centres, filter };
    if (metadata.checksum !== checksum(metadata.state, learned)) throw new Error('it is damaged');
    return { state: validate('state', storedSchema, JSON.parse(metadata.state)), learned };
  } catch (cause) {
    throw new KestrelError('SNAPSHOT_INVALID', `cannot restore the snapshot: ${messageOf(cause)}`, {
      cause,
    });
  }
}
