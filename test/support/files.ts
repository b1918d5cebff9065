import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, onTestFinished } from 'vitest';

/** A new folder, which is removed after the running test unless another hook is given. */
export function temporaryFolder(after: (remove: () => void) => void = onTestFinished) {
  const folder = mkdtempSync(join(tmpdir(), 'kestrel-test-'));
  after(() => rmSync(folder, { recursive: true }));
  return folder;
}

/** Gives paths in a folder that lasts for the test file. */
export function scratch() {
  const folder = temporaryFolder(afterAll);
  return (...names) => join(folder, ...names);
}

/** Runs ffmpeg. Its options are split at spaces, but for those given as arrays. */
export function ffmpeg(...parts) {
  const args = parts.flatMap((part) => (Array.isArray(part) ? part : part.split(' ')));
  return execFileSync('ffmpeg', ['-v', 'error', '-y', ...args], { maxBuffer: 2 ** 28 });
}
