import { execFile } from 'node:child_process';
import { chmod, mkdir, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect } from 'vitest';
import { overlap } from '../../lib/support/box.js';
import { packageRoot } from '../../lib/support/files.js';
import { sharedData } from '../support/shared.js';

/** The environment of a user's shell: npm's own variables would carry this repository's settings. */
const shell = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^npm_config_ignore_scripts$/i.test(name)),
);

export function run(program, args, { cwd = packageRoot, env = {} } = {}) {
  return promisify(execFile)(program, args, {
    cwd,
    env: { ...shell, ...env },
    maxBuffer: Infinity,
  });
}

/** A folder that .ci/steps/package.sh provides. */
export function tool(name) {
  const path = process.env[`KESTREL_TEST_${name}`];
  if (!path) throw new Error('Run these tests through .ci/steps/package.sh');
  return path;
}

/** Installing this gives the last commit, not the work tree. */
export const gitUrl = `git+file://${packageRoot}`;

export async function tarballIn(folder) {
  const { stdout } = await run('npm', ['pack', '--silent', '--pack-destination', folder]);
  return join(folder, stdout.trim().split('\n').at(-1));
}

/** An empty project outside the checkout, into which the package is installed before the tests. */
export function useApp(specifierIn, ...npmOptions) {
  const app = {
    folder: '',
    /** The installed package. */
    root: '',
    kestrel: (args, env?) =>
      run(join(app.folder, 'node_modules/.bin/kestrel'), args, { cwd: app.folder, env }),
  };
  let scratch;
  beforeAll(async () => {
    scratch = await mkdtemp(join(tmpdir(), 'kestrel-install-'));
    await chmod(scratch, 0o755);
    app.folder = join(scratch, 'app');
    app.root = join(app.folder, 'node_modules/kestrel-tracker');
    await mkdir(app.folder);
    await writeFile(join(app.folder, 'package.json'), '{ "type": "module" }');
    const options = ['--no-audit', '--no-fund', '--prefer-offline', ...npmOptions];
    await run('npm', ['install', ...options, await specifierIn(scratch)], { cwd: app.folder });
  });
  afterAll(() => rm(scratch, { recursive: true, force: true }));
  return app;
}

/** The start of a real drone video: the arguments that track it, and its annotated boxes. */
export async function droneClip(context, folder, frames) {
  const sequence = sharedData(context, 'sequences/aerial/uav123-car16_1');
  const video = join(folder, `clip-${frames}.mp4`);
  await run('ffmpeg', ['-y', '-i', join(sequence, 'video.mp4'), '-frames:v', `${frames}`, video]);
  const rows = (await readFile(join(sequence, 'groundtruth.txt'), 'utf8'))
    .split('\n')
    .slice(0, frames);
  const truth = rows.map((row) => {
    const [x, y, width, height] = row.split(',').map(Number);
    return { x, y, width, height };
  });
  return { args: ['track', video, '--box', rows[0]], truth };
}

export function boxesOf({ stdout }) {
  return stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line).box);
}

export function expectToFollow(boxes, expected, leastOverlap = 0.5) {
  expect(boxes).toHaveLength(expected.length);
  expect(Math.min(...boxes.map((box, i) => overlap(box, expected[i])))).toBeGreaterThan(
    leastOverlap,
  );
}
