import type { FrameInput, Runtime } from '../../runtime/index.js';
import { validate } from '../../support/validate.js';
import type { WatchedObject } from '../watch/report.js';
import type { Watch } from '../watch/watch.js';
import { watchUpdateOptions, type WatchUpdateOptions } from './arguments.js';
import { Calls } from './calls.js';

/** Follows every object in view. Made by `engine.watch`. */
export class Watcher {
  readonly #runtime: Runtime;
  readonly #watch: Watch;
  readonly #onClosed: () => void;
  readonly #calls = new Calls('watcher');

  /** @internal */
  constructor(runtime: Runtime, watch: Watch, onClosed: () => void) {
    this.#runtime = runtime;
    this.#watch = watch;
    this.#onClosed = onClosed;
  }

  /** The objects in the next frame, by id. */
  update(frame: FrameInput, options: WatchUpdateOptions = {}): Promise<WatchedObject[]> {
    return this.#calls.alone(() =>
      this.#runtime.holding(frame, (held) =>
        this.#watch.update(held, validate('options', watchUpdateOptions, options).detections),
      ),
    );
  }

  /** Waits for the call in flight, then frees the watcher's memory. Safe to call twice. */
  close(): Promise<void> {
    return this.#calls.close(this.#onClosed);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}
