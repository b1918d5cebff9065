import { type Box, type Extent, overlap, sizeOf } from '../support/box.js';
import { quantile } from '../support/numbers.js';
import { hasArea, type Region } from './region.js';

/** All that the metrics need to know of a sequence. */
export interface Annotation {
  name: string;
  /** A box for each frame; null where the annotation is NaN or has no area. */
  truth: (Box | null)[];
  /** The rows as published, kept when they are rotated rectangles. */
  regions?: Region[];
  /** Frames that have a box but are flagged as covered, out of view or not to be scored. */
  hidden?: boolean[];
  /** In a crowd, the share of the target's box that can be seen on each frame, where it is known. */
  visibility?: (number | undefined)[];
  /** In a crowd, the other pedestrians' boxes on each frame. */
  others?: Box[][];
  /** In a crowd, the clip that this target shares with others. */
  clip?: string;
  /** Frames a second, where the data set says. A video's own timestamps come first. */
  frameRate?: number;
  attributes?: string[];
  frameSize?: Extent;
  /** The benchmark, for the few rules that depend on it. */
  benchmark?: 'UAV123' | 'DTB70' | 'OTB' | 'LaSOT' | 'GOT-10k' | 'VOT' | 'MOT';
}

/** A video's path, or the path of every frame. */
export type Footage = string | string[];

export interface Sequence extends Annotation {
  /** The annotation file. */
  path: string;
  /** The frame of the footage, counted from 0, that `truth` begins on. 0 unless given. */
  firstFrame?: number;
  /** The boxes refer to a video as a player stretches it, and not to its stored pixels. */
  displayedPixels?: boolean;
  /** Only the first box is published, so the sequence can be run but not scored. */
  withheld?: boolean;
  /** Finds the frames, which scoring does not need. Rejects when they are not there. */
  footage(): Promise<Footage>;
}

/** The target's box on a frame where it can be seen. */
export function visibleBox({ truth, hidden }: Annotation, frame: number): Box | undefined {
  const box = truth[frame];
  return hasArea(box) && !hidden?.[frame] ? box : undefined;
}

/**
 * Whether a box overlaps the visible target. In a crowd it may also be on a hidden target, unless
 * it overlaps someone else more.
 */
export function isOnTarget(sequence: Annotation, frame: number, box: Box | null): boolean {
  const truth = sequence.truth[frame];
  const own = truth && box ? overlap(box, truth) : 0;
  if (!box || own === 0) return false;
  if (!sequence.hidden?.[frame]) return true;
  return sequence.others?.[frame].every((other) => overlap(box, other) <= own) ?? false;
}

/** The median, over the frames that show the target, of the square root of its area. */
export function targetSize(sequence: Annotation): number {
  const boxes = sequence.truth.flatMap((_, frame) => visibleBox(sequence, frame) ?? []);
  return quantile(boxes.map(sizeOf), 0.5);
}

/**
 * The frame on which a sequence's start number `start` falls: 0, then 1/2, 1/4, 3/4, 1/8… of the
 * way through, moved to where the target shows. Asking for more starts never moves the earlier ones.
 */
export function startFrame(sequence: Annotation, start: number): number {
  if (start === 0) return 0;
  let share = 0;
  for (let bits = start, step = 0.5; bits > 0; bits >>= 1, step /= 2) share += (bits & 1) * step;
  const wanted = Math.floor(share * sequence.truth.length);
  const visible = [...sequence.truth.keys()].filter((frame) => visibleBox(sequence, frame));
  return visible.find((frame) => frame >= wanted) ?? visible.at(-1) ?? 0;
}
