import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { packageRoot } from '../../lib/support/files.js';

const loader = pathToFileURL(createRequire(import.meta.url).resolve('tsx')).href;

/** The words that run the command from its sources. */
export const KESTREL = [process.execPath, '--import', loader, join(packageRoot, 'lib/cli/main.ts')];

interface Options {
  cwd?: string;
  /** Added to this process's environment. */
  env?: NodeJS.ProcessEnv;
  /** Standard input: a file's descriptor, or bytes to pipe in. */
  input?: number | Buffer;
}

/** Starts the command from its sources, in a process group of its own as a shell would. */
export function startKestrel(args: string[], { cwd, env, input }: Options = {}) {
  const child = spawn(KESTREL[0], [...KESTREL.slice(1), ...args], {
    cwd,
    env: { ...process.env, ...env },
    stdio: [Buffer.isBuffer(input) ? 'pipe' : (input ?? 'ignore'), 'pipe', 'pipe'],
    detached: true,
  });
  child.stdin?.on('error', () => undefined).end(input);
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'] as const) {
    child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
  }
  const finished = once(child, 'close').then(([code, signal]) => ({ code, signal, ...output }));
  return { child, output, finished };
}

/** Runs the command to its end, giving `{ code, signal, stdout, stderr }`. */
export function kestrel(args: string[], options?: Options) {
  return startKestrel(args, options).finished;
}
