import { z } from 'zod';
import { validate } from '../../support/validate.js';
import { invalid, readJson } from '../files.js';
import type { AnnotatedBox, ScoredBox } from './matching.js';

/** COCO's own validation annotations are 20 MB, and a detector's results ten times that. */
const MAX_BYTES = 500 * 2 ** 20;

const id = z.union([z.int(), z.string()]);
const side = z.number().min(0);
const bbox = z
  .tuple([z.number(), z.number(), side, side])
  .transform(([x, y, width, height]) => ({ x, y, width, height }));

const annotationsSchema = z.object({
  images: z.array(z.object({ id, file_name: z.string().optional() })),
  categories: z.array(z.object({ id, name: z.string() })),
  annotations: z.array(
    z.object({
      image_id: id,
      category_id: id,
      bbox,
      area: side.optional(),
      iscrowd: z.literal([0, 1, false, true]).optional(),
    }),
  ),
});

const resultsSchema = z.array(
  z.object({
    image_id: id,
    category_id: id.optional(),
    kind: z.string().optional(),
    bbox,
    score: z.number(),
  }),
);

export interface CocoOptions {
  /**
   * The kinds to score, each with the names of its categories. Objects of all other categories are
   * then ignored. Each category is a kind of its own unless this is given.
   */
  kinds?: Record<string, string[]>;
}

const optionsSchema = z.strictObject({
  kinds: z.record(z.string(), z.array(z.string()).min(1)).optional(),
});

export interface CocoDataset {
  /** In the order of their ids. */
  images: { id: number | string; file?: string; objects: AnnotatedBox[] }[];
  /** By category id; undefined for a category that is ignored. */
  kindOf: Map<string, string | undefined>;
}

function kindsByName(names: string[], kinds: CocoOptions['kinds']): Map<string, string> {
  if (!kinds) return new Map(names.map((name) => [name, name]));
  const byName = new Map<string, string>();
  for (const [kind, members] of Object.entries(kinds)) {
    for (const name of members) {
      if (!names.includes(name)) {
        throw new RangeError(`There is no category ${name}; there are ${names.join(', ')}`);
      }
      if (byName.has(name)) throw new RangeError(`The category ${name} is in two kinds`);
      byName.set(name, kind);
    }
  }
  return byName;
}

/** Sorts a file's entries by image, and refuses one that names an unknown image or category. */
function byImage<T extends { image_id: number | string; category_id?: number | string }>(
  path: string,
  entries: T[],
  { images, kindOf }: { images: { id: number | string }[]; kindOf: CocoDataset['kindOf'] },
): T[][] {
  const lists = new Map(images.map(({ id }) => [String(id), [] as T[]]));
  if (lists.size < images.length) throw invalid(path, 'two images have the same id');
  for (const [i, entry] of entries.entries()) {
    const { image_id: image, category_id: category } = entry;
    const list = lists.get(String(image));
    if (!list) throw invalid(path, `entry ${i}: no annotated image has the id ${image}`);
    if (category !== undefined && !kindOf.has(String(category))) {
      const known = [...kindOf.keys()].join(', ');
      throw invalid(path, `entry ${i}: there is no category ${category}; the ids are ${known}`);
    }
    list.push(entry);
  }
  return [...lists.values()];
}

/** Reads a file of COCO annotations. The images need not be there. */
export async function readCoco(path: string, options: CocoOptions = {}): Promise<CocoDataset> {
  const { kinds } = validate('options', optionsSchema, options);
  const { images, categories, annotations } = await readJson(path, annotationsSchema, MAX_BYTES);
  const byName = kindsByName(
    categories.map(({ name }) => name),
    kinds,
  );
  const kindOf = new Map(categories.map(({ id, name }) => [String(id), byName.get(name)]));
  images.sort((a, b) => (a.id < b.id ? -1 : 1));
  const lists = byImage(path, annotations, { images, kindOf });
  return {
    kindOf,
    images: images.map(({ id, file_name: file }, i) => ({
      id,
      file,
      objects: lists[i].map(({ bbox: box, category_id: category, area, iscrowd }) => {
        return { box, kind: kindOf.get(String(category)), area, crowd: Boolean(iscrowd) };
      }),
    })),
  };
}

/** Reads COCO results, as a list for each of the data set's images. An entry may name its `kind`. */
export async function readCocoResults(path: string, dataset: CocoDataset): Promise<ScoredBox[][]> {
  const entries = await readJson(path, resultsSchema, MAX_BYTES);
  const unnamed = entries.findIndex(({ kind, category_id: id }) => (kind ?? id) === undefined);
  if (unnamed >= 0) throw invalid(path, `entry ${unnamed} has neither a category_id nor a kind`);
  const lists = byImage(path, entries, dataset).map((list) =>
    list.flatMap(({ bbox: box, score, category_id: id, kind = dataset.kindOf.get(String(id)) }) =>
      kind === undefined ? [] : { box, kind, score },
    ),
  );
  const scored = new Set([...dataset.kindOf.values()].filter(Boolean));
  if (entries.length > 0 && !lists.flat().some(({ kind }) => scored.has(kind))) {
    throw invalid(path, `has no detection of a kind that is scored: ${[...scored].join(', ')}`);
  }
  return lists;
}
