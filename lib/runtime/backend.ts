import { KestrelError, messageOf } from '../support/errors.js';
import { isJetson } from './gpu/board.js';
import { checkCrop } from './gpu/self-check.js';
import {
  type Addon,
  engineError,
  type GpuFacts,
  hasTensorRtAddon,
  loadCpuAddon,
  loadTensorRtAddon,
  type NativeCode,
  nativeCodeOf,
  type NativeEngine,
  nativeFailure,
  onnxRuntimeLibrary,
} from './native.js';
import { Scope } from './scope.js';
import type { BackendName, Int8Form } from './types.js';

export interface Backend {
  scope: Scope;
  /** Absent on the CPU. */
  gpu?: GpuFacts;
  int8Form: Int8Form;
  notices: string[];
}

/** What to do about each known way in which the GPU fails to open. */
const fixes: Partial<Record<NativeCode, string>> = {
  ADDON_MISSING: 'Run `kestrel build`.',
  NO_GPU:
    'Check that there is an NVIDIA GPU with a driver, that this user is in the `video` group, ' +
    'and that a container is started with `--runtime nvidia`.',
  OUT_OF_MEMORY: 'Close other programs that use the GPU or much memory.',
  LIBRARY_MISSING:
    'Install TensorRT (on a Jetson, `sudo apt install nvidia-jetpack`), or add its folder to ' +
    'LD_LIBRARY_PATH. After an upgrade, run `kestrel build --force`.',
  DLA_LIBRARY_MISSING:
    'Run `sudo apt install nvidia-l4t-dla-compiler`, then `sudo ldconfig`. ' +
    'For a container, do so on the host, and start it with `--runtime nvidia`.',
};

/**
 * `auto` never lets a Jetson slip to its CPU, where it could not keep up with a camera. Elsewhere it
 * takes the GPU if the addon has been built, and says so if it then cannot.
 */
export async function openBackend(choice: BackendName | 'auto', threads: number): Promise<Backend> {
  const required = choice === 'tensorrt' || (choice === 'auto' && isJetson());
  if (!required && (choice === 'cpu' || !hasTensorRtAddon())) return start(loadCpuAddon(), threads);
  try {
    if (!hasTensorRtAddon()) throw nativeFailure('its addon has not been built', 'ADDON_MISSING');
    return await start(loadTensorRtAddon(), threads);
  } catch (failure) {
    const cause = failure instanceof KestrelError ? (failure.cause ?? failure) : failure;
    const reason = messageOf(cause);
    const code = nativeCodeOf(cause);
    const fix = (code && fixes[code]) ?? 'Run `kestrel build --force`, then `kestrel doctor`.';
    const explanation = `TensorRT cannot be used: ${reason}. ${fix}`;
    if (required) {
      const message = `${explanation} To run on the CPU instead, choose the back end \`cpu\`.`;
      throw new KestrelError('ENGINE_FAILED', message, { cause });
    }
    const backend = await start(loadCpuAddon(), threads);
    return { ...backend, notices: [`Running on the CPU. ${explanation}`] };
  }
}

function newEngine(addon: Addon): NativeEngine {
  try {
    return new addon.Engine();
  } catch (error) {
    throw engineError(error);
  }
}

async function start(addon: Addon, threads: number): Promise<Backend> {
  const int8Form = { weightBits: addon.int8WeightBits, own: addon.prefersOwnConvolution };
  const scope = new Scope(newEngine(addon));
  try {
    const gpu = await scope.track((native) => native.open(onnxRuntimeLibrary, threads));
    if (gpu) await scope.track(checkCrop);
    return { scope, gpu, int8Form: gpu ? 'signed' : int8Form, notices: [] };
  } catch (error) {
    await scope.close();
    throw error;
  }
}
