import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { z } from 'zod';
import { writeAtomically } from '../../support/files.js';
import { invalid, readJson } from '../files.js';
import { type Run, STATUSES, type Step, type TimedRun } from '../metrics/run.js';
import { boxOf, regionFault, regionOf } from '../region.js';
import { checkCount, readRows } from '../rows.js';
import type { Protocol } from '../rules.js';
import type { RunPaths } from './paths.js';

/** VOT's events, in the order of their codes. */
const EVENTS = ['skipped', 'start', 'failure'] as const;
const DECIMALS = 3;

const statesSchema = z.object({
  input: z.string(),
  frameRate: z.number().positive().optional(),
  status: z.array(z.enum(STATUSES).nullable()),
  confidence: z.array(z.number().nullable()),
});

/** The boxes go last: a run is done when they are there. `input` is a fingerprint of the sequence. */
export async function writeRun(paths: RunPaths, run: TimedRun, input: string): Promise<void> {
  const lines = (rows: (string | number)[]) => `${rows.join('\n')}\n`;
  const status = run.steps.map((step) => step.status ?? null);
  const confidence = run.steps.map((step) => step.confidence ?? null);
  await rm(paths.boxes, { force: true });
  await writeAtomically(
    paths.states,
    `${JSON.stringify({ input, frameRate: run.frameRate, status, confidence })}\n`,
  );
  if (paths.times) await writeAtomically(paths.times, lines(run.seconds.map((s) => s.toFixed(6))));
  const rows = run.steps.map(({ box, event }) => {
    if (event) return EVENTS.indexOf(event);
    return (box ? regionOf(box) : [NaN, NaN, NaN, NaN]).map((v) => v.toFixed(DECIMALS)).join();
  });
  await writeAtomically(paths.boxes, lines(rows));
}

/** The fingerprint of what a finished run was made from. Other trackers' runs have none. */
export async function inputOf(paths: RunPaths): Promise<string | undefined> {
  if (!existsSync(paths.boxes) || !existsSync(paths.states)) return undefined;
  return (await readJson(paths.states, statesSchema)).input;
}

async function readSteps(path: string, protocol: Protocol): Promise<Step[]> {
  const eventOf = (row: number[]) => (row.length === 1 ? EVENTS[row[0]] : undefined);
  const rows = await readRows(path, (row) => {
    if (!eventOf(row)) return regionFault(row);
    return protocol === 'vot' ? undefined : 'a code of the reset protocol, in a one-pass result';
  });
  const steps = rows.map((row): Step => {
    const event = eventOf(row);
    if (event) return { box: null, event };
    return row.length === 8 ? { box: boxOf(row), region: row } : { box: boxOf(row) };
  });
  if (protocol === 'vot' && !steps.some(({ event }) => event === 'start')) {
    throw invalid(path, 'has no start (a row of 1), so it is not a result of the reset protocol');
  }
  return steps;
}

/** Reads a run that covers `frames` frames, with its states and times where it has them. */
export async function readRun(paths: RunPaths, protocol: Protocol, frames: number): Promise<Run> {
  const steps = await readSteps(paths.boxes, protocol);
  checkCount(paths.boxes, steps.length, frames);
  const states = existsSync(paths.states) ? await readJson(paths.states, statesSchema) : undefined;
  const frameRate = states?.frameRate;
  if (states) {
    const { status, confidence } = states;
    checkCount(paths.states, status.length, frames);
    for (const [i, step] of steps.entries()) {
      step.status = status[i] ?? undefined;
      step.confidence = confidence[i] ?? undefined;
    }
  }
  // pytracking keeps its times beside the boxes.
  const beside = paths.boxes.replace(/\.txt$/, '_time.txt');
  const times = [paths.times, beside].find((path) => path && existsSync(path));
  if (!times) return { steps, frameRate };
  const seconds = (await readRows(times)).map(([first]) => first);
  checkCount(times, seconds.length, frames);
  return { steps, seconds, frameRate };
}
