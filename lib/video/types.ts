import type { ColourMatrix, ColourRange } from '../runtime/types.js';

/** How the pixels of a decoded picture lie in memory. Rows are not padded. */
export interface Layout {
  width: number;
  height: number;
  format: 'i420' | 'rgb' | 'rgba' | 'gray16';
  matrix?: ColourMatrix;
  range?: ColourRange;
}

/** What `readVideo` needs of an engine's frame. */
export interface FrameBuffer {
  readonly data: Uint8Array;
  time?: number;
  /** Set by `readVideo`: the frame's number in a recording, or the count of live frames given. */
  index?: number;
  /** Without it a frame is reused as it is, and a reference that is kept sees later pictures. */
  transfer?(): FrameBuffer;
  readonly busy?: boolean;
  close(): void;
}

/** What `readVideo` needs of an engine. */
export interface FrameMaker<F extends FrameBuffer> {
  createFrame(layout: Layout): F;
}

/** What is known of a source when its first frame arrives. */
export interface VideoInfo {
  /** A live source does not wait: frames that the reader is too slow for are dropped. */
  live: boolean;
  /** The average, in frames a second. */
  frameRate?: number;
  /** Those that will be given. Exact for images; for a video, an estimate from its length. */
  frames?: number;
}

export type VideoState =
  /** Once, before the first frame. */
  | ({ state: 'open' } & VideoInfo)
  /** A newer frame replaced one that was never read. `dropped` is the count so far. */
  | { state: 'dropped'; dropped: number }
  /** The source was joined between keyframes, and so many pictures were not whole. */
  | { state: 'skipped'; frames: number }
  /** A live source has stopped sending. */
  | { state: 'stalled' }
  /** A live source has failed, and will be opened again. */
  | { state: 'reconnecting'; reason: string }
  /** Frames are arriving again. */
  | { state: 'resumed' }
  /** Once: the decoder met bad data and went on, so some frames may be spoilt or missing. */
  | { state: 'damaged'; reason: string };

export type OnState = (state: VideoState) => void;
