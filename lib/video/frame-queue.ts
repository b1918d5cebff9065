import { isDeepStrictEqual } from 'node:util';
import { KestrelError } from '../support/errors.js';
import type { Decoder } from './decoder.js';
import type { FrameBuffer, FrameMaker, Layout, OnState } from './types.js';
import { Wakeup } from './wakeup.js';

interface Slot<F> {
  frame: F;
  layout: Layout;
}

/**
 * Passes frames from a decoder to the reader. At most three exist: the one that the reader holds,
 * the one that waits for it and, for a live source, the one being filled.
 */
export class FrameQueue<F extends FrameBuffer = FrameBuffer> {
  readonly #slots = new Set<Slot<F>>();
  readonly #arrived = new Wakeup();
  readonly #taken = new Wakeup();
  #held?: Slot<F>;
  #waiting?: Slot<F>;
  #dropped = 0;
  #ended = false;

  constructor(
    private readonly engine: FrameMaker<F>,
    private readonly onState: OnState,
  ) {}

  /** Waits until the last frame has been taken, so that the next will replace none. */
  async room(): Promise<void> {
    while (this.#waiting && !this.#ended) await this.#taken.wait();
  }

  /** Reads the decoder's next pixels into a frame and offers it. False if they ran out. */
  async receive(decoder: Decoder, layout: Layout, time?: number): Promise<boolean> {
    if (this.#ended) return false;
    const slot = this.#vacant(layout);
    const whole = await decoder.fill(slot.frame.data);
    if (slot.frame.data.length === 0) throw new KestrelError('CLOSED', 'The engine is closed');
    if (!whole) return false;
    slot.frame.time = time;
    if (this.#waiting) this.onState({ state: 'dropped', dropped: ++this.#dropped });
    this.#waiting = slot;
    this.#arrived.wake();
    return true;
  }

  /** Gives up the last frame taken and waits for the next. */
  async take(): Promise<F | undefined> {
    while (!this.#waiting && !this.#ended) await this.#arrived.wait();
    [this.#held, this.#waiting] = [this.#waiting, undefined];
    this.#taken.wake();
    return this.#held?.frame;
  }

  /** No more frames will come. One that is waiting can still be taken. */
  end(): void {
    this.#ended = true;
    this.#arrived.wake();
    this.#taken.wake();
  }

  close(): void {
    for (const { frame } of this.#slots) frame.close();
  }

  #vacant(layout: Layout): Slot<F> {
    for (const slot of this.#slots) {
      if (slot === this.#held || slot === this.#waiting) continue;
      if (slot.frame.data.length > 0 && isDeepStrictEqual(slot.layout, layout)) return slot;
      slot.frame.close();
      this.#slots.delete(slot);
    }
    const slot = { frame: this.engine.createFrame(layout), layout };
    this.#slots.add(slot);
    return slot;
  }
}
