import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { lock } from 'proper-lockfile';
import { z } from 'zod';
import { writeAtomically } from '../../support/files.js';
import { invalid, namesIn, readJson } from '../files.js';
import { canonical } from './fingerprints.js';

const FILE = 'kestrel.json';

/** Everything that a folder's results depend on, besides each sequence itself. */
export type Manifest = Record<string, unknown>;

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
