/** Seconds behind a live source that are too many, once they have lasted `PERSISTENCE` seconds. */
export const LARGEST_BACKLOG = 2;
const PERSISTENCE = 1;

/** The share by which two sound clocks may differ. */
const DRIFT = 0.001;

/**
 * Notices frames arriving ever later than their stamps. They are then piling up ahead of a decoder
 * or a link that is too slow, where dropping decoded frames cannot reach them.
 */
export class Backlog {
  #leastDelay = Infinity;
  #lateSince = Infinity;

  isTooLong(stamp: number, now = performance.now() / 1000): boolean {
    const delay = now * (1 - DRIFT) - stamp;
    this.#leastDelay = Math.min(this.#leastDelay, delay);
    const late = delay - this.#leastDelay > LARGEST_BACKLOG;
    this.#lateSince = late ? Math.min(this.#lateSince, now) : Infinity;
    return now - this.#lateSince > PERSISTENCE;
  }
}
