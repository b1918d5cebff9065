import type { Extent } from '../support/box.js';
import { KestrelError } from '../support/errors.js';
import { type OnState, plainFrames, readVideo, type VideoInfo } from '../video/index.js';
import type { Footage, Sequence } from './sequence.js';

/** Undefined when only the annotations are on this machine. */
export function footageIfAny(sequence: Sequence): Promise<Footage | undefined> {
  return sequence.footage().catch((error: unknown) => {
    if (error instanceof KestrelError && error.code === 'DATA_INVALID') return undefined;
    throw error;
  });
}

/** Decodes the first frame to learn its size, and what a video says of itself. */
export async function describeFootage(
  footage: Footage,
  displayedPixels = false,
): Promise<Extent & Partial<VideoInfo>> {
  const source = Array.isArray(footage) ? footage[0] : footage;
  let info: VideoInfo | undefined;
  const onState: OnState = (state) => {
    if (state.state === 'open') info = state;
  };
  const options = { engine: plainFrames, onState, storedPixels: !displayedPixels };
  for await (const { width, height } of readVideo(source, options)) {
    return { width, height, frameRate: info?.frameRate, frames: info?.frames };
  }
  throw new KestrelError('VIDEO_FAILED', `${source} has no frames`);
}

/** Decodes a whole video to count its frames. */
export async function countFrames(video: string): Promise<number> {
  const frames = readVideo(video, { engine: plainFrames, storedPixels: true });
  let count = 0;
  while (!(await frames.next()).done) count++;
  return count;
}

/** The reset protocol cuts boxes at the frame's edge, so it takes the size from wherever it can. */
export async function withFrameSize(sequence: Sequence): Promise<Sequence> {
  const footage = sequence.frameSize ? undefined : await footageIfAny(sequence);
  if (!footage) return sequence;
  return { ...sequence, frameSize: await describeFootage(footage, sequence.displayedPixels) };
}
