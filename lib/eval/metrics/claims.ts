import { clamp } from '../../support/box.js';
import { type Annotation, isOnTarget, visibleBox } from '../sequence.js';
import { type Run, type Status, STATUSES, type Trial } from './run.js';
import { mean, sum } from '../../support/numbers.js';

const BINS = 10;
/** A bin with fewer frames is too noisy to judge. */
export const FULL_BIN = 100;
/** Seconds. A longer claim off the target is a switch. */
const SWITCH_AFTER = 1;

/** How far a tracker's word can be trusted. Frames are pooled, and start frames left out. */
export interface Claims {
  /** Of the frames called `tracking`, the share with no target or no overlap with it. */
  offTarget: number;
  /** Of the frames with a visible target, the share called `tracking` that overlap it. */
  held: number;
  /**
   * How many sequences were called `tracking` off the target for over a second on end, averaged
   * over runs. It needs the frame rate.
   */
  switched?: number;
  /** The largest gap between `confidence` and `onTarget` in a bin of at least 100 frames. */
  calibrationGap?: number;
  /** `onTarget` is the share of the frames whose box is on the target. */
  statuses: { status: Status; frames: number; onTarget: number }[];
  /** The bins that hold frames; `confidence` is the mean in each. */
  calibration: { from: number; to: number; frames: number; confidence: number; onTarget: number }[];
}

/** 1 if a run switched and 0 if not; NaN without a frame rate. */
function switchOf(sequence: Annotation, run: Run): number {
  const { start = 0, steps, frameRate = sequence.frameRate } = run;
  if (!frameRate) return NaN;
  let wrong = 0;
  for (const [i, { box, status }] of steps.entries()) {
    wrong = status === 'tracking' && !isOnTarget(sequence, start + i, box) ? wrong + 1 : 0;
    if (wrong > SWITCH_AFTER * frameRate) return 1;
  }
  return 0;
}

/** Undefined unless every run has statuses. */
export function claimsOf(trials: readonly Trial[]): Claims | undefined {
  const isSilent = ({ steps }: Run) => steps.length > 1 && steps.every(({ status }) => !status);
  if (trials.some(({ runs }) => runs.some(isSilent))) return undefined;
  const frames = trials.flatMap(({ sequence, runs }) =>
    runs.flatMap(({ start = 0, steps }) =>
      steps.flatMap(({ box, status, confidence = NaN }, i) => {
        if (i === 0 || !status) return [];
        const truth = visibleBox(sequence, start + i);
        const onTarget = isOnTarget(sequence, start + i, box);
        const bin = clamp(Math.floor(confidence * BINS), 0, BINS - 1);
        return { status, confidence, bin, visible: Boolean(truth), onTarget };
      }),
    ),
  );
  if (frames.length === 0) return undefined;

  const tally = (group: typeof frames) => ({
    frames: group.length,
    onTarget: mean(group.map(({ onTarget }) => Number(onTarget))),
  });
  const claimed = frames.filter(({ status }) => status === 'tracking');
  const right = claimed.filter(({ onTarget }) => onTarget);
  const isVisible = ({ visible }: { visible: boolean }) => visible;
  const switched = sum(
    trials.map(({ sequence, runs }) => mean(runs.map((run) => switchOf(sequence, run)))),
  );
  const calibration = Array.from({ length: BINS }, (_, bin) => {
    const group = frames.filter((frame) => frame.bin === bin);
    const confidence = mean(group.map((frame) => frame.confidence));
    return { from: bin / BINS, to: (bin + 1) / BINS, confidence, ...tally(group) };
  }).filter((bin) => bin.frames > 0);
  const gaps = calibration
    .filter((bin) => bin.frames >= FULL_BIN)
    .map(({ confidence, onTarget }) => Math.abs(confidence - onTarget));
  return {
    offTarget: (claimed.length - right.length) / claimed.length,
    held: right.filter(isVisible).length / frames.filter(isVisible).length,
    switched: Number.isNaN(switched) ? undefined : switched,
    calibrationGap: gaps.length > 0 ? Math.max(...gaps) : undefined,
    statuses: STATUSES.map((status) => ({
      status,
      ...tally(frames.filter((frame) => frame.status === status)),
    })),
    calibration,
  };
}
