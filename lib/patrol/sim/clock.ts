import type { Clock } from '../clock.js';

/** Time that passes only when it is told to. */
export class SimulatedClock implements Clock {
  #now = 0;
  readonly #timers = new Set<{ due: number; seconds: number; task: () => void }>();

  now(): number {
    return this.#now;
  }

  every(seconds: number, task: () => void): () => void {
    const timer = { due: this.#now + seconds, seconds, task };
    this.#timers.add(timer);
    return () => void this.#timers.delete(timer);
  }

  /** Runs the tasks that fall due, in order, and lets each one's messages arrive before the next. */
  async advance(seconds: number): Promise<void> {
    const end = this.#now + seconds;
    for (;;) {
      const [timer] = [...this.#timers].sort((a, b) => a.due - b.due);
      if (!timer || timer.due > end) break;
      this.#now = timer.due;
      timer.due += timer.seconds;
      timer.task();
      await new Promise(setImmediate);
    }
    this.#now = end;
  }
}
