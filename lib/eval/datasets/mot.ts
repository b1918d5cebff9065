import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { type Extent, overlap } from '../../support/box.js';
import { invalid, namesIn, readIniNumber } from '../files.js';
import { describeFootage } from '../footage.js';
import { hasArea } from '../region.js';
import type { Sequence } from '../sequence.js';
import { findFootage } from './clip.js';
import type { FootageOptions, DatasetLayout } from './layout.js';
import { foldersLeftOut } from './left-out.js';
import { type MotRow, PEDESTRIAN, readMotRows } from './mot-text.js';

/** A person who shows less of their box than this counts as hidden. */
const LEAST_VISIBLE = 0.25;
/** A target starts where it overlaps every other pedestrian by less than this. */
const CLEAR_OVERLAP = 0.05;
const SHORTEST_SECONDS = 2;
const NO_TARGET = `no pedestrian in it is clear of the others with ${SHORTEST_SECONDS} s to go`;

/** A clip with MOTChallenge ground truth. */
export interface MotClip {
  name: string;
  folder: string;
  /** The ground truth file. */
  path: string;
}

/** The clip in a folder, or else those in its subfolders, `depth` levels down at most. */
export async function findMotClips(folder: string, depth = 2): Promise<MotClip[]> {
  const path = [join(folder, 'gt', 'gt.txt'), join(folder, 'gt.txt')].find(existsSync);
  if (path) return [{ name: basename(folder), folder, path }];
  if (depth === 0) return [];
  const nested = (await namesIn(folder)).map((name) => findMotClips(join(folder, name), depth - 1));
  return (await Promise.all(nested)).flat();
}

/** The picture's size and rate, from `seqinfo.ini`, or else from the footage. */
async function formatOf(
  { folder }: MotClip,
  { frameRate: givenRate, displayedPixels }: FootageOptions,
) {
  const [width, height, statedRate] = await Promise.all(
    ['imWidth', 'imHeight', 'frameRate'].map((key) =>
      readIniNumber(join(folder, 'seqinfo.ini'), key),
    ),
  );
  const found =
    width && height && (givenRate ?? statedRate)
      ? { width, height, frameRate: undefined }
      : await describeFootage(await findFootage(folder), displayedPixels);
  const frameRate = givenRate ?? statedRate ?? found.frameRate;
  if (!frameRate) throw invalid(folder, 'has no frame rate; add seqinfo.ini or give --frame-rate');
  return { frameSize: { width: found.width, height: found.height }, frameRate };
}

const isHidden = ({ ignored, visibility = 1 }: MotRow) => ignored || visibility < LEAST_VISIBLE;

function canStart(row: MotRow, neighbours: MotRow[], frameSize: Extent): boolean {
  const { x, width } = row.box;
  return (
    hasArea(row.box) &&
    !isHidden(row) &&
    x >= width / 2 &&
    x + 1.5 * width <= frameSize.width &&
    neighbours.every((other) => other === row || overlap(other.box, row.box) < CLEAR_OVERLAP)
  );
}

/** A sequence for each pedestrian, from their first clear frame to their last annotated one. */
async function targetsOf(clip: MotClip, options: FootageOptions): Promise<Sequence[]> {
  const people = (await readMotRows(clip.path)).filter((row) => row.category === PEDESTRIAN);
  const { frameSize, frameRate } = await formatOf(clip, options);
  const frames: (MotRow[] | undefined)[] = [];
  for (const row of people) (frames[row.frame] ??= []).push(row);

  const ids = [...new Set(people.map(({ id }) => id))].sort((a, b) => a - b);
  return ids.flatMap((id) => {
    const own = people.filter((row) => row.id === id);
    const first = own.find((row) => canStart(row, frames[row.frame] ?? [], frameSize))?.frame;
    const last = own[own.length - 1].frame;
    if (first === undefined || last - first < SHORTEST_SECONDS * frameRate) return [];
    const span = Array.from({ length: last - first + 1 }, (_, i) => frames[first + i] ?? []);
    const rows = span.map((all) => all.find((row) => row.id === id));
    return {
      name: `${clip.name}.${id}`,
      clip: clip.name,
      path: clip.path,
      firstFrame: first,
      frameRate,
      frameSize,
      truth: rows.map((row) => row?.box ?? null),
      hidden: rows.map((row) => row !== undefined && isHidden(row)),
      visibility: rows.map((row) => row?.visibility),
      others: span.map((all) => all.flatMap((row) => (row.id === id ? [] : row.box))),
      footage: () => findFootage(clip.folder),
    };
  });
}

/** MOTChallenge's layout, in which each pedestrian is a target. */
export async function findMotTargets(
  path: string,
  subset: string | undefined,
  options: FootageOptions,
): Promise<DatasetLayout | undefined> {
  const root = subset ? join(path, subset) : path;
  const clips = await findMotClips(root);
  if (clips.length === 0) return undefined;
  const sequences: Sequence[] = [];
  for (const clip of clips) sequences.push(...(await targetsOf(clip, options)));
  if (sequences.length === 0) {
    throw invalid(path, NO_TARGET);
  }
  const unannotated = await foldersLeftOut(root, new Set(clips.map(({ folder }) => folder)));
  const empty = clips.filter(({ name }) => !sequences.some(({ clip }) => clip === name));
  return {
    notices: [
      ...unannotated.map((folder) => `${folder} is left out: it has footage, but no gt.txt`),
      ...empty.map(({ folder }) => `${folder} is left out: ${NO_TARGET}`),
    ],
    entries: sequences.map((sequence) => ({
      name: sequence.name,
      clip: sequence.clip,
      read: () => Promise.resolve(sequence),
    })),
    protocol: 'one-pass',
    benchmark: 'MOT',
    name: subset && `${basename(path)}-${subset}`,
  };
}
