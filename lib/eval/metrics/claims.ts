import { clamp, overlap } from '../../support/box.js';
import { visibleBox } from '../sequence.js';
import { type Run, type Status, STATUSES, type Trial } from './run.js';
import { mean } from '../../support/numbers.js';

const BINS = 10;

/** How far a tracker's word can be trusted. Frames are pooled, and start frames left out. */
export interface Claims {
  /** Of the frames called `tracking`, the share with no target or no overlap with it. */
  offTarget: number;
  /** Of the frames with a visible target, the share called `tracking` that overlap it. */
  held: number;
  /** `onTarget` is the share of the frames whose box overlaps a visible target. */
  statuses: { status: Status; frames: number; onTarget: number }[];
  /** The bins that hold frames; `confidence` is the mean in each. */
  calibration: { from: number; to: number; frames: number; confidence: number; onTarget: number }[];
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
        const onTarget = Boolean(truth && box && overlap(box, truth) > 0);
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
  const right = claimed.filter(({ onTarget }) => onTarget).length;
  return {
    offTarget: (claimed.length - right) / claimed.length,
    held: right / frames.filter(({ visible }) => visible).length,
    statuses: STATUSES.map((status) => ({
      status,
      ...tally(frames.filter((frame) => frame.status === status)),
    })),
    calibration: Array.from({ length: BINS }, (_, bin) => {
      const group = frames.filter((frame) => frame.bin === bin);
      const confidence = mean(group.map((frame) => frame.confidence));
      return { from: bin / BINS, to: (bin + 1) / BINS, confidence, ...tally(group) };
    }).filter((bin) => bin.frames > 0),
  };
}
