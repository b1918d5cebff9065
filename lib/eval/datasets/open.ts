import { existsSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import pLimit from 'p-limit';
import { z } from 'zod';
import { validate } from '../../support/validate.js';
import { invalid } from '../files.js';
import { type Convention, CONVENTIONS, type Protocol, PROTOCOLS } from '../rules.js';
import type { Sequence } from '../sequence.js';
import { readAttributes } from './attributes.js';
import { findSequenceFolders } from './folders.js';
import { frameRateOf } from './frame-rate.js';
import type { DatasetLayout } from './layout.js';
import { findMotTargets } from './mot.js';
import { select, type Selection } from './select.js';
import { findAnnotationFolder } from './uav123.js';

/** Annotated sequences, and the rules by which to run and score them. */
export interface Dataset {
  name: string;
  protocol: Protocol;
  convention: Convention;
  sequences: Sequence[];
  /** Clips that were found but left out, each with the reason. */
  notices?: string[];
}

export interface DatasetOptions extends Selection {
  /** One of several parts of a data set, such as `UAV20L` or GOT-10k's `test`. */
  subset?: string;
  /** The data set's own unless given. */
  protocol?: Protocol;
  /** `got10k` unless given. */
  convention?: Convention;
  /** Frames a second of sequences that are images. The data set's own unless given. */
  frameRate?: number;
  /** For videos whose pixels are not square: the boxes refer to the picture as a player shows it. */
  displayedPixels?: boolean;
}

const optionsSchema = z.strictObject({
  only: z.array(z.string()).optional(),
  except: z.array(z.string()).optional(),
  shard: z
    .strictObject({ index: z.int().min(1), count: z.int().min(1) })
    .refine(({ index, count }) => index <= count, 'expected an index up to the count')
    .optional(),
  subset: z.string().min(1).optional(),
  protocol: z.enum(PROTOCOLS).optional(),
  convention: z.enum(CONVENTIONS).default('got10k'),
  frameRate: z.number().positive().optional(),
  displayedPixels: z.boolean().optional(),
});

/** Some benchmarks share a layout, so they are told apart by a sequence that only one has. */
const TELLTALES = {
  DTB70: 'Animal1',
  OTB: 'Tiger1',
  UAV123: 'bird1_1',
  LaSOT: 'airplane-1',
} as const;

function benchmarkOf({ benchmark, entries }: DatasetLayout): Sequence['benchmark'] {
  const has = (name: string) => entries.some((entry) => entry.name === name);
  const candidates = Object.keys(TELLTALES) as (keyof typeof TELLTALES)[];
  return benchmark ?? candidates.find((candidate) => has(TELLTALES[candidate]));
}

/** pytracking starts OTB's Tiger1 on its sixth frame. */
function withoutFirstFive(sequence: Sequence): Sequence {
  const footage = async () => {
    const images = await sequence.footage();
    if (Array.isArray(images)) return images.slice(5);
    throw invalid(images, 'the pytracking convention needs Tiger1 as images');
  };
  return { ...sequence, truth: sequence.truth.slice(5), footage };
}

/** Recognises a data set by its layout and reads its annotations. The frames need not be there. */
export async function openDataset(path: string, options: DatasetOptions = {}): Promise<Dataset> {
  const root = resolve(validate('path', z.string(), path));
  const { subset, protocol, convention, frameRate, displayedPixels, ...selection } = validate(
    'options',
    optionsSchema,
    options,
  );
  if (!existsSync(root)) throw invalid(path, 'no such folder');
  const layout =
    (await findAnnotationFolder(root, subset)) ??
    (await findSequenceFolders(root, subset)) ??
    (await findMotTargets(root, subset, { frameRate, displayedPixels }));
  if (subset && !layout?.name?.endsWith(basename(subset))) {
    throw invalid(path, `has no subset ${subset}`);
  }
  if (!layout?.entries.length) {
    throw invalid(
      path,
      'not a data set: found no SEQUENCE/groundtruth.txt, no CLIP/gt/gt.txt and no anno/SEQUENCE.txt',
    );
  }
  const names = layout.entries.map(({ name }) => name);
  const repeated = names.find((name, i) => names.indexOf(name) !== i);
  if (repeated) throw invalid(path, `holds two sequences named ${repeated}`);

  const benchmark = benchmarkOf(layout);
  const sequences = await pLimit(8).map(select(layout.entries, selection), async (entry) => {
    const sequence: Sequence = { ...(await entry.read()), benchmark, displayedPixels };
    sequence.attributes = await readAttributes(root, sequence);
    sequence.frameRate = frameRate ?? sequence.frameRate ?? (await frameRateOf(sequence));
    const late = convention === 'pytracking' && sequence.name === TELLTALES.OTB;
    return late ? withoutFirstFive(sequence) : sequence;
  });
  const name = layout.name ?? basename(root);
  return {
    name,
    protocol: protocol ?? layout.protocol,
    convention,
    sequences,
    notices: layout.notices,
  };
}
