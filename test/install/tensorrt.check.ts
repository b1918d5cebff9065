// The TensorRT addon, compiled as on a JetPack 5 board but for this machine, which has no GPU.
import { existsSync } from 'node:fs';
import { readdir, readFile, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { tensorRtAddonFile } from '../../lib/runtime/native.js';
import { packageRoot } from '../../lib/support/files.js';
import { run, tarballIn, tool, useApp } from './support.js';

const app = useApp(tarballIn);
const addon = () => join(app.root, tensorRtAddonFile);
const fleet = () => join(app.folder, 'the fleet');

const compiler = join(tool('JETPACK5'), 'bin/x86_64-conda-linux-gnu-g++');
const nvcc = join(tool('CUDA'), 'bin/nvcc');
const toolkit = {
  PATH: [join(tool('JETPACK5'), 'bin'), dirname(nvcc), process.env.PATH].join(':'),
  CXX: compiler,
  CXXFLAGS: '-Werror',
  CUDACXX: nvcc,
  CUDAFLAGS: '-Werror all-warnings',
  TENSORRT_ROOT: tool('TENSORRT'),
};
const noToolkit = { CUDACXX: '/nonexistent', TENSORRT_ROOT: '/nonexistent' };
const noGpu = { CUDA_VISIBLE_DEVICES: '' };
const explanation = /TensorRT cannot be used: CUDA: .*(InsufficientDriver|NoDevice).*NVIDIA GPU/;

test('without the toolkit, `build` names all that is missing', async () => {
  await expect(app.kestrel(['build'], noToolkit)).rejects.toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/CUDA was not found.*\n.*TensorRT was not found.*nvidia-jetpack/),
  });
});

test('a failed compile shows its errors and leaves no addon', async () => {
  const broken = { ...toolkit, CXXFLAGS: '-DkMaxTensorLength=' };
  const failure = app.kestrel(['build', '--no-plans'], broken);
  await expect(failure).rejects.toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/device\.h.*error/),
  });
  expect(existsSync(addon())).toBe(false);
});

test('on a Jetson, the install script compiles it without a warning, for Xavier and Orin', async () => {
  const asJetson = [
    '--import',
    new URL('as-jetson.js', import.meta.url).href,
    'scripts/install.js',
  ];
  expect((await run('node', asJetson, { cwd: app.root, env: toolkit })).stderr).toBe('');
  const { stdout: code } = await run(join(tool('CUDA'), 'bin/cuobjdump'), ['--list-elf', addon()]);
  expect(code.match(/sm_\d+/g).sort()).toEqual(['sm_72', 'sm_87']);
  const { stdout: needs } = await run('nm', [
    '--dynamic',
    '--undefined-only',
    '--demangle',
    addon(),
  ]);
  expect(needs).not.toMatch(/nvinfer|nvonnx|_INTERNAL|cuda/i);
});

test('it loads without a GPU, and explains itself', async () => {
  const stderr = expect.stringMatching(explanation);
  await expect(app.kestrel(['build'], noGpu)).rejects.toMatchObject({ code: 1, stderr });

  const { code, stdout } = await app
    .kestrel(['doctor', '--json'], { ...toolkit, ...noGpu })
    .catch((e) => e);
  const findings = Object.fromEntries(JSON.parse(stdout).findings.map((f) => [f.topic, f]));
  expect(code).toBe(1);
  expect(findings).toMatchObject({
    CUDA: { data: { version: '11.8' } },
    TensorRT: { data: { version: '10.16.0' } },
    CMake: { data: { version: '3.16.3' } },
    'g++': { data: { version: '9.4.0' } },
    'GPU back end': { status: 'fault', fix: expect.stringMatching(/NVIDIA GPU/) },
    'CPU back end': { status: 'ok' },
  });
});

test('it is packed once, and installed elsewhere without a compiler', async () => {
  const built = await readFile(addon());
  await app.kestrel(['build', '--no-plans', '--pack', fleet()], noToolkit);
  expect(await readdir(fleet())).toEqual([
    expect.stringMatching(/^kestrel_tensorrt-v.*\.tar\.gz$/),
  ]);
  await rm(join(app.root, 'addons'), { recursive: true });

  const elsewhere = app.kestrel(['build', '--no-plans', '--from', app.folder], noToolkit);
  await expect(elsewhere).rejects.toMatchObject({
    stderr: expect.stringMatching(/kestrel_tensorrt-v/),
  });
  await app.kestrel(['build', '--no-plans', '--from', fleet()], noToolkit);
  expect(built.equals(await readFile(addon()))).toBe(true);
});

test('the CUDA test binary compiles, and fails plainly without a GPU', async () => {
  const options = ['-ccbin', compiler, '-Werror', 'all-warnings', '-Xcompiler', '-Wall,-Werror'];
  await run('bash', ['scripts/test-cuda.sh', '--build-only', ...options], { env: toolkit });
  await expect(
    run(join(packageRoot, 'build-cuda/cuda-test'), [], { env: noGpu }),
  ).rejects.toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^failed: CUDA: cudaGetDeviceProperties/),
  });
});
