// The choice of back end, the plan cache, the self-check and the fallback, on a stand-in GPU.
import { mkdir, mkdtemp, readdir, readFile, rm, utimes, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { Runtime } from '../../lib/runtime/index.js';
import { gpu, resetGpu } from './fake-gpu.js';
import { runner, smallGraph } from './graphs.js';
import { withCode } from './support.js';

vi.mock('../../lib/runtime/native.js', async (original) =>
  (await import('./fake-gpu.js')).fakeNative(await original()),
);
vi.mock('../../lib/runtime/gpu/board.js', () => ({ isJetson: () => gpu.jetson }));

let home: string;

beforeEach(async () => {
  resetGpu();
  home = await mkdtemp(join(tmpdir(), 'kestrel-plans-'));
  vi.stubEnv('KESTREL_HOME', home);
});

afterEach(async () => {
  vi.unstubAllEnvs();
  await rm(home, { recursive: true });
});

/** Opens a runtime, compiles the small graph and makes sure that it gives the right answer. */
async function start(graph = {}, options = {}) {
  const runtime = await Runtime.open({ threads: 1, ...options });
  try {
    const program = await runtime.compile(await smallGraph(graph));
    const [y] = await runner(runtime, program)([1, 1, 1, 1]);
    expect(y[0]).toBeCloseTo((graph.gain ?? 2) + 1, 1);
    return runtime;
  } finally {
    await runtime.close();
  }
}

async function stored(ending) {
  const files = await readdir(home, { recursive: true });
  return files.filter((file) => file.endsWith(ending)).map((file) => join(home, file));
}

const miscompile = async (gain) => (gpu.miscompileAs = (await smallGraph({ gain })).onnx);

describe('the choice of back end', () => {
  test.each([
    [{ jetson: true, built: true }, 'auto', 'tensorrt'],
    [{ jetson: true, built: false }, 'cpu', 'cpu'],
    [{ jetson: true, built: true }, 'cpu', 'cpu'],
    [{ jetson: false, built: true }, 'auto', 'tensorrt'],
    [{ jetson: false, built: false }, 'auto', 'cpu'],
  ])('%o and %s give %s', async (machine, backend, expected) => {
    Object.assign(gpu, machine);
    expect(await start({}, { backend })).toMatchObject({ backend: expected, notices: [] });
  });

  test.each([
    [{ built: false }, /has not been built\. Run `kestrel build`/],
    [{ openError: 'CUDA: gave cudaErrorNoDevice' }, /cudaErrorNoDevice.*`video` group/],
    [{ openError: 'libnvinfer.so.8: cannot open' }, /libnvinfer\.so\.8.*nvidia-jetpack/],
    [{ cropShift: 0.5 }, /cropped a test picture wrongly.*kestrel doctor/],
  ])('a Jetson with %o fails with the reason and the fix', async (fault, message) => {
    Object.assign(gpu, fault);
    await expect(start()).rejects.toMatchObject(withCode('ENGINE_FAILED'));
    await expect(start()).rejects.toThrow(message);
  });

  test('elsewhere, `auto` falls back and says so, but `tensorrt` fails', async () => {
    Object.assign(gpu, { jetson: false, openError: 'cudaErrorNoDevice' });
    const notices = [expect.stringMatching(/^Running on the CPU.*cudaErrorNoDevice/)];
    expect(await start()).toMatchObject({ backend: 'cpu', notices });
    await expect(start({}, { backend: 'tensorrt' })).rejects.toThrow(/cudaErrorNoDevice/);
  });
});

describe('the plan cache', () => {
  test('a plan is built and checked once, with progress', async () => {
    const onProgress = vi.fn();
    expect((await start({}, { onProgress })).checks).toEqual([
      { graph: 'small', precision: 'fp32', error: 0 },
    ]);
    expect(onProgress).toHaveBeenCalledWith({
      task: expect.stringMatching(/Building.*small/),
      done: 0,
    });
    expect((await start()).checks).toEqual([]);
    expect((await start({}, { recheck: true })).checks).toHaveLength(1);
    expect(gpu.builds).toHaveLength(1);
  });

  test('the graph, the precision, the TensorRT version and the GPU each get their own', async () => {
    await start();
    await start({ gain: 3 });
    await start({ precision: 'fp16' });
    for (const change of [
      { tensorrt: '10.3.0' },
      { name: 'Orin/../X' },
      { multiprocessors: '8' },
    ]) {
      Object.assign(gpu.facts, change);
      await start();
    }
    expect(await stored('.plan')).toHaveLength(6);
    // Timings pass from build to build, but never to another GPU.
    expect(gpu.builds).toEqual(['', 'after 1', 'after 2', '', '', '']);
  });

  test.each([
    ['empty', () => ''],
    ['truncated', (bytes) => bytes.subarray(0, -40)],
    ['changed in one bit', (bytes) => bytes.map((byte, i) => (i === 20 ? byte ^ 1 : byte))],
    ["another graph's", (_, other) => other],
  ])('a plan that is %s is rebuilt', async (_, damage) => {
    await start();
    const [path] = await stored('.plan');
    await start({ gain: 3 });
    const other = (await stored('.plan')).find((file) => file !== path);
    await writeFile(path, damage(await readFile(path), await readFile(other)));
    await start();
    await start();
    expect(gpu.builds).toHaveLength(3);
  });

  test('a plan that TensorRT no longer loads is rebuilt', async () => {
    await start();
    gpu.driver++;
    await start();
    await start();
    expect(gpu.builds).toHaveLength(2);
  });

  test('two starts at once build one plan, and leave nothing else behind', async () => {
    gpu.buildMs = 1000;
    const tasks = new Set();
    const onProgress = ({ task }) => tasks.add(task.split(' ')[0]);
    await Promise.all([0, 1].map(() => start({}, { onProgress })));
    expect(gpu.builds).toHaveLength(1);
    expect(tasks).toEqual(new Set(['Building', 'Waiting']));
    expect([...(await stored('.lock')), ...(await stored('.partial'))]).toEqual([]);
  });

  test('the lock of a process that died is taken over', async () => {
    await start();
    const lock = `${dirname((await stored('.plan'))[0])}.lock`;
    await mkdir(lock);
    await utimes(lock, 0, 0);
    await start({ gain: 3 });
    expect(await stored('.lock')).toEqual([]);
  });

  test('a cache that cannot be written costs a notice, not the plan', async () => {
    await writeFile(join(home, 'plans'), 'a file in the way');
    expect((await start()).notices).toEqual([
      expect.stringMatching(/cannot be kept.*KESTREL_HOME/),
    ]);
  });

  test('closing during a build waits for it, and records no failure', async () => {
    gpu.buildMs = 100;
    const runtime = await Runtime.open();
    await Promise.all([runtime.compile(await smallGraph()), runtime.close()]);
    expect(await stored('.plan')).toHaveLength(1);
    expect(runtime.notices).toEqual([]);
  });
});

describe('the self-check', () => {
  const faults = [
    ['does not build', () => (gpu.buildError = 'ForeignNode'), /ForeignNode/],
    ['disagrees', () => miscompile(2.5), /output y differs/],
    ['gives NaN', () => miscompile(NaN), /relative error of NaN/],
  ];

  test.each(faults)(
    'a small graph that %s runs on the CPU until it is tried again',
    async (_, spoil, reason) => {
      await spoil();
      for (let i = 0; i < 2; i++) {
        const { notices, backend } = await start();
        expect(backend).toBe('tensorrt');
        expect(notices).toEqual([expect.stringMatching(/small graph runs on the CPU/)]);
        expect(notices[0]).toMatch(reason);
      }
      expect(gpu.builds).toHaveLength(1);
      resetGpu();
      expect((await start({}, { recheck: true })).notices).toEqual([]);
      expect((await start()).notices).toEqual([]);
      expect(await stored('.failed')).toEqual([]);
    },
  );

  test.each(faults)(
    'a heavy graph that %s is an error, and nothing is kept',
    async (_, spoil, reason) => {
      await spoil();
      const failure = start({ heavy: true });
      await expect(failure).rejects.toMatchObject(withCode('ENGINE_FAILED'));
      await expect(failure).rejects.toThrow(reason);
      expect([...(await stored('.plan')), ...(await stored('.failed'))]).toEqual([]);
    },
  );

  test("half's rounding passes in fp16 but not in fp32", async () => {
    await miscompile(2.02);
    const { checks } = await start({ heavy: true, precision: 'fp16' });
    expect(checks[0].error).toBeGreaterThan(0.001);
    await expect(start({ heavy: true })).rejects.toThrow(/0\.001 is allowed/);
  });
});
