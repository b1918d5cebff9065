import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll } from 'vitest';

/** Gives paths in a folder that lasts for the test file. */
export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), 'kestrel-test-'));
  afterAll(() => rmSync(folder, { recursive: true }));
  return (...names) => join(folder, ...names);
}

/** Runs ffmpeg. Its options are split at spaces, but for those given as arrays. */
export function ffmpeg(...parts) {
  const args = parts.flatMap((part) => (Array.isArray(part) ? part : part.split(' ')));
  return execFileSync('ffmpeg', ['-v', 'error', '-y', ...args], { maxBuffer: 2 ** 28 });
}
