import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { boardFindings, toolkitFindings } from '../../lib/cli/doctor/machine.js';
import { readBoard } from '../../lib/runtime/gpu/board.js';
import { nodeFault } from '../../lib/runtime/gpu/toolkit.js';
import { kestrel } from '../support/cli.js';
import { temporaryFolder } from '../support/files.js';

let root: string;

beforeEach(() => void (root = temporaryFolder()));
afterEach(() => void vi.unstubAllEnvs());

async function lay(files) {
  for (const [path, text] of Object.entries(files)) {
    await mkdir(dirname(join(root, path)), { recursive: true });
    await writeFile(join(root, path), text, { mode: 0o755 });
  }
}

async function byTopic(findings) {
  const topics = {};
  for await (const finding of findings) topics[finding.topic] = finding;
  return topics;
}

const printing = (text) => `#!/bin/sh\necho '${text}'\n`;
const release = (major, revision) => `# R${major} (release), REVISION: ${revision}, GCID: 1\n`;

test('a Jetson is known by its release file or its device tree, and no other board is', async () => {
  await lay({ 'proc/device-tree/compatible': 'raspberrypi,5-model-b\0brcm,bcm2712\0' });
  expect(readBoard(root)).toBeUndefined();
  await lay({ 'proc/device-tree/compatible': 'nvidia,p3668-0000\0nvidia,tegra194\0' });
  expect(readBoard(root)).toEqual({});
  await lay({
    'etc/nv_tegra_release': release(35, '4.1'),
    'proc/device-tree/model': 'Xavier NX\0',
  });
  expect(readBoard(root)).toEqual({ model: 'Xavier NX', l4t: '35.4.1', jetpack: 5 });
});

test.each([
  [35, 'MODE_20W_6CORE', 'ok', 'ok'],
  [36, 'MAXN_SUPER', 'ok', 'ok'],
  [32, 'MODE_10W_2CORE', 'fault', 'warning'],
  [99, '', 'warning', 'warning'],
])('release %d in mode "%s" is judged %s and %s', async (major, mode, jetpack, power) => {
  await lay({
    'etc/nv_tegra_release': release(major, '1.0'),
    nvpmodel: printing(mode && `NV Fan Mode:quiet\nNV Power Mode: ${mode}\n8`),
  });
  vi.stubEnv('PATH', root);
  expect(await byTopic(boardFindings(readBoard(root)))).toMatchObject({
    JetPack: { status: jetpack, detail: expect.stringContaining(`${major}.1.0`) },
    'Power mode': { status: power, detail: expect.stringContaining(mode || 'unknown') },
  });
});

test('Jetson Linux 39 is JetPack 7', async () => {
  await lay({ 'etc/nv_tegra_release': release(39, '2.0') });
  expect(readBoard(root)).toMatchObject({ l4t: '39.2.0', jetpack: 7 });
});

test('a Node that cmake-js does not support is named', () => {
  const versions = ['20.15.1', '20.17.0', '21.7.0', '22.8.0', '22.9.0', '24.0.0'];
  expect(versions.filter((version) => nodeFault(version))).toEqual(['20.15.1', '21.7.0', '22.8.0']);
});

test.each([
  [8, 5, 'ok'],
  [10, 3, 'ok'],
  [8, 4, 'fault'],
  [11, 1, 'fault'],
])('TensorRT %d.%d is judged %s, and missing tools get their fix', async (major, minor, status) => {
  const defines = Object.entries({ MAJOR: major, MINOR: minor, PATCH: 2 });
  await lay({
    'include/NvInferVersion.h': defines.map(([k, v]) => `#define NV_TENSORRT_${k} ${v}\n`).join(''),
    nvcc: printing('Cuda compilation tools, release 11.4, V11.4.315'),
  });
  const env = { PATH: root, TENSORRT_ROOT: root, CUDACXX: 'nvcc' };
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  expect(await byTopic(toolkitFindings(true))).toMatchObject({
    CUDA: { status: 'ok', data: { version: '11.4' } },
    TensorRT: { status, detail: expect.stringContaining(`${major}.${minor}.2`) },
    CMake: { status: 'fault', fix: expect.stringContaining('apt install cmake') },
  });
});

test('on a bare machine it says what to run, and fetches nothing', async () => {
  const env = { KESTREL_HOME: join(root, 'home'), PATH: root };
  const { code, stdout } = await kestrel(['doctor', '--backend', 'cpu'], { env });
  expect(stdout).toMatch(/^warning +ffmpeg .*\n +Fix: .*apt install ffmpeg/m);
  expect(stdout).toMatch(/^warning +Model .*\n +Fix: .*kestrel model pull/m);
  expect(stdout).toMatch(/^ok +CPU back end/m);
  expect(code).toBe(0);
  expect(existsSync(env.KESTREL_HOME)).toBe(false);
});

test('a fault is exit 1, and everything amiss has a fix', async () => {
  const args = ['doctor', '--json', '--backend', 'tensorrt', '--model', join(root, 'absent')];
  const { code, stdout } = await kestrel(args, { env: { CUDA_VISIBLE_DEVICES: '' } });
  const { ok, findings } = JSON.parse(stdout);
  const amiss = findings.filter(({ status }) => status !== 'ok');
  expect([code, ok]).toEqual([1, false]);
  expect(amiss.map(({ topic }) => topic)).toEqual(
    expect.arrayContaining(['Model', 'GPU back end']),
  );
  expect(amiss.filter(({ fix }) => !fix)).toEqual([]);
});
