import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import { join, resolve } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import { select } from '../eval/datasets/select.js';
import { openDataset, type Sequence } from '../eval/index.js';
import { FALLBACKS } from '../model/fallbacks.js';
import { Network, type Likelihood, type ReadModelFile } from '../model/index.js';
import { Runtime } from '../runtime/index.js';
import { KestrelError } from '../support/errors.js';
import { writeAtomically } from '../support/files.js';
import { sum } from '../support/numbers.js';
import type { OnProgress } from '../support/progress.js';
import { fitLikelihood } from './fit.js';
import { record, type Episode } from './record.js';

export interface FitOptions {
  /** Holds the recordings, so that a fit resumes. */
  folder: string;
  /** Each records the clips under the likelihood so far, and then fits on all recordings. */
  rounds: number;
  /** Clips recorded at a time. Default: the cores at hand. */
  threads?: number;
  onProgress?: OnProgress;
}

/** Fewer frames than these hold too few mistakes to learn from. */
const FEWEST_FRAMES = 200;
/** One JavaScript thread serves no more. */
const MOST_THREADS = 6;

async function readRecording(path: string): Promise<Episode[]> {
  return deserialize(await readFile(path)) as Episode[];
}

/** Differs between sequences of one name, and changes with the annotations. */
function identify({ name, path, truth }: Sequence): string {
  const digest = createHash('sha256').update(JSON.stringify([resolve(path), truth]));
  return `${encodeURIComponent(name)}-${digest.digest('hex').slice(0, 8)}`;
}

/** The sequences of several data sets. `only` chooses among them all. */
export async function openSequences(paths: string[], only?: string[]): Promise<Sequence[]> {
  const datasets = await Promise.all(paths.map((path) => openDataset(path)));
  return select(
    datasets.flatMap(({ sequences }) => sequences),
    { only },
  );
}

/** Fits a model's likelihood on annotated sequences. */
export async function fitModel(
  model: ReadModelFile,
  sequences: Sequence[],
  { folder, rounds, threads = availableParallelism(), onProgress }: FitOptions,
): Promise<Likelihood> {
  const episodes: Episode[] = [];
  let likelihood = model.config.likelihood ?? FALLBACKS[model.config.box];
  for (let round = 0; round < rounds; round++) {
    const pathOf = (sequence: Sequence): string =>
      join(folder, model.fingerprint, `${round}-${identify(sequence)}.v8`);
    const waiting = sequences.filter((sequence) => !existsSync(pathOf(sequence)));
    const current = { ...model, config: { ...model.config, likelihood } };
    const progress = { task: `Recording, round ${round + 1}`, done: 0, total: waiting.length };
    // Clips side by side use the cores better than one clip on many threads.
    const work = async (): Promise<void> => {
      const runtime = await Runtime.open({ threads: 1 });
      try {
        const network = await Network.load(runtime, current, { onProgress });
        for (let sequence; (sequence = waiting.shift());) {
          await writeAtomically(
            pathOf(sequence),
            serialize(await record(network, sequence, round)),
          );
          onProgress?.({ ...progress, done: ++progress.done });
        }
      } finally {
        waiting.length = 0;
        await runtime.close();
      }
    };
    await Promise.all(
      Array.from({ length: Math.min(threads, waiting.length, MOST_THREADS) }, work),
    );
    for (const sequence of sequences) episodes.push(...(await readRecording(pathOf(sequence))));
    const frames = sum(episodes.map((episode) => episode.frames.length));
    if (frames < FEWEST_FRAMES) {
      const message = `a fit needs ${FEWEST_FRAMES} frames, and the clips gave ${frames}`;
      throw new KestrelError('DATA_INVALID', message);
    }
    onProgress?.({ task: `Fitting on ${frames} frames`, done: 0 });
    likelihood = fitLikelihood(episodes, likelihood);
  }
  return likelihood;
}
