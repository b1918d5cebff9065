import { open, readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';

/** What a file or a folder takes on disk at the least. */
export const BLOCK = 4096;

/** Appends to a file, or with no data only flushes a folder, and waits until it is on the disk. */
export async function commit(path: string, data?: string | Buffer): Promise<void> {
  const file = await open(path, data ? 'a' : 'r');
  try {
    if (data) await file.writeFile(data);
    await file.sync();
  } finally {
    await file.close();
  }
}

/** At least what a folder of files takes on disk. */
export async function bytesIn(folder: string): Promise<number> {
  let bytes = BLOCK;
  for (const name of await readdir(folder)) bytes += (await stat(join(folder, name))).size + BLOCK;
  return bytes;
}

/** For a `catch`: a file that is not there gives nothing. */
export function unlessMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code !== 'ENOENT' && error.code !== 'ENOTDIR') throw error;
}

/** Nothing for a line that a power cut has torn. */
export function parseLine<T>(line: string): T | undefined {
  try {
    return JSON.parse(line) ?? undefined;
  } catch {
    return undefined;
  }
}

/** The whole records of a JSON Lines file, which may be missing. */
export async function* readLines<T>(path: string): AsyncGenerator<T> {
  const file = await open(path).catch(unlessMissing);
  try {
    for await (const line of file?.readLines() ?? []) {
      const record = parseLine<T>(line);
      if (record) yield record;
    }
  } finally {
    await file?.close();
  }
}
