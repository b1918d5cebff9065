import { fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { packageRoot } from '../../support/files.js';
import {
  type BuiltPlan,
  type NativeCode,
  nativeFailure,
  onnxRuntimeLibrary,
  tensorRtAddonFile,
} from '../native.js';
import type { GraphSource } from '../types.js';

export interface PlanRequest extends Pick<GraphSource, 'onnx' | 'precision'> {
  /** What earlier builds measured. */
  timings: Uint8Array;
  /** Lets TensorRT 8 use cuDNN and cuBLAS. */
  libraryTactics: boolean;
}

interface Reply {
  built?: BuiltPlan;
  failure?: { message: string; code?: NativeCode };
}

/** The user, a service manager or the kernel ended the build; the graph is not at fault. */
const OUTSIDE_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGKILL'];
const LAST_WORDS = 1000;

/**
 * Builds a plan in a child process. TensorRT 8 can abort while it builds, and its builder holds
 * hundreds of megabytes until its process ends.
 */
export async function buildPlan(
  request: PlanRequest,
  addon = join(packageRoot, tensorRtAddonFile),
): Promise<BuiltPlan> {
  const child = fork(join(packageRoot, 'scripts/build-plan.js'), {
    execArgv: [],
    serialization: 'advanced',
    stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
  });
  let reply: Reply = {};
  let printed = '';
  child.stderr?.on('data', (text: Buffer) => (printed = (printed + text).slice(-LAST_WORDS)));
  child.once('message', (message: Reply) => {
    reply = message;
    child.kill('SIGKILL');
  });
  // If the child is gone before it has read this, its end says why.
  child.send({ ...request, addon, library: onnxRuntimeLibrary }, () => {});
  const [status, signal] = await once(child, 'close');

  if (reply.built) return reply.built;
  if (reply.failure) throw nativeFailure(reply.failure.message, reply.failure.code);
  if (OUTSIDE_SIGNALS.includes(signal)) {
    const hint = signal === 'SIGKILL' ? ', as happens when memory runs out' : '';
    throw nativeFailure(`the build was ended by ${signal}${hint}`, 'INTERRUPTED');
  }
  const words = printed.trim().replace(/\s+/g, ' ');
  throw new Error(
    `TensorRT's builder crashed with ${signal ?? `status ${status}`}${words && `: ${words}`}`,
  );
}
