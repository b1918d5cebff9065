import type { GraphCheck } from '../../runtime/gpu/compiler.js';
import { Runtime } from '../../runtime/index.js';
import { Network, readModelFile } from '../../model/index.js';
import type { OnProgress } from '../../support/progress.js';
import { tileShapes } from '../../tracker/tile-shapes.js';
import type { EngineFlags } from '../options.js';

/** Builds the model's missing plans, and checks all of them against the CPU. */
export async function checkPlans(
  { model, precision, threads }: EngineFlags,
  onProgress: OnProgress,
): Promise<Pick<Runtime, 'checks' | 'notices'>> {
  const runtime = await Runtime.open({ backend: 'tensorrt', threads, recheck: true, onProgress });
  try {
    const file = await readModelFile(model);
    const network = await Network.load(runtime, file, { precision, onProgress });
    for (const shape of tileShapes(network)) await network.tile(shape);
    return { checks: runtime.checks, notices: runtime.notices };
  } finally {
    await runtime.close();
  }
}

export function describeCheck({ graph, precision, error }: GraphCheck): string {
  return `${graph} in ${precision} agrees with the CPU to ${error.toExponential(1)}`;
}
