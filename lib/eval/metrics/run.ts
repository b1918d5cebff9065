import type { Box } from '../../support/box.js';
import type { Region } from '../region.js';
import type { Annotation } from '../sequence.js';
import { sum } from '../../support/numbers.js';

export const STATUSES = ['tracking', 'uncertain', 'lost'] as const;
export type Status = (typeof STATUSES)[number];

/** What a tracker said of one frame. The result of `tracker.update` is one. */
export interface Step {
  box: Box | null;
  status?: Status;
  confidence?: number;
  /** The four corners, from a tracker that gives rotated rectangles. */
  region?: Region;
  /** In the reset protocol, what happened on a frame that has no box. */
  event?: 'start' | 'failure' | 'skipped';
}

/** One run of a tracker over one sequence. */
export interface Run {
  /** The frame on which it started; 0 unless given. */
  start?: number;
  /** One for each frame from the start to the sequence's end, the start included. */
  steps: Step[];
  /** The time that each step took. */
  seconds?: number[];
  /** Frames a second of the footage; the sequence's unless given. */
  frameRate?: number;
}

export type TimedRun = Run & { start: number; seconds: number[] };

/** A sequence with all of one tracker's runs over it. */
export interface Trial {
  sequence: Annotation;
  runs: Run[];
}

export function checkTrials(trials: readonly Trial[]): void {
  if (trials.length === 0) throw new RangeError('There are no sequences to score');
  for (const { sequence, runs } of trials) {
    if (runs.length === 0) throw new RangeError(`${sequence.name} has no runs`);
    for (const { start = 0, steps } of runs) {
      const frames = sequence.truth.length - start;
      if (steps.length === frames) continue;
      throw new RangeError(`A run of ${sequence.name} has ${steps.length} steps, not ${frames}`);
    }
  }
}

/** Updates a second, over all the runs that were timed. Starts are left out. */
export function framesPerSecond(runs: readonly Run[]): number | undefined {
  const times = runs.flatMap(({ steps, seconds = [] }) =>
    seconds.filter((time, i) => i > 0 && time > 0 && steps[i].event !== 'start'),
  );
  return times.length > 0 ? times.length / sum(times) : undefined;
}
