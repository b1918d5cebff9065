import { join } from 'node:path';
import { z } from 'zod';
import type { Box } from '../support/box.js';
import type { OnProgress } from '../support/progress.js';
import { validate } from '../support/validate.js';
import { type FrameBuffer, type FrameMaker, type OnState, readVideo } from '../video/index.js';
import type { Dataset } from './datasets/open.js';
import { invalid } from './files.js';
import { withFrameSize } from './footage.js';
import { sum } from '../support/numbers.js';
import {
  checkFolder,
  claimFolder,
  codeFingerprint,
  fingerprint,
  inputFingerprint,
} from './results/manifest.js';
import { pathsOf, type Repeats, repeatSchemas, type RunId, runIds } from './results/paths.js';
import { isDone, writeRun } from './results/run-files.js';
import { checkCount } from './rows.js';
import { type FrameTracker, Runner } from './runner.js';
import { type Footage, type Sequence, startFrame } from './sequence.js';

/** Runs of one sequence that share a decoding of it. Each holds a tracker's memory. */
const RUNS_AT_ONCE = 8;

/** What an evaluation needs of an engine. Kestrel's `Engine` is one. */
export interface TrackingEngine<F extends FrameBuffer> extends FrameMaker<F> {
  readonly info: { model: string; backend: string; precision: string };
  track(frame: NoInfer<F>, box: Box, options: { seed?: number }): Promise<FrameTracker<NoInfer<F>>>;
}

export interface EvaluateOptions<F extends FrameBuffer> extends Partial<Repeats> {
  engine: TrackingEngine<F>;
  /** The result folder; by default `out/DATASET/kestrel-FINGERPRINT`. */
  out?: string;
  /** Options for `engine.track`. The seeds count up from its `seed`, or from 0. */
  tracker?: { seed?: number; [option: string]: unknown };
  signal?: AbortSignal;
  onProgress?: OnProgress;
}

export interface Evaluation {
  folder: string;
  /** Runs made now, and runs that were there already. */
  made: number;
  resumed: number;
}

const optionsSchema = z.strictObject({
  engine: z.object({ track: z.function(), createFrame: z.function() }),
  out: z.string().min(1).optional(),
  tracker: z
    .object({ seed: z.int().min(0).optional() })
    .catchall(z.json())
    .optional(),
  seeds: repeatSchemas.seeds.default(1),
  starts: repeatSchemas.starts.default(1),
  signal: z.instanceof(AbortSignal).optional(),
  onProgress: z.function().optional(),
});

/** Runs that are still to be made of one sequence. */
interface Job {
  sequence: Sequence;
  footage: Footage;
  input: string;
  ids: RunId[];
}

/** Finds every sequence's frames first, so that a missing one costs seconds and not hours. */
async function plan(dataset: Dataset, folder: string, repeats: Repeats): Promise<Job[]> {
  const jobs: Job[] = [];
  for (const sequence of dataset.sequences) {
    const footage = await sequence.footage();
    const input = await inputFingerprint(sequence, footage);
    const ids: RunId[] = [];
    for (const id of runIds(dataset.protocol, repeats)) {
      if (!(await isDone(pathsOf(folder, dataset.protocol, sequence.name, id), input)))
        ids.push(id);
    }
    while (ids.length > 0)
      jobs.push({ sequence, footage, input, ids: ids.splice(0, RUNS_AT_ONCE) });
  }
  return jobs;
}

async function runJob<F extends FrameBuffer>(
  { sequence, footage, ids }: Job,
  resets: boolean,
  { engine, tracker, signal }: EvaluateOptions<F>,
  onFrame: () => void,
) {
  const annotation = resets ? await withFrameSize(sequence) : sequence;
  const runners = ids.map(({ seed, start }) => {
    const options = { ...tracker, seed: (tracker?.seed ?? 0) + seed };
    const first = startFrame(sequence, start);
    return new Runner<F>(annotation, first, resets, (frame, box) =>
      engine.track(frame, box, options),
    );
  });
  const onState: OnState = (state) => {
    if (state.state === 'damaged') throw invalid(sequence.name, `damaged footage: ${state.reason}`);
  };
  let frames = 0;
  try {
    for await (const frame of readVideo(footage, { engine, signal, onState })) {
      const index = frames++;
      if (index >= sequence.truth.length) continue;
      try {
        for (const runner of runners) await runner.take(frame, index);
      } catch (error) {
        // The error keeps its type and code, and gains its place.
        if (error instanceof Error) error.message += ` (${sequence.name}, frame ${index})`;
        throw error;
      }
      onFrame();
    }
  } finally {
    await Promise.all(runners.map((runner) => runner.close()));
  }
  checkCount(sequence.path, sequence.truth.length, frames);
  return runners.map(({ run }) => run);
}

/**
 * Runs a tracker over a data set and writes result files. Runs that the folder already holds are
 * kept; a folder made with another model, other code or other options is refused.
 */
export async function evaluate<F extends FrameBuffer>(
  dataset: Dataset,
  options: EvaluateOptions<F>,
): Promise<Evaluation> {
  const { out, tracker = {}, seeds, starts } = validate('options', optionsSchema, options);
  const { name, protocol } = dataset;
  const { model, backend, precision } = options.engine.info;
  const code = await codeFingerprint();
  const manifest = { dataset: name, protocol, model, backend, precision, tracker, code };
  const folder = out ?? join('out', name, `kestrel-${fingerprint(manifest).slice(0, 8)}`);
  await checkFolder(folder, manifest);

  const jobs = await plan(dataset, folder, { seeds, starts });
  const total = sum(jobs.map(({ sequence, ids }) => sequence.truth.length * ids.length));
  let done = 0;
  for (const job of jobs) {
    const runs = await runJob(job, protocol === 'vot', options, () => {
      done += job.ids.length;
      options.onProgress?.({ task: `Tracking ${name}`, done, total });
    });
    await claimFolder(folder, manifest);
    for (const [i, id] of job.ids.entries()) {
      await writeRun(pathsOf(folder, protocol, job.sequence.name, id), runs[i], job.input);
    }
  }
  const made = sum(jobs.map(({ ids }) => ids.length));
  return { folder, made, resumed: dataset.sequences.length * seeds * starts - made };
}
