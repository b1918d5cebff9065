import { readFile, stat } from 'node:fs/promises';
import { KestrelError, messageOf } from '../../support/errors.js';
import { invalidModel, type ModelFile } from '../file.js';
import { buildGraphs } from '../graphs/index.js';
import type { StoredTensor } from '../safetensors.js';
import { Weights } from '../weights.js';
import { openContainer } from './container.js';
import { identify, type Identity } from './kinds.js';
import { describe } from './pickle.js';
import type { SettingsName } from './settings.js';
import { readTensors } from './tensors.js';

/** In bytes. A ResNet-50 checkpoint with its optimizer's state has about 0.4 GB. */
const LARGEST_CHECKPOINT = 2e9;
const UNUSED = /^feature_extractor\.(layer4|fc)\.|\.num_batches_tracked$/;

export type Checkpoint = ModelFile & Identity;

/** Reads a checkpoint of either container, without running anything that it names. */
export async function parseCheckpoint(file: Buffer, settings?: SettingsName): Promise<Checkpoint> {
  const { root, storages } = await openContainer(file);
  if (!(root instanceof Map)) throw new Error(`it holds ${describe(root)}, not a DiMP checkpoint`);
  const net: unknown = root.get('net');
  if (!(net instanceof Map)) {
    throw new Error('it is not a DiMP checkpoint, which keeps its weights under the key net');
  }
  return {
    ...identify(root.get('constructor'), settings),
    tensors: readTensors(net, storages, UNUSED),
  };
}

/** Notes which tensors have been asked for. */
class Watched extends Map<string, StoredTensor> {
  readonly unread = new Set(this.keys());

  override get(name: string): StoredTensor | undefined {
    this.unread.delete(name);
    return super.get(name);
  }
}

/** Building the graphs finds tensors that are missing or misshapen, and those of another network. */
async function checkComplete({ config, tensors }: ModelFile): Promise<void> {
  const watched = new Watched(tensors);
  await Promise.all(
    Object.values(buildGraphs(config, new Weights(watched), { precision: 'fp32' })),
  );
  const [stray] = watched.unread;
  if (stray !== undefined) throw new Error(`${stray} is no part of a DiMP network`);
}

/** Converts a DiMP, PrDiMP or SuperDiMP checkpoint to a model that holds its own backbone. */
export async function importCheckpoint(path: string, settings?: SettingsName): Promise<Checkpoint> {
  const missing = (cause: unknown): never => {
    throw new KestrelError('MODEL_MISSING', `cannot read ${path}: ${messageOf(cause)}`, { cause });
  };
  const invalid = (cause: unknown): never => {
    throw invalidModel(path, cause);
  };
  if ((await stat(path).catch(missing)).size > LARGEST_CHECKPOINT) {
    throw new KestrelError('LIMIT', `${path} is larger than a checkpoint may be, 2 GB`);
  }
  const checkpoint = await parseCheckpoint(await readFile(path).catch(missing), settings).catch(
    invalid,
  );
  if (settings && settings !== checkpoint.settings) {
    throw new RangeError(
      `settings: ${path} takes ${checkpoint.choices.join(' or ')}, not ${settings}`,
    );
  }
  await checkComplete(checkpoint).catch(invalid);
  return checkpoint;
}
