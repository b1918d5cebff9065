import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { z } from 'zod';
import { invalid, namesIn, readJson, readText } from '../files.js';
import { frameRange, imagesIn, type DatasetLayout, readAnnotation } from './layout.js';

const VARIANTS = ['UAV123', 'UAV123_10fps', 'UAV20L'];

/** The frames, at 30 a second, on which the second and later parts of each video start. */
// prettier-ignore
const LATER_STARTS: Record<string, number[] | undefined> = {
  bird1: [775, 1573], car1: [751, 1627], car6: [487, 1807, 2953, 3925], car8: [1357], car16: [415],
  group1: [1333, 2515, 3925], group2: [907, 1771], group3: [1567, 2827, 4369], person2: [1189],
  person4: [1501], person5: [877], person7: [1249], person8: [1075], person12: [601],
  person14: [847, 1813], person17: [1501], person19: [1243, 2791], truck4: [577],
  uav1: [1555, 2473],
};

interface Place {
  folder: string;
  start: number;
}

/** Where a sequence such as `bird1_2` lies in the published videos. */
export function publishedPlace(name: string, tenPerSecond: boolean): Place {
  const [, folder = name, part = '1'] = /^(.+)_(\d)$/.exec(name) ?? [];
  const start = LATER_STARTS[folder]?.[Number(part) - 2] ?? 1;
  return { folder, start: tenPerSecond ? (start - 1) / 3 + 1 : start };
}

const tableSchema = z.record(z.string(), z.object({ folder: z.string(), start: z.int().min(1) }));

/** The copy's own table of frame ranges, which overrules the published one. */
async function ownPlaces(root: string, annotations: string): Promise<Map<string, Place>> {
  const [table, script] = [join(annotations, 'sequences.json'), join(root, 'configSeqs.m')];
  if (existsSync(table)) return new Map(Object.entries(await readJson(table, tableSchema)));
  const text = existsSync(script) ? (await readText(script)).replace(/\s/g, '') : '';
  const rows = text.matchAll(/'name','(\w+)','path','[^']*?(\w+)[\\/]*','startFrame',(\d+)/g);
  return new Map([...rows].map(([, name, folder, start]) => [name, { folder, start: +start }]));
}

/** The annotation folder that a path stands for. */
async function annotationFolder(path: string, subset: string | undefined): Promise<string> {
  const anno = existsSync(join(path, 'anno')) ? join(path, 'anno') : path;
  const names = await namesIn(anno);
  const variant = (subset ? [subset] : VARIANTS).find((name) => names.includes(name));
  return variant ? join(anno, variant) : anno;
}

/** Annotations named after their sequences, in one folder: UAV123's layout, and the toolkits' copies. */
export async function findAnnotationFolder(
  path: string,
  subset?: string,
): Promise<DatasetLayout | undefined> {
  const annotations = await annotationFolder(path, subset);
  const anno = [annotations, dirname(annotations)].find((folder) =>
    /^annos?$/.test(basename(folder)),
  );
  const files = (await namesIn(annotations)).filter((name) => name.endsWith('.txt'));
  if (!anno || files.length === 0) return undefined;

  const root = dirname(anno);
  const variant = anno === annotations ? undefined : basename(annotations);
  const name = variant ?? basename(root);
  const tenPerSecond = /10fps/i.test(name);
  const places = await ownPlaces(root, annotations);
  const videos = [tenPerSecond ? 'UAV123_10fps' : 'UAV123', name, '']
    .map((folder) => join(root, 'data_seq', folder))
    .find(existsSync);

  const entries = files.map((file) => {
    const name = basename(file, '.txt');
    const read = async () => {
      const annotation = await readAnnotation(name, join(annotations, file));
      const footage = async () => {
        if (!videos) throw invalid(root, 'has annotations, but no data_seq folder of frames');
        const { folder, start } = places.get(name) ?? publishedPlace(name, tenPerSecond);
        const video = join(videos, folder);
        return frameRange(video, await imagesIn(video), start, annotation.truth.length);
      };
      return { ...annotation, footage, ...(tenPerSecond && { frameRate: 10 }) };
    };
    return { name, read };
  });
  const benchmark = /^UAV(123|20L)/i.test(name) || places.size > 0 ? 'UAV123' : undefined;
  return { entries, protocol: 'one-pass', benchmark, name };
}
