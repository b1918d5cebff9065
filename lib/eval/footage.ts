import { KestrelError } from '../support/errors.js';
import { type Layout, type OnState, readVideo } from '../video/index.js';
import type { Footage, FrameSize, Sequence } from './sequence.js';

/** Undefined when only the annotations are on this machine. */
export function footageIfAny(sequence: Sequence): Promise<Footage | undefined> {
  return sequence.footage().catch((error: unknown) => {
    if (error instanceof KestrelError && error.code === 'DATA_INVALID') return undefined;
    throw error;
  });
}

/** Decodes the first frame to learn its size, and a video's frame rate. */
export async function describeFootage(
  footage: Footage,
): Promise<FrameSize & { frameRate?: number }> {
  const createFrame = ({ width, height, format }: Layout) => {
    const luma = width * height;
    const chroma = Math.ceil(width / 2) * Math.ceil(height / 2);
    const bytes = { i420: luma + 2 * chroma, rgb: 3 * luma, rgba: 4 * luma }[format];
    return { width, height, data: new Uint8Array(bytes), close() {} };
  };
  const source = Array.isArray(footage) ? footage[0] : footage;
  let frameRate: number | undefined;
  const onState: OnState = (state) => {
    if (state.state === 'open') frameRate = state.frameRate;
  };
  for await (const { width, height } of readVideo(source, { engine: { createFrame }, onState })) {
    return { width, height, frameRate };
  }
  throw new KestrelError('VIDEO_FAILED', `${source} has no frames`);
}

/** The reset protocol cuts boxes at the frame's edge, so it takes the size from wherever it can. */
export async function withFrameSize(sequence: Sequence): Promise<Sequence> {
  const footage = sequence.frameSize ? undefined : await footageIfAny(sequence);
  return footage ? { ...sequence, frameSize: await describeFootage(footage) } : sequence;
}
