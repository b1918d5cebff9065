import { createHash } from 'node:crypto';
import { createReadStream, existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { cpuAddonFile, tensorRtAddonFile } from '../../runtime/native.js';
import { messageOf } from '../../support/errors.js';
import { packageRoot } from '../../support/files.js';
import { invalid } from '../files.js';
import type { Footage, Sequence } from '../sequence.js';

const LIBRARY = fileURLToPath(new URL('../..', import.meta.url));
/** The code that cannot change a box. */
const NOT_TRACKING = /^(cli|patrol|eval\/report)\//;

/** JSON with sorted keys, so that equal values give equal text. */
export function canonical(value: unknown): string {
  return JSON.stringify(value, (_, item: unknown) => {
    if (typeof item !== 'object' || item === null || Array.isArray(item)) return item;
    return Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1)));
  });
}

export function fingerprint(value: unknown): string {
  return createHash('sha256').update(canonical(value)).digest('hex').slice(0, 16);
}

/** Covers every byte of some files. */
async function filesFingerprint(paths: string[]): Promise<string> {
  const hash = createHash('sha256');
  for (const path of paths) {
    try {
      for await (const chunk of createReadStream(path)) hash.update(chunk as Buffer);
    } catch (error) {
      throw invalid(path, messageOf(error));
    }
  }
  return hash.digest('hex').slice(0, 16);
}

/** Covers the library and its addons: a version would miss the edits by which a tracker is tuned. */
export async function codeFingerprint(library = LIBRARY, root = packageRoot): Promise<string> {
  const sources = (await readdir(library, { recursive: true }))
    .filter((file) => /\.[jt]s$/.test(file) && !NOT_TRACKING.test(file))
    .sort()
    .map((file) => join(library, file));
  const addons = [cpuAddonFile, tensorRtAddonFile].map((file) => join(root, file));
  return filesFingerprint([...sources, ...addons.filter(existsSync)]);
}

/** Fingerprints what sequences' runs are made from. Each footage is read once, when first needed. */
export class InputFingerprints {
  readonly #footage = new Map<string, Promise<string>>();

  async of(sequence: Sequence, footage: Footage): Promise<string> {
    const { name, clip = name, regions, truth, firstFrame, frameRate, displayedPixels } = sequence;
    const frames = this.#footage.get(clip) ?? filesFingerprint([footage].flat());
    this.#footage.set(clip, frames);
    return fingerprint([regions ?? truth, await frames, firstFrame, frameRate, displayedPixels]);
  }
}
