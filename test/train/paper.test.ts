import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readModelFile } from '../../lib/model/index.js';
import { packageRoot } from '../../lib/support/files.js';
import { expectParity, parityErrors } from '../checkpoint/parity.js';
import { scratch } from '../support/files.js';
import { kestrel } from '../support/cli.js';
import { needPython, python, pythonEnvironment } from '../support/python.js';

const at = scratch();
const [STEPS, EPOCH] = [160, 20];

/** Trains a shrunk paper recipe on two processes, which are killed when `fatal` is logged. */
async function train(signal: AbortSignal, fatal?: string) {
  const tiny = JSON.parse(readFileSync(new URL('tiny.json', import.meta.url), 'utf8'));
  const changes = Object.entries({ ...tiny, 'schedule.steps': STEPS, 'schedule.epoch': EPOCH });
  const args = changes.flatMap(([name, value]) => ['--set', `${name}=${JSON.stringify(value)}`]);
  const TORCHRUN =
    '--nproc-per-node 2 --rdzv-backend c10d --rdzv-endpoint 127.0.0.1:0 --local-addr 127.0.0.1';
  const child = spawn(
    join(packageRoot, 'models/train/run'),
    [at('data'), '--recipe', 'paper', '--out', at('run'), '--workers', '0', ...args],
    {
      signal,
      env: { ...pythonEnvironment, TORCHRUN, GLOO_SOCKET_IFNAME: 'lo' },
      stdio: ['ignore', 'ignore', 'pipe'],
    },
  );
  let log = '';
  child.stderr.setEncoding('utf8').on('data', (text) => {
    log += text;
    if (!fatal || !log.includes(fatal)) return;
    fatal = undefined;
    const workers = readFileSync(`/proc/${child.pid}/task/${child.pid}/children`, 'utf8');
    for (const pid of workers.match(/\d+/g)) process.kill(Number(pid), 'SIGKILL');
  });
  const [code] = await once(child, 'close');
  const reports = [
    ...log.matchAll(/step (\d+): box loss ([\d.]+).* score loss ([\d.]+), found ([\d.]+)/g),
  ]
    .map((match) => match.slice(1).map(Number))
    .map(([step, box, score, found]) => ({ step, box, score, found }));
  return { code, log, reports };
}

test(
  "the paper's recipe overfits on two processes, resumes after a kill, and runs in the engine",
  { timeout: 900_000 },
  async (context) => {
    needPython(context);
    await python('test/train/footage.py', at('data'));
    const killed = await train(context.signal, `step ${EPOCH}:`);
    expect(killed.code).not.toBe(0);
    const resumed = await train(context.signal);
    expect(resumed.code, resumed.log).toBe(0);
    expect(resumed.log).toContain(`resuming at step ${EPOCH}`);
    const [first, last] = [killed.reports[0], resumed.reports.at(-1)];
    expect(last.step).toBe(STEPS);
    expect(last.score).toBeLessThan(0.65 * first.score);
    expect(last.box).toBeLessThan(0.65 * first.box);
    expect(last.found).toBeGreaterThan(0.8);

    const [model, outputs, int8] = [
      at('run/model.safetensors'),
      at('outputs'),
      at('int8.safetensors'),
    ];
    expect((await readModelFile(model)).config).toMatchObject({ fusion: 'residual', box: 'iou' });
    await python('test/checkpoint/outputs.py', model, outputs);
    await expectParity(model, outputs);

    const footage = at('data/LaSOT/kite/kite-1/img');
    const calibrated = await kestrel([
      'model',
      'calibrate',
      footage,
      '--frames',
      '12',
      '--model',
      model,
      '--out',
      int8,
    ]);
    expect(calibrated.code, calibrated.stderr).toBe(0);
    const errors = await parityErrors(int8, outputs, 'int8');
    expect(errors.sample).toBeGreaterThan(1e-3);
    expect(Math.max(errors.sample, errors.fine, errors.scores)).toBeLessThan(0.25);
  },
);
