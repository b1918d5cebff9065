import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { namesIn } from '../files.js';
import type { Protocol } from '../rules.js';

/** Which of a sequence's runs: its seed's number and its start's, both from 0. */
export interface RunId {
  seed: number;
  start: number;
}

export interface Repeats {
  seeds: number;
  starts: number;
}

export const repeatSchemas = { seeds: z.int().min(1).max(999), starts: z.int().min(1).max(64) };

export function runIds(protocol: Protocol, { seeds, starts }: Repeats): RunId[] {
  if (starts > 1 && protocol !== 'one-pass') {
    throw new RangeError(`Later starts belong to the one-pass protocol, not to ${protocol}`);
  }
  return Array.from({ length: seeds * starts }, (_, i) => ({
    seed: Math.floor(i / starts),
    start: i % starts,
  }));
}

export interface RunPaths {
  boxes: string;
  /** The toolkits keep one file of times for all of a sequence's numbered runs: the first's. */
  times?: string;
  /** Kestrel's own: each frame's status and confidence. */
  states: string;
}

/** Where a run's files are, in the layouts of the got10k toolkit and of VOT. */
export function pathsOf(folder: string, protocol: Protocol, name: string, id: RunId): RunPaths {
  if (protocol === 'one-pass') {
    const base = join(folder, id.seed || id.start ? `seed${id.seed + 1}-start${id.start + 1}` : '');
    return {
      boxes: join(base, `${name}.txt`),
      times: join(base, 'times', `${name}_time.txt`),
      states: join(base, 'states', `${name}.json`),
    };
  }
  const base = join(folder, protocol === 'vot' ? 'baseline' : '', name);
  const run = `${name}_${String(id.seed + 1).padStart(3, '0')}`;
  return {
    boxes: join(base, `${run}.txt`),
    times: id.seed === 0 ? join(base, `${name}_time.txt`) : undefined,
    states: join(base, `${run}.json`),
  };
}

/** How many seeds and starts a folder holds of a sequence. */
export async function repeatsIn(
  folder: string,
  protocol: Protocol,
  name: string,
): Promise<Repeats> {
  if (protocol !== 'one-pass') {
    let seeds = 1;
    while (existsSync(pathsOf(folder, protocol, name, { seed: seeds, start: 0 }).boxes)) seeds++;
    return { seeds, starts: 1 };
  }
  const repeats = { seeds: 1, starts: 1 };
  for (const entry of await namesIn(folder)) {
    const [, seed, start] = /^seed(\d{1,3})-start(\d{1,3})$/.exec(entry) ?? [];
    if (!seed || !existsSync(join(folder, entry, `${name}.txt`))) continue;
    repeats.seeds = Math.max(repeats.seeds, Number(seed));
    repeats.starts = Math.max(repeats.starts, Number(start));
  }
  return repeats;
}
