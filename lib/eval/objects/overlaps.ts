import { type Box, overlap } from '../../support/box.js';
import { bestPairs } from './assignment.js';

export interface TrackedBox {
  id: number | string;
  box: Box;
}

export interface TrueBox extends TrackedBox {
  /**
   * A `distractor` need not be found, and a result that matches it is dropped. An `unscored` box
   * need not be found either, but a result on it is a false one.
   */
  role?: 'distractor' | 'unscored';
}

/** One frame's annotations, and what a tracker reported on it. */
export interface ObjectFrame {
  truth: TrueBox[];
  objects: TrackedBox[];
}

/** A clip's scored boxes. Identities are numbered from 0 on each side. */
export interface Overlaps {
  /** For each identity, the frames that it is on. */
  trueLengths: number[];
  foundLengths: number[];
  /** `ious` has a row for each of `truth` and a column for each of `found`. */
  frames: { truth: number[]; found: number[]; ious: number[][] }[];
}

/** The overlap from which a box matches, in all figures but HOTA. */
const MATCH = 0.5;

export const reaches = (iou: number, threshold = MATCH) => iou >= threshold - Number.EPSILON;

/** A zero for each pair of a true and a reported identity. */
export function pairTable({ trueLengths, foundLengths }: Overlaps): number[][] {
  return trueLengths.map(() => foundLengths.map(() => 0));
}

function iousOf(truth: TrackedBox[], objects: TrackedBox[]): number[][] {
  return truth.map((a) => objects.map((b) => overlap(a.box, b.box)));
}

function withoutDistractors({ truth, objects }: ObjectFrame): ObjectFrame {
  const weights = iousOf(truth, objects).map((row) => row.map((iou) => (reaches(iou) ? iou : 0)));
  const dropped = bestPairs(weights).flatMap(([i, j]) => (truth[i].role === 'distractor' ? j : []));
  return {
    truth: truth.filter(({ role }) => !role),
    objects: objects.filter((_, j) => !dropped.includes(j)),
  };
}

/** Numbers identities as they appear, and counts their frames. */
function numbering() {
  const [numbers, lengths] = [new Map<TrackedBox['id'], number>(), [] as number[]];
  const take = (boxes: TrackedBox[], frame: number) => {
    const ids = boxes.map(({ id }) => id);
    return ids.map((id, i) => {
      if (ids.indexOf(id) !== i) throw new RangeError(`Identity ${id} is on frame ${frame} twice`);
      const number = numbers.get(id) ?? lengths.push(0) - 1;
      numbers.set(id, number);
      lengths[number]++;
      return number;
    });
  };
  return { lengths, take };
}

export function overlapsOf(frames: readonly ObjectFrame[]): Overlaps {
  const [trueIds, foundIds] = [numbering(), numbering()];
  return {
    trueLengths: trueIds.lengths,
    foundLengths: foundIds.lengths,
    frames: frames.map(withoutDistractors).map(({ truth, objects }, frame) => ({
      truth: trueIds.take(truth, frame),
      found: foundIds.take(objects, frame),
      ious: iousOf(truth, objects),
    })),
  };
}
