import type { FrameInput, PlainFrame } from '../runtime/index.js';
import { layOut } from '../runtime/layout.js';
import type { Clock } from './clock.js';

/** A frame of our own, which lasts as long as anything refers to it. */
export interface Shot {
  /** Counts the frames. */
  id: number;
  frame: PlainFrame;
  /** When it would have arrived with no backlog, on the service's clock. */
  arrived: number;
}

const KEPT_SECONDS = 5;
/** Seconds without a new frame, or a result, before it is reported. Motion stops sooner. */
const SILENCE = 1;
const MOST_BYTES = 512 * 2 ** 20;
/** The share by which the source's clock may run slow without its frames seeming to age. */
const DRIFT = 0.02;

/** The last seconds of video, so that a pick can be applied to the frame on which it was made. */
export class FrameBuffer {
  readonly #shots: Shot[] = [];
  #bytes = 0;
  #sync?: { stamp: number; arrived: number };

  constructor(private readonly clock: Clock) {}

  get latest(): Shot | undefined {
    return this.#shots.at(-1);
  }

  /** Copies a frame. One that only repeats the last is frozen video, and is not kept. */
  add(input: FrameInput): Shot | undefined {
    const { width, height, format, stride, chromaStride, offsets, matrix, range, time, leastSize } =
      layOut(input, 'ignore');
    if (!(input.data?.length >= leastSize)) {
      throw new RangeError(
        `frame.data: expected ${leastSize} bytes for ${width}×${height} ${format}`,
      );
    }
    const arrived = this.#arrival(time);
    const pixels = Buffer.from(input.data.buffer, input.data.byteOffset, leastSize);
    const { latest } = this;
    if (latest && pixels.equals(latest.frame.data as Buffer)) return undefined;

    const data = Buffer.from(pixels);
    const layout = { width, height, format, stride, chromaStride, offsets, matrix, range };
    const shot = { id: (latest?.id ?? -1) + 1, frame: { ...layout, data, time: arrived }, arrived };
    this.#shots.push(shot);
    this.#bytes += data.length;
    while (this.#shots[0] !== shot) {
      if (this.#bytes <= MOST_BYTES && arrived - this.#shots[0].arrived <= KEPT_SECONDS) break;
      this.#bytes -= this.#shots.shift()?.frame.data.length ?? 0;
    }
    return shot;
  }

  isFresh(shot: Shot | undefined): boolean {
    return shot !== undefined && this.clock.now() - shot.arrived <= SILENCE;
  }

  byId(id: number): Shot | undefined {
    return this.#shots.find((shot) => shot.id === id);
  }

  /** The newest frame at a time, or the oldest that is kept. */
  at(time: number): Shot | undefined {
    return this.#shots.findLast((shot) => shot.arrived <= time) ?? this.#shots[0];
  }

  /** The first frame from a time on, or the newest. */
  from(time: number): Shot | undefined {
    return this.#shots.find((shot) => shot.arrived >= time) ?? this.latest;
  }

  /** A frame's own time shows whether it sat in a queue, which its arrival does not. */
  #arrival(stamp: number | undefined): number {
    const now = this.clock.now();
    const step = (stamp ?? NaN) - (this.#sync?.stamp ?? NaN);
    const expected = this.#sync && step > 0 ? this.#sync.arrived + step * (1 + DRIFT) : now;
    const arrived = Math.min(expected, now);
    this.#sync = stamp === undefined ? undefined : { stamp, arrived };
    return arrived;
  }
}
