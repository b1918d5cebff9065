import { existsSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { type MotRow, PEDESTRIAN, readMotRows } from '../datasets/mot-text.js';
import { findMotClips, type MotClip } from '../datasets/mot.js';
import { select, type Selection } from '../datasets/select.js';
import { invalid, readIniNumber } from '../files.js';
import type { ObjectClip } from './metrics.js';
import type { ObjectFrame, TrueBox } from './overlaps.js';

/** MOTChallenge's classes for a person on a vehicle, a static person, a distractor and a reflection. */
const DISTRACTORS = [2, 7, 8, 12];
/** MOT20 adds prams and the like. */
const MOT20_DISTRACTORS = [...DISTRACTORS, 6];

export interface MotOptions extends Selection {
  /** A subfolder, such as `train`. */
  subset?: string;
}

/** TrackEval keeps a tracker's files in a subfolder. */
function resultFile(folder: string, { name }: MotClip): string | undefined {
  return [folder, join(folder, 'data')].map((place) => join(place, `${name}.txt`)).find(existsSync);
}

const isFile = async (path: string) => (await stat(path).catch(() => undefined))?.isFile();

/** Whether `results` are a tracker's of every object in a MOTChallenge data set, a file to a clip. */
export async function holdsObjectResults(dataset: string, results: string): Promise<boolean> {
  const clips = await findMotClips(resolve(dataset));
  return (
    clips.length > 0 && ((await isFile(results)) || clips.some((clip) => resultFile(results, clip)))
  );
}

function roleOf({ category, ignored }: MotRow, { name }: MotClip): TrueBox['role'] {
  const distractors = /^MOT20/i.test(name) ? MOT20_DISTRACTORS : DISTRACTORS;
  if (distractors.includes(category)) return 'distractor';
  return ignored || category !== PEDESTRIAN ? 'unscored' : undefined;
}

async function readClip(clip: MotClip, path: string): Promise<ObjectClip> {
  const [truth, found] = [await readMotRows(clip.path), await readMotRows(path)];
  const length = await readIniNumber(join(clip.folder, 'seqinfo.ini'), 'seqLength');
  const last = (found.at(-1)?.frame ?? 0) + 1;
  if (length && last > length)
    throw invalid(path, `has frame ${last}, but there are ${length} frames`);

  const frames = new Map<number, ObjectFrame>();
  const at = (frame: number) => {
    const entry = frames.get(frame) ?? { truth: [], objects: [] };
    frames.set(frame, entry);
    return entry;
  };
  for (const row of truth)
    at(row.frame).truth.push({ id: row.id, box: row.box, role: roleOf(row, clip) });
  for (const { frame, id, box } of found) at(frame).objects.push({ id, box });
  return { name: clip.name, frames: [...frames.keys()].sort((a, b) => a - b).map(at) };
}

/**
 * Reads a MOTChallenge data set together with a tracker's results, for `scoreObjects`. `results` is
 * a folder with a `CLIP.txt` for each clip, or the file of a single clip.
 */
export async function readMotResults(
  dataset: string,
  results: string,
  { subset = '', ...selection }: MotOptions = {},
): Promise<ObjectClip[]> {
  const all = await findMotClips(resolve(dataset, subset));
  if (all.length === 0)
    throw invalid(join(dataset, subset), 'has no CLIP/gt/gt.txt or CLIP/gt.txt');
  const clips = select(all, selection);
  const single = await isFile(results);
  if (single && clips.length > 1) {
    throw invalid(
      results,
      `is one file, but there are ${clips.length} clips; choose one, or give a folder`,
    );
  }
  const read: ObjectClip[] = [];
  for (const clip of clips) {
    const path = single
      ? results
      : (resultFile(results, clip) ?? join(results, `${clip.name}.txt`));
    read.push(await readClip(clip, path));
  }
  return read;
}
