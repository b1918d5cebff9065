import { hasArea, regionOf } from '../region.js';
import type { Annotation } from '../sequence.js';
import { pixelOverlap } from './pixel-overlap.js';
import { checkTrials, framesPerSecond, type Run, type Step, type Trial } from './run.js';
import { mean, sum } from '../../support/numbers.js';

/** Frames, from each start on, that accuracy leaves out. */
const BURN_IN = 10;
/** The run lengths that VOT2018 averages over, both included. */
const [SHORTEST, LONGEST] = [100, 356];
const LENGTHS = Array.from({ length: LONGEST - SHORTEST + 1 }, (_, i) => SHORTEST + i);

export interface VotSequenceScore {
  name: string;
  frames: number;
  accuracy: number;
  /** The mean number in a run. */
  failures: number;
  /** How many frames accuracy counted. */
  counted: number;
  /** For each length from 100 to 356: its segments' weighted mean overlaps, and their weights, summed. */
  segments: { overlap: number[]; weight: number[] };
}

export interface VotMetrics {
  protocol: 'vot';
  accuracy: number;
  /** Failures in 100 frames. */
  robustness: number;
  /** Expected average overlap; NaN when no segment reaches 100 frames. */
  eao: number;
  failures: number;
  fps?: number;
  sequences: VotSequenceScore[];
}

/** A step's overlap with the truth in pixels; undefined on a frame with no target. */
export function votOverlap(sequence: Annotation, frame: number, step: Step, inset = 0) {
  const truth = sequence.truth[frame];
  if (!hasArea(truth)) return undefined;
  if (!step.box) return 0;
  const target = sequence.regions?.[frame] ?? regionOf(truth);
  return pixelOverlap(step.region ?? regionOf(step.box), target, sequence.frameSize, inset);
}

/** Each frame's mean overlap over the runs in which it counts. */
function accuracies({ sequence, runs }: Trial): number[] {
  const overlaps = sequence.truth.map((): number[] => []);
  for (const { steps } of runs) {
    let started = 0;
    for (const [frame, step] of steps.entries()) {
      if (step.event === 'start') started = frame;
      if (step.event || frame < started + BURN_IN) continue;
      const value = votOverlap(sequence, frame, step);
      if (value !== undefined) overlaps[frame].push(value);
    }
  }
  return overlaps.filter((values) => values.length > 0).map(mean);
}

/** For each start, the running mean overlap after it: entry `n` is for a length of `n + 2` frames. */
function segmentsOf(sequence: Annotation, { steps }: Run): number[][] {
  const starts = [...steps.keys()].filter((frame) => steps[frame].event === 'start');
  return starts.map((start, i) => {
    const end = starts.at(i + 1);
    const length = end === undefined ? Math.min(steps.length - start, LONGEST) : LONGEST;
    let total = 0;
    return Array.from({ length: length - 1 }, (_, n) => {
      const frame = start + n + 1;
      if (frame < (end ?? Infinity)) total += votOverlap(sequence, frame, steps[frame], 1) ?? 0;
      return total / (n + 1);
    });
  });
}

function scoreSequence(trial: Trial): VotSequenceScore {
  const { sequence, runs } = trial;
  if (runs.some(({ start, steps }) => start || !steps.some(({ event }) => event === 'start'))) {
    throw new RangeError(`A run of ${sequence.name} does not follow the reset protocol`);
  }
  const overlaps = accuracies(trial);
  const segments = runs.flatMap((run) => segmentsOf(sequence, run));
  const reaching = LENGTHS.map((length) => segments.flatMap((means) => means[length - 2] ?? []));
  return {
    name: sequence.name,
    frames: sequence.truth.length,
    accuracy: mean(overlaps),
    failures: mean(
      runs.map(({ steps }) => steps.filter(({ event }) => event === 'failure').length),
    ),
    counted: overlaps.length,
    segments: {
      overlap: reaching.map((means) => sum(means) / runs.length),
      weight: reaching.map((means) => means.length / runs.length),
    },
  };
}

export function accuracyOf(scores: readonly VotSequenceScore[]): number {
  const total = sum(scores.map(({ accuracy, counted }) => counted && accuracy * counted));
  return total / sum(scores.map(({ counted }) => counted));
}

export function robustnessOf(scores: readonly VotSequenceScore[]): number {
  return (
    (100 * sum(scores.map(({ failures }) => failures))) / sum(scores.map(({ frames }) => frames))
  );
}

/** The expected overlap at each run length that some segment reaches. */
export function expectedOverlaps(scores: readonly VotSequenceScore[]) {
  return LENGTHS.map((length, i) => {
    let [overlap, weight] = [0, 0];
    for (const { segments } of scores) {
      overlap += segments.overlap[i];
      weight += segments.weight[i];
    }
    return { length, overlap: overlap / weight };
  }).filter(({ overlap }) => !Number.isNaN(overlap));
}

export function eaoOf(scores: readonly VotSequenceScore[]): number {
  return mean(expectedOverlaps(scores).map(({ overlap }) => overlap));
}

/** Scores one tracker's runs under VOT's reset protocol, by pysot's rules. */
export function scoreVot(trials: readonly Trial[]): VotMetrics {
  checkTrials(trials);
  const sequences = trials.map(scoreSequence);
  return {
    protocol: 'vot',
    accuracy: accuracyOf(sequences),
    robustness: robustnessOf(sequences),
    eao: eaoOf(sequences),
    failures: sum(sequences.map(({ failures }) => failures)),
    fps: framesPerSecond(trials.flatMap(({ runs }) => runs)),
    sequences,
  };
}
