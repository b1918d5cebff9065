// The choice of back end, the plan cache, the self-check and the fallback, on a stand-in GPU.
import { mkdir, readdir, readFile, utimes, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { PlanStore } from '../../lib/runtime/gpu/plan-store.js';
import { Runtime } from '../../lib/runtime/index.js';
import { temporaryFolder } from '../support/files.js';
import { coded, gpu, resetGpu } from './fake-gpu.js';
import { runner, smallGraph } from './graphs.js';
import { withCode } from './support.js';

vi.mock('../../lib/runtime/native.js', async (original) =>
  (await import('./fake-gpu.js')).fakeNative(await original()),
);
vi.mock('../../lib/runtime/gpu/plan-process.js', () => import('./fake-gpu.js'));
vi.mock('../../lib/runtime/gpu/board.js', () => ({ isJetson: () => gpu.jetson }));

let home: string;

beforeEach(() => {
  resetGpu();
  home = temporaryFolder();
  vi.stubEnv('KESTREL_HOME', home);
});

afterEach(() => void vi.unstubAllEnvs());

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
    [{ openError: coded('NO_GPU', 'cudaErrorNoDevice') }, /cudaErrorNoDevice.*`video` group/],
    [
      { openError: coded('LIBRARY_MISSING', 'libnvinfer.so.8') },
      /libnvinfer\.so\.8.*nvidia-jetpack/,
    ],
    [{ openError: coded('DLA_LIBRARY_MISSING') }, /apt install nvidia-l4t-dla-compiler/],
    [{ cropShift: 0.5 }, /cropped a test picture wrongly.*kestrel doctor/],
  ])('a Jetson with %o fails with the reason and the fix', async (fault, message) => {
    Object.assign(gpu, fault);
    await expect(start()).rejects.toMatchObject(withCode('ENGINE_FAILED'));
    await expect(start()).rejects.toThrow(message);
  });

  test('elsewhere, `auto` falls back and says so, but `tensorrt` fails', async () => {
    Object.assign(gpu, { jetson: false, openError: coded('NO_GPU', 'cudaErrorNoDevice') });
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

  test.each([
    ['a shortage of memory', coded('OUT_OF_MEMORY')],
    ['a failure of unknown cause', new Error('unknown')],
  ])('a good plan outlasts %s', async (_, error) => {
    await start({ heavy: true });
    gpu.loadError = gpu.buildError = error;
    await expect(start({ heavy: true })).rejects.toThrow(error.message);
    resetGpu();
    await start({ heavy: true });
    expect(gpu.builds).toEqual([]);
  });

  test.each(['OUT_OF_MEMORY', 'INTERRUPTED'])(
    'a build that ends in %s is not remembered',
    async (code) => {
      gpu.buildError = coded(code);
      expect((await start()).notices).toEqual([expect.stringContaining(code)]);
      resetGpu();
      expect((await start()).notices).toEqual([]);
    },
  );

  test('on TensorRT 8, a graph that needs cuDNN or cuBLAS is built again with them', async () => {
    gpu.needsLibraries = true;
    expect((await start()).notices).toEqual([]);
    gpu.facts.tensorrt = '10.3.0';
    expect((await start()).notices).toHaveLength(1);
    expect(gpu.builds).toHaveLength(3);
  });

  test('a stored plan that cannot be captured as a CUDA graph costs a notice', async () => {
    await start();
    gpu.notices.push('not captured');
    expect((await start()).notices).toEqual(['not captured']);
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
    ['does not build', () => (gpu.buildError = new Error('ForeignNode')), /ForeignNode/],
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
      // Once without cuDNN and cuBLAS, and once with them.
      expect(gpu.builds).toHaveLength(2);
      resetGpu();
      expect((await start({}, { recheck: true })).notices).toEqual([]);
      expect((await start()).notices).toEqual([]);
      expect(await stored('.failed')).toEqual([]);
    },
  );

  test.each(faults)(
    'a heavy graph that %s is an error, at once from then on, until it is tried again',
    async (_, spoil, reason) => {
      await spoil();
      const failure = start({ heavy: true });
      await expect(failure).rejects.toMatchObject(withCode('ENGINE_FAILED'));
      await expect(failure).rejects.toThrow(reason);
      await expect(start({ heavy: true })).rejects.toThrow(reason);
      expect([gpu.builds.length, await stored('.plan')]).toEqual([2, []]);
      resetGpu();
      await start({ heavy: true }, { recheck: true });
    },
  );

  test('a stored plan that disagrees is never used again', async () => {
    await start();
    const [path] = await stored('.plan');
    const wrong = Buffer.concat([Buffer.from('plan:1'), (await smallGraph({ gain: 9 })).onnx]);
    await new PlanStore(gpu.facts).write(basename(path), wrong);
    gpu.buildError = new Error('ForeignNode');
    await start({}, { recheck: true });
    expect(await stored('.plan')).toEqual([]);
  });

  test("half's rounding passes in fp16 but not in fp32", async () => {
    await miscompile(2.02);
    const { checks } = await start({ heavy: true, precision: 'fp16' });
    expect(checks[0].error).toBeGreaterThan(0.001);
    await expect(start({ heavy: true })).rejects.toThrow(/0\.001 is allowed/);
  });
});
