import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { TestContext } from 'vitest';
import { packageRoot } from '../../lib/support/files.js';

/** Skips a test that lacks something, saying what; with KESTREL_REQUIRE_ALL set, fails it instead. */
export function need(context: TestContext, present: boolean, what: string) {
  if (present) return;
  if (process.env.KESTREL_REQUIRE_ALL) throw new Error(`This test needs ${what}`);
  context.skip(`needs ${what}`);
}

/** A path among the footage and annotations that may not be kept in the repository. */
export function sharedData(context: TestContext, path: string) {
  const full = resolve(packageRoot, process.env.KESTREL_DATA ?? '../shared/data', path);
  need(context, existsSync(full), full);
  return full;
}
