import { type FrameBuffer, type OnState, type ReadOptions, readVideo } from '../video/index.js';
import { invalid } from './files.js';
import { checkCount } from './rows.js';
import type { Sequence } from './sequence.js';

/** The frame of the footage after a sequence's last. */
const endOf = ({ firstFrame = 0, truth }: Sequence) => firstFrame + truth.length;

/**
 * Decodes once the footage that some sequences share, and yields each frame with its number in the
 * footage. Images are timed by the sequences' frame rate. Damaged or miscounted footage is refused.
 */
export async function* sharedFrames<F extends FrameBuffer>(
  sequences: Sequence[],
  options: ReadOptions<F>,
): AsyncGenerator<[frame: F, index: number]> {
  const [{ name, clip, path, frameRate }] = sequences;
  const end = Math.max(...sequences.map(endOf));
  const onState: OnState = (state) => {
    if (state.state === 'damaged') throw invalid(clip ?? name, `damaged footage: ${state.reason}`);
    options.onState?.(state);
  };
  let count = 0;
  for await (const frame of readVideo(await sequences[0].footage(), { ...options, onState })) {
    const index = count++;
    if (frameRate) frame.time ??= index / frameRate;
    if (index < end) yield [frame, index];
    // A person's annotation need not reach the clip's end.
    if (clip && count === end) return;
  }
  if (clip) throw invalid(path, `annotates frame ${end}, but there are ${count} frames`);
  checkCount(path, end, count);
}

/** A sequence's frames, one for each of its `truth`. Each lasts until the next is asked for. */
export async function* readFrames<F extends FrameBuffer>(
  sequence: Sequence,
  options: ReadOptions<F>,
): AsyncGenerator<F> {
  for await (const [frame, index] of sharedFrames([sequence], options)) {
    if (index >= (sequence.firstFrame ?? 0)) yield frame;
  }
}
