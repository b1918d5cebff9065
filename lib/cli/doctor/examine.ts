import { readBoard } from '../../runtime/gpu/board.js';
import { type Int8Form, type BackendName, Runtime } from '../../runtime/index.js';
import { hasTensorRtAddon } from '../../runtime/native.js';
import { cachedBackbone, cachePathOf, readModelFile } from '../../model/index.js';
import { kestrelHome } from '../../support/files.js';
import type { OnProgress } from '../../support/progress.js';
import type { EngineFlags } from '../options.js';
import { explained, fault, type Finding, ok, REPORT_IT, warning } from './finding.js';
import { boardFindings, systemFindings, toolkitFindings } from './machine.js';
import { checkPlans, describeCheck } from './plans.js';
import { runTrial } from './trial.js';

/** The mean overlap with the trial's target under which a back end is not tracking it. */
const LEAST_OVERLAP = 0.5;

/** Looks the machine over, and tests the back end that is named, or else each that should work. */
export async function* examine(
  flags: EngineFlags,
  onProgress: OnProgress,
): AsyncGenerator<Finding> {
  const { backend = 'auto' } = flags;
  const board = readBoard();
  const gpuWanted =
    backend === 'auto' ? board !== undefined || hasTensorRtAddon() : backend !== 'cpu';
  yield* systemFindings();
  yield* boardFindings(board);
  yield* toolkitFindings(gpuWanted && !hasTensorRtAddon());
  const model = await modelFinding(flags.model);
  yield model;

  const modelReady = model.status === 'ok';
  if (gpuWanted) yield* backendFindings('tensorrt', flags, modelReady, onProgress);
  if (backend !== 'tensorrt') {
    const precision = gpuWanted && flags.precision === 'fp16' ? undefined : flags.precision;
    yield* backendFindings('cpu', { ...flags, precision }, modelReady, onProgress);
  }
}

async function modelFinding(model: string | undefined): Promise<Finding> {
  try {
    const { path, config } = await readModelFile(model);
    const { source } = config.backbone;
    if (!source) return ok('Model', `${path}, which holds its own backbone`);
    if (await cachedBackbone(source)) return ok('Model', `${path}, with ${cachePathOf(source)}`);
    const detail = `the backbone is not in ${kestrelHome()}, so tracking cannot be tested`;
    return warning('Model', detail, 'Run `kestrel model pull`.');
  } catch (error) {
    return explained('Model', error, 'Check the path given to --model, or install Kestrel again.');
  }
}

async function* backendFindings(
  backend: BackendName,
  flags: EngineFlags,
  modelReady: boolean,
  onProgress: OnProgress,
): AsyncGenerator<Finding> {
  const name = backend === 'cpu' ? 'CPU' : 'GPU';
  let topic = `${name} back end`;
  try {
    const runtime = await Runtime.open({ backend, threads: flags.threads });
    await runtime.close();
    yield ok(topic, describe(runtime), runtime.gpu);
    if (!modelReady) return;

    topic = `${name} self-check`;
    if (runtime.gpu) {
      const { checks, notices } = await checkPlans(flags, onProgress);
      yield* checks.map((check) => ok(topic, describeCheck(check), check));
      yield* notices.map((notice): Finding => ({ ...explained(topic, notice), status: 'warning' }));
    }
    const { overlap, ...speed } = await runTrial({ ...flags, backend }, onProgress);
    const tracked = `followed a test target with a mean overlap of ${overlap.toFixed(2)}`;
    yield overlap >= LEAST_OVERLAP
      ? ok(topic, tracked, { overlap })
      : fault(topic, tracked, REPORT_IT);
    const { meanMs, slowestMs, precision } = speed;
    const times = `${meanMs.toFixed(1)} ms a 720p frame in ${precision}, ${slowestMs.toFixed(1)} at worst`;
    yield ok(`${name} speed`, times, speed);
  } catch (error) {
    if (error instanceof RangeError) throw error; // A wrong call, such as fp16 on the CPU.
    yield explained(topic, error);
  }
}

function describe({ gpu, threads, int8Form }: Runtime): string {
  if (gpu)
    return `${gpu.name} (compute ${gpu.computeCapability}), CUDA ${gpu.cuda}, TensorRT ${gpu.tensorrt}`;
  const { own, weightBits } = int8Form as Exclude<Int8Form, 'signed'>;
  const int8 = own
    ? `Kestrel's ${weightBits === 8 ? 'VNNI' : 'AVX2'} convolution for INT8`
    : `${weightBits}-bit INT8 weights`;
  return `ONNX Runtime on ${threads} threads, with ${int8}`;
}
