// Things that an application may do to a whole process. Each prints what the test expects.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { isMainThread, parentPort, Worker, workerData } from 'node:worker_threads';
import { register } from 'tsx/esm/api';

register();
const { Runtime } = await import('../../../lib/runtime/index.ts');
const { longWork, runner, smallGraph } = await import('../graphs.ts');

const open = () => Runtime.open({ threads: 2 });
const waiting = new Int32Array(new SharedArrayBuffer(4));
const inWorker = (name) => new Worker(new URL(import.meta.url), { workerData: { name, waiting } });

async function runOurs(beforeCompiling) {
  const [runtime, source] = [await open(), await smallGraph()];
  beforeCompiling?.();
  const [y] = await runner(runtime, await runtime.compile(source))([1, 2, 3, 4]);
  return y;
}

/** Spins, so that both workers go on in the same instant. */
function meetOtherWorker() {
  Atomics.add(workerData.waiting, 0, 1);
  while (Atomics.load(workerData.waiting, 0) < 2);
}

async function runTheirs() {
  const { InferenceSession, Tensor } = await import('onnxruntime-node');
  const session = await InferenceSession.create((await smallGraph()).onnx);
  const { y } = await session.run({ x: new Tensor('float32', [1, 2, 3, 4]) });
  return [...y.data];
}

async function inTurn(runs) {
  const results = [];
  for (const run of runs) results.push(await run());
  const maps = readFileSync('/proc/self/maps', 'utf8');
  return {
    results,
    libraries: [...new Set(maps.match(/lib(kestrel_ort|onnxruntime)\.so/g))].sort(),
  };
}

/** Leaves a list running, more queued and a graph compiling. */
async function getBusy() {
  const runtime = await open();
  const [work, source] = [await longWork(runtime), await smallGraph()];
  runtime.createFrame({ width: 64, height: 64, format: 'rgb' });
  for (let i = 0; i < 5; i++) void runtime.submit(work);
  await setTimeout(20);
  void runtime.compile(source);
  return 'busy';
}

const scenarios = {
  runOurs,
  runInStep: () => runOurs(meetOtherWorker),
  getBusy,
  oursFirst: () => inTurn([runOurs, runTheirs, runOurs]),
  theirsFirst: () => inTurn([runTheirs, runOurs, runTheirs]),

  twoWorkers: () =>
    Promise.all([0, 1].map(async () => (await once(inWorker('runInStep'), 'message'))[0])),

  async workersEndedMidRun() {
    for (let i = 0; i < 3; i++) {
      const worker = inWorker('getBusy');
      await once(worker, 'message');
      await worker.terminate();
    }
    return runOurs();
  },

  async exitMidRun() {
    await Promise.all([once(inWorker('getBusy'), 'message'), getBusy()]);
    process.exit(7);
  },

  async collectedMidRun() {
    const result = await open().then(async (runtime) => {
      const from = runtime.createTensor(1);
      return { reads: runtime.submit([...(await longWork(runtime)), { op: 'read', from }]) };
    });
    globalThis.gc();
    const [values] = await result.reads;
    globalThis.gc();
    return [...values];
  },

  /** Megabytes gained over rounds that would leak about 2,000 if nothing were given back. */
  async growth() {
    const runtime = await open();
    const description = { width: 640, height: 480, format: 'rgb' };
    const plain = { ...description, data: new Uint8Array(640 * 480 * 3) };
    const values = new Float32Array(200_000);
    const rounds = async (count) => {
      for (let i = 0; i < count; i++) {
        const picture = runtime.createFrame(description);
        picture.data.fill(1);
        const [frame, to] = [runtime.hold(plain), runtime.createTensor(values.length)];
        await runtime.submit([
          { op: 'write', to, values },
          { op: 'crop', frame, to, side: 8, affine: [1, 0, 0, 0, 1, 0] },
        ]);
        frame.release();
        to.close();
        if (i % 2) picture.close();
      }
      return process.memoryUsage.rss() / 2 ** 20;
    };
    const before = await rounds(200);
    return (await rounds(5000)) - before;
  },

  async noDescriptors() {
    await (await open()).close();
    execFileSync('prlimit', ['--pid', `${process.pid}`, '--nofile=100']);
    const taken = [];
    try {
      for (;;) taken.push(openSync('/dev/null'));
    } catch {
      const { code } = await open().catch((error) => error);
      for (const descriptor of taken) closeSync(descriptor);
      return [code, await runOurs()];
    }
  },
};

if (isMainThread) console.log(JSON.stringify(await scenarios[process.argv[2]]()));
else parentPort.postMessage(await scenarios[workerData.name]());
