/** Seconds without a frame. A slow source is given three of its own frame intervals if more. */
const STALLED = 0.5;
/** Seconds without a frame after which a connection is given up. */
const DEAD = 3;
/** Seconds for a first frame, which may have to wait for a key frame, and for any recorded one. */
export const PATIENCE = 20;

const TICK = 0.1;

/**
 * Notices a source that has gone quiet. It counts its own ticks, not the time, so that a process
 * which was blocked or suspended does not blame the source.
 */
export class Watchdog {
  /** Seconds of silence, once they have proved too many. */
  expiredAfter?: number;
  readonly #timer: NodeJS.Timeout;
  #quiet = 0;
  #stalledAt = Infinity;
  #deadAt = PATIENCE;

  constructor(onStalled: () => void, onDead: () => void) {
    this.#timer = setInterval(() => {
      this.#quiet += TICK;
      if (this.#quiet >= this.#stalledAt) {
        this.#stalledAt = Infinity;
        onStalled();
      }
      if (this.#quiet >= this.#deadAt) {
        this.expiredAfter = Math.round(this.#deadAt);
        this.stop();
        onDead();
      }
    }, TICK * 1000);
  }

  /** A live frame has come, and the next is due. */
  expectLive(frameRate = Infinity): void {
    this.#quiet = 0;
    this.#stalledAt = Math.max(STALLED, 3 / frameRate);
    this.#deadAt = this.#stalledAt + DEAD;
  }

  /** Allows this many seconds from now. */
  allow(seconds: number): void {
    this.#quiet = 0;
    this.#deadAt = seconds;
  }

  stop(): void {
    clearInterval(this.#timer);
  }
}
