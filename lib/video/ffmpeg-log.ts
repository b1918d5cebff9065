import { isDeepStrictEqual } from 'node:util';
import type { Picture } from './decoder.js';
import { usualMatrix } from './usual-matrix.js';
import type { Layout, VideoInfo } from './types.js';

const STAMPED_INPUT = /^\[info\] Input #0, (rtsp|rtp|sdp|mpegts|flv|matroska),/;
const DURATION = /^\[info\] {3}Duration: (\d+):(\d+):([\d.]+)/;
const FRAME_RATE = /^\[info\] +Stream #0:.* Video: .*, ([\d.]+) fps/;
/** The file's tags and the like, which may hold any text. */
const LISTING = /^(\[info\])? {2}/;
const TIME_BASE = /config in time_base: (\d+)\/(\d+)/;
const FRAME = /\bn: *\d+ pts: *(\S+) .* fmt:(\w+) .* s:(\d+)x(\d+) /;
const COLOUR = /color_range:(\w+) color_space:([\w-]+)/;
const PROBLEM = /\[(warning|error|fatal)\] +(.*\S)/;
const CUT_SHORT = /partial file|ended prematurely|ends prematurely/;
/** Not every error: some cameras' side data draws one on each frame, and the pictures are good. */
const CORRUPT =
  /Packet corrupt|corrupt (input packet|decoded frame)|error while decoding|Decoding error|Error submitting packet|Invalid NAL unit size/i;

/** Bad data within this many frames of the end is a cut; a decoder holds back up to 16. */
const LAST_FRAMES = 16;

function layoutOf([, , format, w, h]: string[], [, range, space]: string[]): Layout {
  const [width, height] = [Number(w), Number(h)];
  if (format === 'rgb24') return { width, height, format: 'rgb' };
  let matrix = usualMatrix(width, height);
  if (/^(bt470bg|smpte170m|fcc)/.test(space)) matrix = 'bt601';
  if (/^(bt709|smpte240m|bt2020)/.test(space)) matrix = 'bt709';
  const full = format === 'yuvj420p' || range === 'pc';
  return { width, height, format: 'i420', matrix, range: full ? 'full' : 'limited' };
}

/** Reads ffmpeg's log, in which the `showinfo` filter describes each picture ahead of its pixels. */
export class FfmpegLog {
  damage?: string;
  trueStamps = false;
  #seconds = 0;
  #frameRate?: number;
  #tick = NaN;
  #frame?: string[];
  #layout?: Layout;
  #count = 0;
  /** The first error since a picture is most often the cause; the last says what came of it. */
  #firstError?: string;
  #lastError?: string;
  #cutShort = false;
  #damagedAt = -Infinity;

  /** What the input says of itself. It is taken for live if it has no length. */
  get info(): VideoInfo {
    const frameRate = this.#frameRate;
    const frames = Math.round(this.#seconds * (frameRate ?? 0)) || undefined;
    return { live: this.#seconds === 0, frameRate, frames };
  }

  get complaint(): string | undefined {
    const words = [...new Set([this.#firstError, this.#lastError])].filter(Boolean).join('; ');
    return /matches no streams/.test(words) ? 'it holds no video' : words || undefined;
  }

  get truncated(): boolean {
    return this.#cutShort || this.#count - this.#damagedAt <= LAST_FRAMES;
  }

  read(line: string): Picture | undefined {
    let match;
    if (STAMPED_INPUT.test(line)) {
      this.trueStamps = true;
    } else if ((match = DURATION.exec(line))) {
      this.#seconds = match.slice(1).reduce((sum, part) => sum * 60 + Number(part), 0);
    } else if ((match = FRAME_RATE.exec(line))) {
      this.#frameRate ??= Number(match[1]);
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
    this.#count++;
    const own = layoutOf(frame, colour);
    // ffmpeg converts every picture to the size and format of the first.
    const layout = (this.#layout ??= own);
    const seconds = Number(frame[1]) * this.#tick;
    const converted = !isDeepStrictEqual(own, layout);
    return { layout, seconds: Number.isFinite(seconds) ? seconds : undefined, converted };
  }

  #note(level: string, words: string): void {
    this.#cutShort ||= CUT_SHORT.test(words);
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
