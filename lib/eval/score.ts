import { existsSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import pLimit from 'p-limit';
import { z } from 'zod';
import { validate } from '../support/validate.js';
import type { Dataset } from './datasets/open.js';
import { invalid } from './files.js';
import { withFrameSize } from './footage.js';
import { compare, type Comparison, type Metrics } from './metrics/compare.js';
import { scoreOnePass } from './metrics/one-pass.js';
import type { Run, Trial } from './metrics/run.js';
import { scoreVot } from './metrics/vot.js';
import { pathsOf, type Repeats, repeatSchemas, repeatsIn, runIds } from './results/paths.js';
import { inputOf, readRun } from './results/run-files.js';
import type { Protocol } from './rules.js';
import { type Sequence, startFrame } from './sequence.js';

/** One result folder's figures. `seeds` is the most that any sequence has. */
export type Score = Metrics &
  Repeats & {
    name: string;
    folder: string;
    /** This folder's figures minus the first folder's. */
    versusFirst?: Comparison;
  };

/** How many seeds and starts to count; all that are there unless given. */
export type ScoreOptions = Partial<Repeats>;

const foldersSchema = z.array(z.string().min(1)).min(1);
const optionsSchema = z.strictObject(repeatSchemas).partial();

/** The layout of a folder's files, which may be another protocol's when both are one pass. */
function layoutOf(folder: string, protocol: Protocol, sequence: string): Protocol {
  if (protocol === 'vot') return protocol;
  const has = (layout: Protocol) =>
    existsSync(pathsOf(folder, layout, sequence, { seed: 0, start: 0 }).boxes);
  return ([protocol, 'one-pass', 'got10k'] as const).find(has) ?? protocol;
}

/** OTB's second targets are spelt `Jogging.2`, `Jogging-2` or `Jogging_2`, by toolkit. */
function spellingIn(folder: string, name: string): string {
  const second = name === 'Human4' ? 'Human4.2' : name;
  const spellings = [name, ...['.', '-', '_'].map((mark) => second.replace(/\.(?=\d$)/, mark))];
  return spellings.find((spelling) => existsSync(resolve(folder, `${spelling}.txt`))) ?? name;
}

/** Reads a result folder's runs of one sequence. The first is the first seed's, from the first frame. */
export async function readRuns(
  folder: string,
  sequence: Sequence,
  protocol: Protocol,
  { seeds, starts }: ScoreOptions = {},
): Promise<Run[]> {
  const name = spellingIn(folder, sequence.name);
  const layout = layoutOf(folder, protocol, name);
  const found = await repeatsIn(folder, layout, name);
  const runs: Run[] = [];
  const inputs = new Set<string | undefined>();
  for (const id of runIds(layout, {
    seeds: seeds ?? found.seeds,
    starts: starts ?? found.starts,
  })) {
    const start = startFrame(sequence, id.start);
    const paths = pathsOf(folder, layout, name, id);
    if (inputs.add(await inputOf(paths)).size > 1 && existsSync(paths.boxes)) {
      const advice = 'run eval again with all its seeds and starts';
      throw invalid(
        paths.boxes,
        `was made from other frames or annotations than the first run; ${advice}`,
      );
    }
    runs.push({ start, ...(await readRun(paths, protocol, sequence.truth.length - start)) });
  }
  return runs;
}

/** Later starts are easier than the first, so only those that every folder has throughout count. */
async function commonStarts({ protocol, sequences }: Dataset, folders: string[]): Promise<number> {
  let starts = Infinity;
  for (const folder of folders) {
    for (const { name } of sequences) {
      starts = Math.min(starts, (await repeatsIn(folder, protocol, name)).starts);
      if (starts === 1) return starts;
    }
  }
  return starts;
}

/** Scores result folders, and compares each later one with the first. */
export async function score(
  dataset: Dataset,
  folders: string[],
  options: ScoreOptions = {},
): Promise<Score[]> {
  validate('folders', foldersSchema, folders);
  const { seeds, starts = await commonStarts(dataset, folders) } = validate(
    'options',
    optionsSchema,
    options,
  );
  const { protocol, convention } = dataset;
  const withheld = dataset.sequences.find((sequence) => sequence.withheld);
  if (withheld)
    throw invalid(
      withheld.path,
      "has the first box alone; only the benchmark's server can score it",
    );
  const limit = pLimit(4);
  const sequences =
    protocol === 'vot' ? await limit.map(dataset.sequences, withFrameSize) : dataset.sequences;
  const names = folders.map((folder) => basename(resolve(folder)));

  const scores: Score[] = [];
  for (const [i, folder] of folders.entries()) {
    if (!existsSync(folder)) throw invalid(folder, 'no such folder');
    const trials: Trial[] = await limit.map(sequences, async (sequence) => ({
      sequence,
      runs: await readRuns(folder, sequence, protocol, { seeds, starts }),
    }));
    const metrics =
      protocol === 'vot' ? scoreVot(trials) : scoreOnePass(trials, { convention, protocol });
    scores.push({
      name: names.indexOf(names[i]) === names.lastIndexOf(names[i]) ? names[i] : folder,
      folder,
      seeds: Math.max(...trials.map(({ runs }) => runs.length)) / starts,
      starts,
      ...metrics,
      ...(i > 0 && { versusFirst: compare(scores[0], metrics) }),
    });
  }
  return scores;
}
