import { createHash, subtle } from 'node:crypto';
import { readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import type { Ranges } from '../graph/index.js';
import { KestrelError, messageOf } from '../support/errors.js';
import { packageRoot, writeAtomically } from '../support/files.js';
import { validate } from '../support/validate.js';
import { configSchema, type ModelConfig } from './config.js';
import {
  isFiniteTensor,
  parseSafetensors,
  serialiseSafetensors,
  type StoredTensor,
} from './safetensors.js';

const FORMAT_VERSION = 2;
const SHIPPED = ['default', 'fast'];
export const LARGEST_MODEL = 2 ** 30;

export interface ModelFile {
  config: ModelConfig;
  tensors: Map<string, StoredTensor>;
  /** What INT8 scales are made from. A model without them runs in float. */
  ranges?: Ranges;
  /** Fingerprints of earlier files with the same tracking weights, whose snapshots fit this one. */
  ancestors?: string[];
}

export interface ReadModelFile extends ModelFile {
  path: string;
  /** Identifies the file's contents. */
  fingerprint: string;
}

/** Format 1 held weights and thresholds where there is now a likelihood, and `fullScore` among them. */
const formatOneSettings = z
  .looseObject({ evidence: z.looseObject({ fullScore: z.number() }).optional() })
  .transform(({ evidence, needs: _needs, motion: _motion, ...rest }) => ({
    fullScore: evidence?.fullScore,
    ...rest,
  }));

const headerSchema = z.object({
  format: z.literal([1, FORMAT_VERSION], 'expected 1 or 2 (a newer one needs a newer Kestrel)'),
  config: z
    .looseObject({ tracker: formatOneSettings.optional() })
    .transform((config): unknown => config)
    .pipe(configSchema),
  ranges: z.record(z.string(), z.tuple([z.number(), z.number()])).optional(),
  ancestors: z.array(z.string()).optional(),
});

export function sha256(bytes: Uint8Array): string {
  return createHash('sha256').update(bytes).digest('hex');
}

export function invalidModel(path: string, cause: unknown): KestrelError {
  return new KestrelError('MODEL_INVALID', `${path} is not a usable model: ${messageOf(cause)}`, {
    cause,
  });
}

/** `model` is a file's path, or the name of a model that ships in the package. */
export async function readModelFile(model = 'default'): Promise<ReadModelFile> {
  const path = SHIPPED.includes(model)
    ? join(packageRoot, 'models', `${model}.safetensors`)
    : model;
  const missing = (cause: unknown): never => {
    throw new KestrelError('MODEL_MISSING', `cannot read ${path}: ${messageOf(cause)}`, { cause });
  };
  if ((await stat(path).catch(missing)).size > LARGEST_MODEL) {
    throw new KestrelError('LIMIT', `${path} is larger than a model may be, 1 GiB`);
  }
  const bytes = await readFile(path).catch(missing);
  // Another thread hashes while this one parses.
  const hash = subtle.digest('SHA-256', bytes);
  try {
    const { tensors, metadata } = parseSafetensors(bytes);
    if (!metadata.kestrel) throw new Error('it has no Kestrel configuration');
    const { config, ranges, ancestors } = validate(
      'header',
      headerSchema,
      JSON.parse(metadata.kestrel),
    );
    for (const [name, tensor] of tensors) {
      if (!isFiniteTensor(tensor)) throw new Error(`${name} holds NaN or infinity`);
    }
    const fingerprint = Buffer.from(await hash).toString('hex', 0, 8);
    return { config, ranges, ancestors, tensors, path, fingerprint };
  } catch (error) {
    throw invalidModel(path, error);
  }
}

export async function writeModelFile(path: string, model: ModelFile): Promise<void> {
  const { config, ranges, ancestors, tensors } = model;
  const kestrel = JSON.stringify({ format: FORMAT_VERSION, config, ranges, ancestors });
  await writeAtomically(path, serialiseSafetensors({ tensors, metadata: { kestrel } }));
}
