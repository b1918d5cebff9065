import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { messageOf } from '../support/errors.js';
import { kestrelHome } from '../support/files.js';

/** A secret's file, without the white space that editors put around it. */
export async function readSecret(path: string, what: string): Promise<string> {
  const text = await readFile(path, 'utf8').catch((error: unknown) => {
    throw new RangeError(`cannot read the ${what}: ${messageOf(error)}`, { cause: error });
  });
  if (text.trim() === '') throw new RangeError(`the ${what} in ${path} is empty`);
  return text.trim();
}

/** Writes a file that only its owner can read, in the first folder that takes it. Gives its path. */
export async function writeSecret(name: string, text: string): Promise<string> {
  const errors: unknown[] = [];
  // The last is in memory, and so has room when the disk has none.
  for (const folder of [kestrelHome(), tmpdir(), '/dev/shm']) {
    const path = join(folder, name);
    try {
      await mkdir(folder, { recursive: true });
      // A file that is already there may be a link, or open to others.
      await rm(path, { force: true });
      await writeFile(path, text, { flag: 'wx', mode: 0o600 });
      return path;
    } catch (error) {
      errors.push(error);
    }
  }
  throw errors[0];
}
