import { randomUUID } from 'node:crypto';
import { mkdir, mkdtemp, rename, rm, writeFile } from 'node:fs/promises';
import { homedir, tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type ErrorCode, KestrelError, messageOf } from './errors.js';

// A bundler moves this code away from the addon and the model, or leaves it no address at all.
if (!/\/support\/files\.[jt]s\b/.test(import.meta.url)) {
  throw new Error(
    'kestrel-tracker cannot be bundled, because it loads its addon and model from its own folder. ' +
      'Mark it as external; for esbuild, --external:kestrel-tracker.',
  );
}

/** The folder that holds `package.json`. */
export const packageRoot = fileURLToPath(new URL('../..', import.meta.url));

/** Where fetched models and built plans are kept. */
export function kestrelHome(): string {
  const { KESTREL_HOME, XDG_CACHE_HOME } = process.env;
  return resolve(KESTREL_HOME || join(XDG_CACHE_HOME || join(homedir(), '.cache'), 'kestrel'));
}

/** Writes a file, and its folders, so that no reader ever sees a part of it. */
export async function writeAtomically(
  path: string,
  data: Parameters<typeof writeFile>[1],
): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  const partial = `${path}.${randomUUID()}.partial`;
  try {
    await writeFile(partial, data, { flush: true });
    await rename(partial, path);
  } catch (error) {
    // The system's message names no file when a disk fills. The error keeps its code.
    if (error instanceof Error) error.message = `cannot write ${path}: ${error.message}`;
    throw error;
  } finally {
    await rm(partial, { force: true });
  }
}

/** Lends a new folder that only this user can enter. `code` is the error's if there can be none. */
export async function withTemporaryFolder<T>(
  code: ErrorCode,
  use: (folder: string) => Promise<T>,
): Promise<T> {
  const folder = await mkdtemp(join(tmpdir(), 'kestrel-')).catch((cause: unknown) => {
    throw new KestrelError(code, `Kestrel needs a writable TMPDIR: ${messageOf(cause)}`, { cause });
  });
  try {
    return await use(folder);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
