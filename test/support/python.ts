import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import type { TestContext } from 'vitest';
import { packageRoot } from '../../lib/support/files.js';
import { need } from './shared.js';

const path = process.env.KESTREL_PYTHON || join(packageRoot, '.venv/bin/python');

/** In which the trainer is importable, keeps to one thread, and leaves any GPU alone. */
export const pythonEnvironment = {
  ...process.env,
  KESTREL_PYTHON: path,
  PYTHONPATH: join(packageRoot, 'models'),
  OMP_NUM_THREADS: '1',
  CUDA_VISIBLE_DEVICES: '',
};

/** Skips a test when there is no Python with the trainer's packages. */
export function needPython(context: TestContext) {
  need(context, existsSync(path), `${path}: run models/train/run --help, or set KESTREL_PYTHON`);
}

/** Runs a script, named from the package's root, and fails if it does. */
export function python(script: string, ...args: string[]) {
  return promisify(execFile)(path, [join(packageRoot, script), ...args], {
    env: pythonEnvironment,
  });
}
