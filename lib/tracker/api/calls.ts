import { KestrelError } from '../../support/errors.js';

/** Lets a tracker or a watcher take one call at a time, until it is closed. */
export class Calls {
  #call?: Promise<unknown>;
  #closing?: Promise<void>;

  constructor(private readonly owner: string) {}

  async alone<T>(job: () => Promise<T>): Promise<T> {
    if (this.#closing) throw new KestrelError('CLOSED', `the ${this.owner} is closed`);
    if (this.#call) {
      throw new KestrelError('BUSY', `the ${this.owner} is busy: await each call before the next`);
    }
    const call = job();
    this.#call = call;
    try {
      return await call;
    } finally {
      this.#call = undefined;
    }
  }

  /** Runs `free` once, after the call in flight. */
  close(free: () => void | Promise<void>): Promise<void> {
    return (this.#closing ??= Promise.allSettled([this.#call]).then(free));
  }
}
