import type { FrameInput, Runtime } from '../../runtime/index.js';
import type { Box } from '../../support/box.js';
import { validate } from '../../support/validate.js';
import { checkBox, updateOptions, type UpdateOptions } from './arguments.js';
import { Calls } from './calls.js';
import type { TrackResult } from '../result.js';
import type { Target } from '../target.js';

/** Follows one target. Made by `engine.track` or `engine.restore`. */
export class Tracker {
  readonly #runtime: Runtime;
  readonly #target: Target;
  readonly #onClosed: () => void;
  readonly #calls = new Calls('tracker');

  /** @internal */
  constructor(runtime: Runtime, target: Target, onClosed: () => void) {
    this.#runtime = runtime;
    this.#target = target;
    this.#onClosed = onClosed;
  }

  /** The latest result; at first, the starting box. */
  get result(): TrackResult {
    return this.#target.result;
  }

  /** Finds the target in the next frame. */
  update(frame: FrameInput, options: UpdateOptions = {}): Promise<TrackResult> {
    return this.#calls.alone(() =>
      this.#runtime.holding(frame, (held) =>
        this.#target.update(held, validate('options', updateOptions, options)),
      ),
    );
  }

  /** Says where the target really is, as a detector or an operator saw it. Keeps what was learned. */
  correct(frame: FrameInput, box: Box): Promise<TrackResult> {
    return this.#calls.alone(() =>
      this.#runtime.holding(frame, (held) => this.#target.correct(held, checkBox(box, held))),
    );
  }

  /** All that the tracker knows, as bytes from which `engine.restore` continues. */
  snapshot(): Promise<Uint8Array> {
    return this.#calls.alone(() => this.#target.snapshot());
  }

  /** Waits for the call in flight, then frees the tracker's memory. Safe to call twice. */
  close(): Promise<void> {
    return this.#calls.close(() => this.#target.close().finally(this.#onClosed));
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}
