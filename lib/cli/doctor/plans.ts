import type { GraphCheck } from '../../runtime/gpu/compiler.js';
import { Runtime } from '../../runtime/index.js';
import { Network, readModelFile } from '../../model/index.js';
import type { OnProgress } from '../../support/progress.js';
import type { EngineFlags } from '../options.js';

/** Builds the model's missing plans, and checks all of them against the CPU. */
export async function checkPlans(
  { model, precision, threads }: EngineFlags,
  onProgress: OnProgress,
): Promise<Pick<Runtime, 'checks' | 'notices'>> {
  const runtime = await Runtime.open({ backend: 'tensorrt', threads, recheck: true, onProgress });
  try {
    await Network.load(runtime, await readModelFile(model), { precision, onProgress });
    return { checks: runtime.checks, notices: runtime.notices };
  } finally {
    await runtime.close();
  }
}

export function describeCheck({ graph, precision, error }: GraphCheck): string {
  return `${graph} in ${precision} agrees with the CPU to ${error.toExponential(1)}`;
}
