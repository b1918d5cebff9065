import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { KestrelError, messageOf } from '../support/errors.js';

/** Lends a new folder that only this user can enter. */
export async function withTemporaryFolder<T>(use: (folder: string) => Promise<T>): Promise<T> {
  const folder = await mkdtemp(join(tmpdir(), 'kestrel-')).catch((error: unknown) => {
    const message = `Reading video needs a writable TMPDIR: ${messageOf(error)}`;
    throw new KestrelError('VIDEO_FAILED', message, { cause: error });
  });
  try {
    return await use(folder);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
