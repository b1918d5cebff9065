import type { Mark } from '../../video/index.js';

/** A target or a watched object, in one frame. Ids count from 0. */
export type NumberedMark = Mark & { id: number };

/** One frame's objects, which may be none. */
export interface FrameObjects<S extends NumberedMark = NumberedMark> {
  frame: number;
  /** Null for images without a frame rate. */
  time: number | null;
  width: number;
  height: number;
  objects: readonly S[];
}

/** Turns frames into the text of a file. Each call gives the next piece. */
export interface Writer<S extends NumberedMark = NumberedMark> {
  add(frame: FrameObjects<S>): string;
  /** The last pieces. Called however the run ends, if there was a frame. */
  end?(): Iterable<string>;
}

/** Boxes and confidences in tables: finer than any tracker, and never with an exponent. */
export function rounded(value: number): number {
  return Number(value.toFixed(3));
}
