import type { VideoInfo } from './types.js';

/** Seconds by which a sum of stamps may miss a round time. */
const ROUNDING = 1e-6;

/** The part of a source that is wanted: from `start` seconds up to, but not including, `end`. */
export class Span {
  constructor(
    readonly start = 0,
    readonly end = Infinity,
  ) {
    if (end > start) return;
    throw new RangeError(`the end, ${end} s, must come after the start, ${start} s`);
  }

  get isWhole(): boolean {
    return this.start === 0 && this.end === Infinity;
  }

  hasBegun(time: number): boolean {
    return time >= this.start - ROUNDING;
  }

  isOver(time: number): boolean {
    return time >= this.end - ROUNDING;
  }

  /** The first frame, and the one after the last, at a constant rate. */
  bounds(frames: number, frameRate: number): [number, number] {
    const at = (time: number) => Math.min(Math.ceil((time - ROUNDING) * frameRate), frames);
    return [Math.max(at(this.start), 0), at(this.end)];
  }

  /** The same for a list of images, from the one numbered `first` at the earliest. */
  images(count: number, frameRate?: number, first = 0): [number, number] {
    if (!frameRate && !this.isWhole) {
      throw new RangeError('images have no times, so a start or an end needs a frame rate');
    }
    const [from, to] = this.bounds(count, frameRate ?? 1);
    if (Math.max(from, first) >= to) throw this.missed(`A source of ${count} images`);
    return [Math.max(from, first), to];
  }

  /** With the count of the frames that lie in the span. */
  narrow(info: VideoInfo): VideoInfo {
    if (!info.frames || !info.frameRate) return info;
    const [first, after] = this.bounds(info.frames, info.frameRate);
    return { ...info, frames: after - first || undefined };
  }

  missed(name: string): RangeError {
    const upTo = this.end === Infinity ? 'on' : `to ${this.end} s`;
    return new RangeError(`${name} has no frames from ${this.start} s ${upTo}`);
  }
}
