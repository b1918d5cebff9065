import { isDeepStrictEqual } from 'node:util';
import { KestrelError } from '../support/errors.js';
import type { Decoder, Picture } from './decoder.js';
import type { FrameBuffer, FrameMaker, Layout, OnState } from './types.js';
import { Wakeup } from './wakeup.js';

interface Slot<F> {
  frame: F;
  layout: Layout;
  place?: Place;
}

/** Where a frame lies in its source. A live frame has no index until it is taken. */
interface Place {
  time?: number;
  index?: number;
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
  #given = 0;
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
  async receive(decoder: Decoder, picture: Picture, place: Place): Promise<boolean> {
    if (this.#ended) return false;
    const slot = this.#vacant(picture.layout);
    const whole = await decoder.fill(picture, slot.frame.data);
    if (slot.frame.data.length === 0) throw new KestrelError('CLOSED', 'The engine is closed');
    if (!whole) return false;
    slot.place = place;
    if (this.#waiting) this.onState({ state: 'dropped', dropped: ++this.#dropped });
    this.#waiting = slot;
    this.#arrived.wake();
    return true;
  }

  /** Gives up the last frame taken and waits for the next. */
  async take(): Promise<(F & { index: number }) | undefined> {
    while (!this.#waiting && !this.#ended) await this.#arrived.wait();
    if (this.#held) this.#reclaim(this.#held);
    [this.#held, this.#waiting] = [this.#waiting, undefined];
    this.#taken.wake();
    if (!this.#held) return undefined;
    const { time, index = this.#given++ } = this.#held.place ?? {};
    return Object.assign(this.#held.frame, { time: time && Number(time.toFixed(6)), index });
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

  /** The reader's frame is closed, so it can never show a later picture. */
  #reclaim(slot: Slot<F>): void {
    const { frame } = slot;
    if (frame.busy) frame.close();
    else if (frame.transfer && frame.data.length > 0) slot.frame = frame.transfer() as F;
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
