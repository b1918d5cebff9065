import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { lock } from 'proper-lockfile';
import { z } from 'zod';
import { packageRoot, writeAtomically } from '../../support/files.js';
import { invalid, namesIn, readJson } from '../files.js';
import type { Footage, Sequence } from '../sequence.js';

const FILE = 'kestrel.json';
/** The folders whose code decides the boxes. */
const TRACKING_CODE = ['tracker', 'model', 'graph'];

/** Everything that a folder's results depend on, besides each sequence itself. */
export type Manifest = Record<string, unknown>;

/** JSON with sorted keys, so that equal values give equal text. */
function canonical(value: unknown): string {
  return JSON.stringify(value, (_, item: unknown) => {
    if (typeof item !== 'object' || item === null || Array.isArray(item)) return item;
    return Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1)));
  });
}

export function fingerprint(value: unknown): string {
  return createHash('sha256').update(canonical(value)).digest('hex').slice(0, 16);
}

/** The version alone would miss edits between releases, which is when a tracker is tuned. */
export async function codeFingerprint(): Promise<string> {
  const { version } = await readJson(
    join(packageRoot, 'package.json'),
    z.object({ version: z.string() }),
  );
  const texts = [version];
  for (const name of TRACKING_CODE) {
    const folder = fileURLToPath(new URL(`../../${name}`, import.meta.url));
    const files = (await readdir(folder, { recursive: true })).filter((f) => /\.[jt]s$/.test(f));
    for (const file of files.sort()) texts.push(await readFile(join(folder, file), 'utf8'));
  }
  return fingerprint(texts);
}

/** Covers the annotation, and the length in bytes of the video or of the first image. */
export async function inputFingerprint(sequence: Sequence, footage: Footage): Promise<string> {
  const { size } = await stat(Array.isArray(footage) ? footage[0] : footage);
  return fingerprint([
    sequence.regions ?? sequence.truth,
    size,
    sequence.firstFrame,
    sequence.frameRate,
  ]);
}

/** Refuses a folder that holds anything but results made just as these will be. */
export async function checkFolder(folder: string, manifest: Manifest): Promise<void> {
  const path = join(folder, FILE);
  const names = await namesIn(folder);
  if (!existsSync(path)) {
    if (names.every((name) => name.startsWith(FILE))) return;
    throw invalid(folder, `is not empty and has no ${FILE}; use another folder`);
  }
  const found = await readJson(path, z.record(z.string(), z.unknown()));
  const differences = Object.entries(manifest)
    .filter(([key, value]) => canonical(found[key]) !== canonical(value))
    .map(([key, value]) => `${key} was ${canonical(found[key])} and is ${canonical(value)}`);
  if (differences.length === 0) return;
  throw invalid(folder, `holds other results (${differences.join('; ')}); use another folder`);
}

/** Marks a folder as this manifest's. Shards may do so at the same moment. */
export async function claimFolder(folder: string, manifest: Manifest): Promise<void> {
  const path = join(folder, FILE);
  await mkdir(folder, { recursive: true });
  const release = await lock(path, { realpath: false, retries: { retries: 10, minTimeout: 50 } });
  try {
    await checkFolder(folder, manifest);
    if (!existsSync(path)) await writeAtomically(path, `${JSON.stringify(manifest, null, 2)}\n`);
  } finally {
    await release();
  }
}
