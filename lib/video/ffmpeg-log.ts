import { isDeepStrictEqual } from 'node:util';
import { secondsOf } from './time.js';
import { greyPicture, type Picture } from './decoder.js';
import { usualMatrix } from './usual-matrix.js';
import type { VideoInfo } from './types.js';

const INPUT = /^\[info\] Input #0, (\w+),/;
/** Bare streams have no stamps, so ffmpeg makes them up, most often at 25 a second. */
const UNSTAMPED = /^(mpjpeg|mjpeg|h264|hevc|m4v|mpegvideo|rawvideo|\w*pipe)$/;
const DURATION = /^\[info\] {3}Duration: (\d+:\d+:[\d.]+)/;
const STREAM = /^\[info\] +Stream #0:(\d+)\S*: Video: (?!.*\(attached pic\))(?:.*, ([\d.]+) fps)?/;
const MAPPING = /^\[info\] +Stream #0:(\d+) -> /;
/** The file's tags and the like, which may hold any text. */
const LISTING = /^(\[info\])? {2}/;
const TIME_BASE = /config in time_base: (\d+)\/(\d+)/;
const FRAME = /\bn: *\d+ pts: *(\S+) .* fmt:(\w+) .* s:(\d+)x(\d+) (?:.*iskey:(\d))?/;
const COLOUR = /color_range:(\w+) color_space:([\w-]+)/;
const PROBLEM = /\[(warning|error|fatal)\] +(.*\S)/;
const CUT_SHORT = /partial file|ended prematurely|ends prematurely/;
/** Not every error: some cameras' side data draws one on each frame, and the pictures are good. */
const CORRUPT =
  /Packet corrupt|corrupt (input packet|decoded frame)|error while decoding|Decoding error|Error submitting packet|Invalid NAL unit size|overread \d|error y=|first byte of an EBML|Could not find ref/i;
const NO_REFERENCE = /Could not find ref|first frame is no keyframe/;

/** Bad data within this many frames of the end is a cut; a decoder holds back up to 16. */
const LAST_FRAMES = 16;

/** Seconds to wait for a keyframe. A stream that has none has refreshed itself by then. */
const LONGEST_WAIT = 10;

function pictureOf([, , format, w, h]: string[], [, range, space]: string[]): Picture {
  const [width, height] = [Number(w), Number(h)];
  if (format === 'rgb24') return { layout: { width, height, format: 'rgb' } };
  if (format === 'gray16le') return { layout: { width, height, format: 'gray16' } };
  if (format === 'gray') return greyPicture(width, height, range === 'tv' ? 'limited' : 'full');
  let matrix = usualMatrix(width, height);
  if (/^(bt470bg|smpte170m|fcc)/.test(space)) matrix = 'bt601';
  if (/^(bt709|smpte240m|bt2020)/.test(space)) matrix = 'bt709';
  const full = format === 'yuvj420p' || range === 'pc';
  return { layout: { width, height, format: 'i420', matrix, range: full ? 'full' : 'limited' } };
}

/** Reads ffmpeg's log, in which the `showinfo` filter describes each picture ahead of its pixels. */
export class FfmpegLog {
  damage?: string;
  container?: string;
  #seconds = 0;
  /** Of each video stream, by its index. */
  readonly #frameRates = new Map<string, number | undefined>();
  #stream?: string;
  #tick = NaN;
  #frame?: string[];
  #first?: Picture;
  #lacksReference = false;
  #brokenSince?: number;
  #count = 0;
  /** The first error since a picture is most often the cause; the last says what came of it. */
  #firstError?: string;
  #lastError?: string;
  #cutShort = false;
  #damagedAt = -Infinity;

  /** What the input says of itself. It is taken for live if it has no length. */
  get info(): VideoInfo {
    const madeUp = this.container === 'mpjpeg';
    const frameRate = madeUp ? undefined : this.#frameRates.get(this.#stream ?? '');
    const frames = Math.round(this.#seconds * (frameRate ?? 0)) || undefined;
    return { live: this.#seconds === 0, frameRate, frames };
  }

  get trueStamps(): boolean {
    return !UNSTAMPED.test(this.container ?? '');
  }

  get videoStreams(): number {
    return this.#frameRates.size;
  }

  get complaint(): string | undefined {
    const words = [...new Set([this.#firstError, this.#lastError])].filter(Boolean).join('; ');
    return /matches no streams|not contain any stream/.test(words)
      ? 'it holds no video'
      : words || undefined;
  }

  get truncated(): boolean {
    return this.#cutShort || this.#count - this.#damagedAt <= LAST_FRAMES;
  }

  read(line: string): Picture | undefined {
    let match;
    if ((match = INPUT.exec(line))) {
      this.container ??= match[1];
    } else if ((match = DURATION.exec(line))) {
      this.#seconds = secondsOf(match[1]);
    } else if (!this.#stream && (match = STREAM.exec(line))) {
      this.#frameRates.set(match[1], Number(match[2]) || undefined);
    } else if ((match = MAPPING.exec(line))) {
      this.#stream ??= match[1];
    } else if (LISTING.test(line)) {
      return undefined;
    } else if ((match = TIME_BASE.exec(line))) {
      this.#tick = Number(match[1]) / Number(match[2]);
    } else if ((match = FRAME.exec(line))) {
      this.#frame = match;
    } else if (this.#frame && (match = COLOUR.exec(line))) {
      return this.#announce(this.#frame, match);
    } else if ((match = PROBLEM.exec(line))) {
      this.#note(match[1], match[2]);
    }
    return undefined;
  }

  #announce(frame: string[], colour: string[]): Picture {
    this.#frame = undefined;
    this.#firstError = undefined;
    const own = pictureOf(frame, colour);
    // ffmpeg converts every picture to the size and format of the first.
    const first = (this.#first ??= own);
    const stamp = Number(frame[1]) * this.#tick;
    const seconds = Number.isFinite(stamp) ? stamp : undefined;
    const broken = this.#count === 0 && frame[5] !== '1' && this.#awaitsKeyframe(seconds ?? 0);
    if (!broken) this.#count++;
    return { ...first, seconds, converted: !isDeepStrictEqual(own, first), broken };
  }

  /** A trimmed MP4 also starts between keyframes, but its decoder has had the references. */
  #awaitsKeyframe(seconds: number): boolean {
    return this.#lacksReference && seconds - (this.#brokenSince ??= seconds) < LONGEST_WAIT;
  }

  #note(level: string, words: string): void {
    this.#cutShort ||= CUT_SHORT.test(words);
    this.#lacksReference ||= NO_REFERENCE.test(words);
    // A stream that is joined between key frames always starts with errors.
    if (this.#count > 0 && CORRUPT.test(words)) {
      this.#damagedAt = this.#count;
      this.damage ??= words;
    }
    if (level === 'warning') return;
    this.#firstError ??= words;
    this.#lastError = words;
  }
}
