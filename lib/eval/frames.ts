import { type FrameBuffer, type OnState, type ReadOptions, readVideo } from '../video/index.js';
import { invalid } from './files.js';
import { countFrames, describeFootage } from './footage.js';
import type { Sequence } from './sequence.js';

/** The frame of the footage after the last that is annotated. */
function endOf(sequences: Sequence[]): number {
  return Math.max(...sequences.map(({ firstFrame = 0, truth }) => firstFrame + truth.length));
}

/** In a crowd, the annotation need not reach the clip's end. */
function lengthFault(sequences: Sequence[], frames: number): Error | undefined {
  const [{ clip, path }] = sequences;
  const end = endOf(sequences);
  if (clip ? end <= frames : end === frames) return undefined;
  const claim = clip ? `annotates frame ${end}` : `has ${end} rows`;
  return invalid(path, `${claim}, but there are ${frames} frames`);
}

/**
 * Refuses footage of the wrong length before it is tracked. A video's header gives only an estimate,
 * so one that seems wrong is decoded and counted.
 */
export async function checkLength(sequences: Sequence[]): Promise<void> {
  const footage = await sequences[0].footage();
  let frames = footage.length;
  if (!Array.isArray(footage)) {
    if (!lengthFault(sequences, (await describeFootage(footage)).frames ?? 0)) return;
    frames = await countFrames(footage);
  }
  const fault = lengthFault(sequences, frames);
  if (fault) throw fault;
}

/**
 * Decodes once the footage that some sequences share, and yields each frame with its number in the
 * footage. Images are timed by the sequences' frame rate. Damaged or miscounted footage is refused.
 */
export async function* sharedFrames<F extends FrameBuffer>(
  sequences: Sequence[],
  options: ReadOptions<F>,
): AsyncGenerator<[frame: F, index: number]> {
  const [{ name, clip, frameRate, displayedPixels }] = sequences;
  const end = endOf(sequences);
  const onState: OnState = (state) => {
    if (state.state === 'damaged') throw invalid(clip ?? name, `damaged footage: ${state.reason}`);
    options.onState?.(state);
  };
  const reading = { ...options, onState, storedPixels: !displayedPixels };
  let count = 0;
  for await (const frame of readVideo(await sequences[0].footage(), reading)) {
    const index = count++;
    if (frameRate) frame.time ??= index / frameRate;
    if (index < end) yield [frame, index];
    if (clip && count === end) return;
  }
  const fault = lengthFault(sequences, count);
  if (fault) throw fault;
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
