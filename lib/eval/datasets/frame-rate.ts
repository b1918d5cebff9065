import { dirname, join } from 'node:path';
import { readIniNumber } from '../files.js';
import type { Sequence } from '../sequence.js';

/** The files beside an annotation that may state a rate, and its key in each. */
const STATED = { 'seqinfo.ini': 'frameRate', 'meta_info.ini': 'anno_fps', sequence: 'fps' };

const PUBLISHED: Partial<Record<NonNullable<Sequence['benchmark']>, number>> = {
  UAV123: 30,
  DTB70: 30,
  OTB: 30,
  LaSOT: 30,
  VOT: 30,
  'GOT-10k': 10,
};

/** The rate of a sequence's images: what its own files state, or else its benchmark's. */
export async function frameRateOf({ path, benchmark }: Sequence): Promise<number | undefined> {
  for (const [file, key] of Object.entries(STATED)) {
    const rate = await readIniNumber(join(dirname(path), file), key);
    if (rate) return rate;
  }
  return benchmark && PUBLISHED[benchmark];
}
