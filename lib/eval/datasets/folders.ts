import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { z } from 'zod';
import type { Extent } from '../../support/box.js';
import { invalid, namesIn, readJson, readText } from '../files.js';
import { readRegions } from '../region.js';
import { checkCount, readRows } from '../rows.js';
import type { Footage, Sequence } from '../sequence.js';
import { findFootage, VIDEO } from './clip.js';
import { type Entry, frameRange, imagesIn, type DatasetLayout, readAnnotation } from './layout.js';
import { foldersLeftOut } from './left-out.js';

const ANNOTATION = /^ground[ _-]?truth(?:_rect)?(?:\.(\d+))?\.txt$/i;

/** OTB's sequences that are annotated on a part of their frames, by the first of those. */
const OTB_STARTS = new Map(
  Object.entries({ David: 300, Diving: 1, Football1: 1, Freeman3: 1, Freeman4: 1 }),
);

/** Files of per-frame flags, by the value that marks the target as hidden. */
const HIDDEN_FLAGS = { 'full_occlusion.txt': 1, 'out_of_view.txt': 1, 'cover.label': 0 };

const sizesSchema = z.record(z.string(), z.tuple([z.int().positive(), z.int().positive()]));

async function footageOf(folder: string, annotation: string, frames: number): Promise<Footage> {
  const images = await findFootage(folder, frames);
  if (!Array.isArray(images)) return images;
  const first = OTB_STARTS.get(basename(folder));
  if (first && images.length > frames) return frameRange(folder, images, first, frames);
  checkCount(annotation, frames, images.length);
  return images;
}

async function readHidden(folder: string, frames: number): Promise<boolean[] | undefined> {
  let hidden: boolean[] | undefined;
  for (const [name, mark] of Object.entries(HIDDEN_FLAGS)) {
    const path = join(folder, name);
    if (!existsSync(path)) continue;
    const flags = (await readRows(path)).flat();
    checkCount(path, flags.length, frames);
    hidden = flags.map((flag, frame) => flag === mark || Boolean(hidden?.[frame]));
  }
  return hidden;
}

async function readFrameSize(folder: string): Promise<Extent | undefined> {
  const [meta, table] = [join(folder, 'meta_info.ini'), join(dirname(folder), 'frame_sizes.json')];
  let size: number[] | undefined;
  if (existsSync(meta)) {
    size = /resolution\D+(\d+)\D+(\d+)/
      .exec(await readText(meta))
      ?.slice(1)
      .map(Number);
  } else if (existsSync(table)) {
    size = (await readJson(table, sizesSchema))[basename(folder)];
  }
  return size && { width: size[0], height: size[1] };
}

async function readSequence(name: string, path: string, got10k: boolean): Promise<Sequence> {
  const folder = dirname(path);
  const annotation = await readAnnotation(name, path);
  const { truth } = annotation;
  // GOT-10k's test split gives the first box alone.
  const withheld = got10k && truth.length === 1;
  if (withheld) for (let n = (await imagesIn(folder)).length; n > 1; n--) truth.push(null);
  return {
    ...annotation,
    ...(withheld && { withheld }),
    hidden: await readHidden(folder, truth.length),
    frameSize: await readFrameSize(folder),
    footage: () => footageOf(folder, path, truth.length),
  };
}

/** The annotation files in a folder, or else in its subfolders, `depth` levels down at most. */
async function annotationsUnder(folder: string, depth: number): Promise<string[]> {
  const names = await namesIn(folder);
  const own = names.filter((name) => ANNOTATION.test(name)).map((name) => join(folder, name));
  if (own.length > 0 || depth === 0) return own;
  const nested = names.map((name) => annotationsUnder(join(folder, name), depth - 1));
  return (await Promise.all(nested)).flat();
}

/** Names a sequence after its folder, and its target's number where the folder has several. */
async function nameAll(files: string[]): Promise<{ name: string; path: string }[]> {
  const numberOf = (path: string) => ANNOTATION.exec(basename(path))?.[1];
  const kept: string[] = [];
  // OTB's Human4 has an empty first annotation.
  for (const path of files) if (!numberOf(path) || (await readText(path)).trim()) kept.push(path);
  return kept.map((path) => {
    const folder = dirname(path);
    const several = numberOf(path) && kept.filter((other) => dirname(other) === folder).length > 1;
    return { path, name: basename(folder) + (several ? `.${numberOf(path)}` : '') };
  });
}

/** Keeps the sequences that a list names. A missing one is an error only if it is asked for. */
async function listed(entries: Entry[], list: string): Promise<Entry[]> {
  const lines = (await readText(list)).split(/[\r\n]+/).map((line) => line.trim());
  const byName = new Map(entries.map((entry) => [entry.name, entry]));
  return [...new Set(lines)].filter(Boolean).map((name) => {
    const read = () => Promise.reject(invalid(list, `names ${name}, which has no annotation here`));
    return byName.get(name) ?? { name, read };
  });
}

/** A folder for each sequence: OTB, DTB70, LaSOT, GOT-10k, VOT, and anyone's own clips. */
export async function findSequenceFolders(
  path: string,
  subset?: string,
): Promise<DatasetLayout | undefined> {
  const split = subset ?? (existsSync(join(path, 'val', 'list.txt')) ? 'val' : undefined);
  const inSplit = split !== undefined && existsSync(join(path, split));
  const root = inSplit ? join(path, split) : path;
  const found = await nameAll(await annotationsUnder(root, 2));
  if (found.length === 0) return undefined;

  const beside = await namesIn(dirname(found[0].path));
  const got10k = beside.includes('meta_info.ini') || found[0].name.startsWith('GOT-10k_');
  const vot =
    !beside.some((name) => VIDEO.test(name)) && (await readRegions(found[0].path))[0]?.length === 8;
  let entries = found.map(({ name, path }) => ({
    name,
    read: () => readSequence(name, path, got10k),
  }));
  const list = ['testing_set.txt', 'list.txt'].map((name) => join(root, name)).find(existsSync);
  if (list && new Set(found.map(({ name }) => name)).size === found.length) {
    entries = await listed(entries, list);
  }

  const clips = new Set(found.map(({ path }) => dirname(path)));
  const notices = (await foldersLeftOut(root, clips)).map(
    (folder) => `${folder} is left out: it has footage, but no groundtruth.txt`,
  );
  const name = inSplit ? `${basename(path)}-${split}` : undefined;
  if (got10k) return { entries, notices, name, protocol: 'got10k', benchmark: 'GOT-10k' };
  if (vot) return { entries, notices, name, protocol: 'vot', benchmark: 'VOT' };
  const benchmark = beside.includes('full_occlusion.txt') ? 'LaSOT' : undefined;
  return { entries, notices, name, protocol: 'one-pass', benchmark };
}
