import { setTimeout as sleep } from 'node:timers/promises';
import type { PlainFrame } from '../runtime/index.js';
import { plainFrames, readVideo, type VideoState } from '../video/index.js';
import { systemClock } from './clock.js';

/** Frames a second for a folder of images, which has no times. */
const USUAL_RATE = 30;

/** Any source of `readVideo` as a camera would give it: a recording plays at its own speed. */
export async function* watchVideo(
  source: string,
  signal: AbortSignal,
  say?: (line: string) => void,
): AsyncGenerator<PlainFrame> {
  let live = true;
  const onState = (state: VideoState) => {
    if (state.state === 'open') live = state.live;
    if (state.state === 'skipped') say?.(`video skipped ${state.frames} frames before a keyframe`);
    if ('reason' in state) say?.(`video ${state.state}: ${state.reason}`);
  };
  let began: number | undefined;
  let count = 0;
  for await (const frame of readVideo(source, { engine: plainFrames, signal, onState })) {
    began ??= systemClock.now();
    const early = began + (frame.time ?? count++ / USUAL_RATE) - systemClock.now();
    if (!live && early > 0) await sleep(early * 1000, undefined, { signal });
    yield frame;
  }
}
