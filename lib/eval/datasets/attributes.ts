import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { invalid } from '../files.js';
import { readRows } from '../rows.js';
import type { Sequence } from '../sequence.js';

// prettier-ignore
const NAMES: Partial<Record<NonNullable<Sequence['benchmark']>, string[]>> = {
  UAV123: [
    'scale variation', 'aspect ratio change', 'low resolution', 'fast motion', 'full occlusion',
    'partial occlusion', 'out of view', 'background clutter', 'illumination variation',
    'viewpoint change', 'camera motion', 'similar object',
  ],
  DTB70: [
    'scale variation', 'aspect ratio change', 'occlusion', 'deformation', 'fast camera motion',
    'in-plane rotation', 'out-of-plane rotation', 'out of view', 'background clutter',
    'similar object', 'motion blur',
  ],
  OTB: [
    'illumination variation', 'out-of-plane rotation', 'scale variation', 'occlusion', 'deformation',
    'motion blur', 'fast motion', 'in-plane rotation', 'out of view', 'background clutter',
    'low resolution',
  ],
  LaSOT: [
    'illumination variation', 'partial occlusion', 'deformation', 'motion blur', 'camera motion',
    'rotation', 'background clutter', 'viewpoint change', 'scale variation', 'full occlusion',
    'fast motion', 'out of view', 'low resolution', 'aspect ratio change',
  ],
};

/** A sequence's attributes, from a row of flags in an `att` folder, as the benchmarks publish them. */
export async function readAttributes(
  root: string,
  sequence: Sequence,
): Promise<string[] | undefined> {
  const path = [dirname(sequence.path), root, join(root, 'anno'), join(root, 'annos')]
    .map((folder) => join(folder, 'att', `${sequence.name}.txt`))
    .find(existsSync);
  if (!path) return undefined;
  const flags = (await readRows(path)).flat();
  if (flags.some((flag) => flag !== 0 && flag !== 1)) throw invalid(path, 'flags must be 0 or 1');
  const names = sequence.benchmark && NAMES[sequence.benchmark];
  if (names && names.length !== flags.length) {
    throw invalid(path, `has ${flags.length} flags, but ${sequence.benchmark} has ${names.length}`);
  }
  return flags.flatMap((flag, i) => (flag ? (names?.[i] ?? `attribute ${i + 1}`) : []));
}
