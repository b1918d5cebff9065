import { existsSync } from 'node:fs';
import { listImages } from '../../video/index.js';
import { invalid } from '../files.js';
import { boxOf, hasArea, readRegions } from '../region.js';
import type { Protocol } from '../rules.js';
import type { Sequence } from '../sequence.js';

/** A sequence that has been found but not yet read. */
export interface Entry {
  name: string;
  clip?: string;
  read(): Promise<Sequence>;
}

/** What a folder turned out to hold. */
export interface DatasetLayout {
  entries: Entry[];
  protocol: Protocol;
  benchmark?: Sequence['benchmark'];
  /** Where the folder holds several annotation sets, the one that was taken. */
  name?: string;
  /** What was found but is not among the entries, each with the reason. */
  notices?: string[];
}

/** What the user says of the footage, where its files do not. */
export type FootageOptions = Pick<Sequence, 'frameRate' | 'displayedPixels'>;

export async function readAnnotation(name: string, path: string) {
  const regions = await readRegions(path);
  const truth = regions.map(boxOf).map((box) => (hasArea(box) ? box : null));
  if (!truth.some(hasArea)) throw invalid(path, 'holds no box');
  return { name, path, truth, ...(regions.some(({ length }) => length === 8) && { regions }) };
}

export async function imagesIn(folder: string): Promise<string[]> {
  return existsSync(folder) ? listImages(folder) : [];
}

/** The `count` frames of a longer video from frame `first` on, counted from 1. */
export function frameRange(folder: string, images: string[], first: number, count: number) {
  const last = first + count - 1;
  if (images.length >= last) return images.slice(first - 1, last);
  throw invalid(
    folder,
    `has ${images.length} images, but frames ${first} to ${last} are annotated`,
  );
}
