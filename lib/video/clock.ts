/** Seconds by which a live source's clock may gain on ours in one frame before we distrust it. */
const LARGEST_LEAP = 5;

/** The least step forward, in seconds. */
const TICK = 0.001;

/** Turns a source's time stamps into seconds that start at 0 and only rise. */
export class Clock {
  #last?: { time: number; stamp?: number; arrival: number };

  /** The next stamp comes from a new connection, and has nothing to do with the last. */
  interrupt(): void {
    if (this.#last) this.#last.stamp = undefined;
  }

  timeOf(stamp: number | undefined, { live, frameRate }: { live: boolean; frameRate?: number }) {
    const arrival = performance.now() / 1000;
    let time = 0;
    if (this.#last) {
      const waited = arrival - this.#last.arrival;
      const step = (stamp ?? NaN) - (this.#last.stamp ?? NaN);
      const sound = step > 0 && !(live && step > waited + LARGEST_LEAP);
      const guess = live ? Math.max(waited, TICK) : 1 / (frameRate ?? 30);
      time = this.#last.time + (sound ? step : guess);
    }
    this.#last = { time, stamp, arrival };
    return time;
  }
}
