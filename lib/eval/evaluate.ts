import { join } from 'node:path';
import { z } from 'zod';
import type { Box } from '../support/box.js';
import type { OnProgress } from '../support/progress.js';
import { validate } from '../support/validate.js';
import { type FrameBuffer, type FrameMaker, type OnState } from '../video/index.js';
import type { Dataset } from './datasets/open.js';
import { withFrameSize } from './footage.js';
import { checkLength, sharedFrames } from './frames.js';
import type { TimedRun } from './metrics/run.js';
import { sum } from '../support/numbers.js';
import { codeFingerprint, fingerprint, InputFingerprints } from './results/fingerprints.js';
import { checkFolder, claimFolder } from './results/manifest.js';
import { pathsOf, type Repeats, repeatSchemas, type RunId, runIds } from './results/paths.js';
import { inputOf, writeRun } from './results/run-files.js';
import { type FrameTracker, Runner } from './runner.js';
import { type Sequence, startFrame } from './sequence.js';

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

/** A run that is still to be made. */
interface Task {
  sequence: Sequence;
  input: () => Promise<string>;
  id: RunId;
}

/**
 * Groups the missing and outdated runs into jobs that each decode their footage once. Finds and
 * counts every sequence's frames first, so that a fault costs seconds and not hours.
 */
async function plan(dataset: Dataset, folder: string, repeats: Repeats): Promise<Task[][]> {
  const jobs = new Map<string, Task[]>();
  const fingerprints = new InputFingerprints();
  for (const sequence of dataset.sequences) {
    const footage = await sequence.footage();
    const input = () => fingerprints.of(sequence, footage);
    let missing = 0;
    for (const [i, id] of runIds(dataset.protocol, repeats).entries()) {
      const madeFrom = await inputOf(pathsOf(folder, dataset.protocol, sequence.name, id));
      if (madeFrom && madeFrom === (await input())) continue;
      const key = sequence.clip
        ? `${sequence.clip}/${i}`
        : `${sequence.name}/${Math.floor(missing++ / RUNS_AT_ONCE)}`;
      jobs.set(key, [...(jobs.get(key) ?? []), { sequence, input, id }]);
    }
  }
  for (const tasks of jobs.values()) await checkLength(tasks.map(({ sequence }) => sequence));
  return [...jobs.values()];
}

async function runJob<F extends FrameBuffer>(
  tasks: Task[],
  resets: boolean,
  { engine, tracker, signal }: EvaluateOptions<F>,
  onSteps: (count: number) => void,
): Promise<TimedRun[]> {
  const sequences = tasks.map(({ sequence }) => sequence);
  const frameSize = resets ? (await withFrameSize(sequences[0])).frameSize : undefined;
  const runners = tasks.map(({ sequence, id: { seed, start } }) => {
    const options = { ...tracker, seed: (tracker?.seed ?? 0) + seed };
    const first = startFrame(sequence, start);
    return new Runner<F>({ ...sequence, frameSize }, first, resets, (frame, box) =>
      engine.track(frame, box, options),
    );
  });
  let { frameRate } = sequences[0];
  const onState: OnState = (state) => {
    if (state.state === 'open') frameRate = state.frameRate ?? frameRate;
  };
  try {
    for await (const [frame, index] of sharedFrames(sequences, { engine, signal, onState })) {
      let steps = 0;
      for (const [i, { name, truth, firstFrame = 0 }] of sequences.entries()) {
        if (index < firstFrame || index >= firstFrame + truth.length) continue;
        await runners[i].take(frame, index - firstFrame).catch((error: unknown) => {
          // The error keeps its type and code, and gains its place.
          if (error instanceof Error) error.message += ` (${name}, frame ${index})`;
          throw error;
        });
        steps++;
      }
      onSteps(steps);
    }
  } finally {
    await Promise.all(runners.map((runner) => runner.close()));
  }
  return runners.map(({ run }) => ({ ...run, frameRate }));
}

/**
 * Runs a tracker over a data set and writes result files. Runs that the folder already holds are
 * kept, unless their frames or annotations have changed; a folder made with another model, other code or other options is refused.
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
  const total = sum(jobs.flat().map(({ sequence }) => sequence.truth.length));
  let done = 0;
  for (const job of jobs) {
    const inputs = await Promise.all(job.map(({ input }) => input()));
    const runs = await runJob(job, protocol === 'vot', options, (steps) => {
      done += steps;
      options.onProgress?.({ task: `Tracking ${name}`, done, total });
    });
    await claimFolder(folder, manifest);
    for (const [i, { sequence, id }] of job.entries()) {
      await writeRun(pathsOf(folder, protocol, sequence.name, id), runs[i], inputs[i]);
    }
  }
  const made = jobs.flat().length;
  return { folder, made, resumed: dataset.sequences.length * seeds * starts - made };
}
