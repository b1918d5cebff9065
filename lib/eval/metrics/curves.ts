import { type Box, overlap } from '../../support/box.js';
import type { Convention } from '../rules.js';
import type { Annotation } from '../sequence.js';
import type { Run } from './run.js';

/** The thresholds: overlaps, pixels and shares of the target's sides. */
export const THRESHOLDS = {
  success: Array.from({ length: 21 }, (_, i) => i * 0.05),
  precision: Array.from({ length: 51 }, (_, i) => i),
  normalisedPrecision: Array.from({ length: 51 }, (_, i) => i * 0.01),
};

/** The share of frames that pass at each threshold. */
export type Curves = Record<keyof typeof THRESHOLDS, number[]>;

interface Errors {
  overlap: number;
  distance: number;
  normalised: number;
}

const MISS: Errors = { overlap: 0, distance: Infinity, normalised: Infinity };

function errorsOf(truth: Box, box: Box | null): Errors {
  if (!box) return MISS;
  const dx = box.x + (box.width - 1) / 2 - (truth.x + (truth.width - 1) / 2);
  const dy = box.y + (box.height - 1) / 2 - (truth.y + (truth.height - 1) / 2);
  return {
    overlap: overlap(box, truth),
    distance: Math.sqrt(dx * dx + dy * dy),
    normalised: Math.hypot(dx / Math.max(truth.width, 1), dy / Math.max(truth.height, 1)),
  };
}

/** Judges one frame, or drops it. */
type Judge = (sequence: Annotation, frame: number, box: Box | null) => Errors | undefined;

const JUDGES: Record<Convention, Judge> = {
  got10k(sequence, frame, box) {
    const truth = sequence.truth[frame];
    if (sequence.benchmark === 'MOT' && sequence.hidden?.[frame]) return undefined;
    return truth ? errorsOf(truth, box) : undefined;
  },
  pytracking(sequence, frame, box) {
    if (sequence.hidden?.[frame]) return MISS;
    const truth = sequence.truth[frame];
    if (truth && Math.min(truth.x, truth.y, truth.width, truth.height) > 0) {
      return errorsOf(truth, box);
    }
    return { overlap: 0, distance: sequence.benchmark === 'UAV123' ? 0 : Infinity, normalised: 0 };
  },
  pysot(sequence, frame, box) {
    if (sequence.hidden?.[frame]) return MISS;
    const truth = sequence.truth[frame];
    if (!truth) return { overlap: 0, distance: 0, normalised: 0 };
    const errors = errorsOf(truth, box);
    const centred = truth.x + (truth.width - 1) / 2 > 0 && truth.y + (truth.height - 1) / 2 > 0;
    return centred ? errors : { overlap: errors.overlap, distance: 0, normalised: 0 };
  },
};

export function curvesOf(sequence: Annotation, run: Run, convention: Convention): Curves {
  const { start = 0, steps } = run;
  const boxes = steps.map(({ box }) => box);
  if (convention !== 'pysot') boxes[0] = sequence.truth[start];
  if (convention === 'pytracking') {
    for (const [i, box] of boxes.entries()) {
      if (i > 0 && (box?.width === 0 || box?.height === 0)) boxes[i] = boxes[i - 1];
    }
  }
  const frames = boxes.flatMap((box, i) => JUDGES[convention](sequence, start + i, box) ?? []);
  const curve = (thresholds: number[], passes: (frame: Errors, threshold: number) => boolean) =>
    thresholds.map((t) => frames.filter((frame) => passes(frame, t)).length / frames.length);
  return {
    success: curve(THRESHOLDS.success, (frame, t) => frame.overlap > t),
    precision: curve(THRESHOLDS.precision, (frame, t) => frame.distance <= t),
    normalisedPrecision: curve(THRESHOLDS.normalisedPrecision, (frame, t) => frame.normalised <= t),
  };
}
