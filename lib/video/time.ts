import { clamp } from '../support/box.js';
import type { VideoInfo } from './types.js';

/**
 * Seconds by which a live source's time may lag or lead ours, since a camera's clock may run at any
 * speed. A lead is usual: buffers come in a burst.
 */
const [LARGEST_LAG, LARGEST_LEAD] = [1, 5];

/** The least step forward, in seconds. */
const TICK = 0.001;

/** For images, and videos that do not give theirs. */
export const USUAL_FRAME_RATE = 30;

/** Reads `90`, `1:30` or `0:01:30.0`. NaN for other words. */
export function secondsOf(clock: string): number {
  return clock.split(':').reduce((sum, part) => sum * 60 + Number(part), 0);
}

/** Turns a source's time stamps into seconds that only rise. Live frames with none are timed as they come. */
export class FrameTimer {
  #start = 0;
  #last?: { time: number; stamp?: number; now: number };

  constructor(private readonly firstTime = 0) {}

  /** The next stamp comes from a new connection, and has nothing to do with the last. */
  interrupt(): void {
    if (this.#last) this.#last.stamp = undefined;
  }

  timeOf(stamp: number | undefined, info: VideoInfo, now = performance.now() / 1000): number {
    const last = this.#last;
    let time = this.firstTime;
    if (last) {
      const step = (stamp ?? NaN) - (last.stamp ?? NaN);
      const guess = info.live ? now - last.now : 1 / (info.frameRate ?? USUAL_FRAME_RATE);
      time = last.time + (step > 0 ? step : guess);
      if (info.live) {
        const elapsed = now - this.#start;
        time = clamp(time, elapsed - LARGEST_LAG, elapsed + LARGEST_LEAD);
        time = Math.max(time, last.time + TICK);
      }
    } else {
      this.#start = now;
    }
    this.#last = { time, stamp, now };
    return time;
  }
}
