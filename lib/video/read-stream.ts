import { setTimeout as sleep } from 'node:timers/promises';
import { KestrelError } from '../support/errors.js';
import { Backlog, LARGEST_BACKLOG } from './backlog.js';
import { FrameTimer } from './time.js';
import type { Decoder, Picture, DecoderTool } from './decoder.js';
import { type Reading, withDecoder } from './reading.js';
import * as ffmpeg from './ffmpeg.js';
import { Gstreamer } from './gstreamer.js';
import { statesLength } from './http-length.js';
import { probeStreams } from './probe.js';
import { redact } from './redact.js';
import { planSeek, type Seek } from './seek.js';
import { cannotRead, type VideoSource } from './source.js';
import { shownStream } from './streams.js';
import { lacksTail } from './tail.js';
import type { VideoInfo } from './types.js';
import { PATIENCE, Watchdog } from './watchdog.js';

/** Milliseconds before each further attempt to reconnect. The last is repeated. */
const RETRY_DELAYS = [100, 250, 500, 1000];

type Prepare = (address: string, plan: ffmpeg.Plan) => DecoderTool | Promise<DecoderTool>;

const PROGRAMS: Record<VideoSource['kind'], Prepare> = {
  file: ffmpeg.decodeFile,
  pipe: ffmpeg.decodePipe,
  camera: ffmpeg.decodeCamera,
  url: ffmpeg.decodeUrl,
  secretUrl: ffmpeg.decodeSecretUrl,
  gstreamer: (pipeline) => new Gstreamer(pipeline),
};

/** Reads a recording to its end, or a live source for ever, through as many connections as needed. */
export class StreamReader {
  readonly #plan: ffmpeg.Plan;
  #planned = false;
  #seek?: Seek;
  #timer = new FrameTimer();
  #info?: VideoInfo;
  /** Of the next whole picture, in the whole source. */
  #index = 0;
  #lastStamp = NaN;
  #delivered = 0;
  #skipped = 0;
  #retries = 0;
  #interrupted = false;
  #damaged = false;
  #spanOver = false;

  constructor(
    private readonly source: VideoSource,
    private readonly reading: Reading,
  ) {
    this.#plan = { storedPixels: reading.storedPixels };
  }

  async run(): Promise<void> {
    const { kind, address, name } = this.source;
    const { signal, span, onState } = this.reading;
    if (kind === 'file' && span.start > 0) await this.#makePlan();
    for (;;) {
      const program = await PROGRAMS[kind](address, this.#plan);
      const failure = await withDecoder(program, { signal }, (decoder) => this.#deliver(decoder));
      if (this.#needsPlan(program)) {
        await this.#makePlan();
        continue;
      }
      if (this.#spanOver) break;
      if (this.#index === 0 && (failure || !this.#seek)) throw this.#unreadable(program, failure);
      if (!this.#info?.live) {
        await this.#checkWhole(program, failure);
        break;
      }
      // A pipeline that counts its own frames is the one live source whose end is no accident.
      if (!failure && kind === 'gstreamer' && /\bnum-buffers\b/.test(address)) break;

      this.#interrupted = true;
      this.#timer.interrupt();
      const reason = failure ?? program.complaint;
      onState({
        state: 'reconnecting',
        reason: reason ? redact(reason, name) : 'the stream ended',
      });
      const delay = RETRY_DELAYS[Math.min(this.#retries++, RETRY_DELAYS.length - 1)];
      await sleep(delay, undefined, { signal });
    }
    if (this.#delivered === 0) throw span.missed(redact(name, name));
  }

  /** Most recordings have one video stream, and are spared the time that a probe takes. */
  #needsPlan({ info, videoStreams = 1 }: DecoderTool): boolean {
    const reopens = this.source.kind === 'file' || this.source.kind === 'url';
    return reopens && !this.#planned && !this.#info && !info.live && videoStreams > 1;
  }

  async #makePlan(): Promise<void> {
    const { kind, address } = this.source;
    const { signal, span } = this.reading;
    const input = kind === 'file' ? `file:${address}` : address;
    const stream = shownStream(await probeStreams(input, signal));
    if (stream && kind === 'file') this.#seek = await planSeek(input, stream, span.start, signal);
    Object.assign(this.#plan, { stream: stream?.index, seek: this.#seek?.seconds });
    this.#planned = true;
  }

  /** Passes on one connection's frames. Gives the reason if it failed. */
  async #deliver(decoder: Decoder): Promise<string | undefined> {
    const { queue, span } = this.reading;
    const { program } = decoder;
    const watchdog = new Watchdog(
      () => this.#stall(),
      () => void decoder.stop(),
    );
    const backlog = new Backlog();
    const patience = ['file', 'pipe'].includes(this.source.kind) ? Infinity : PATIENCE;
    watchdog.allow(patience);
    try {
      for (let picture; (picture = await decoder.next());) {
        if (this.#needsPlan(program)) return undefined;
        if (picture.broken) {
          if (!(await decoder.skip(picture))) break;
          this.#skipped++;
          continue;
        }
        const info = (this.#info ??= await this.#open(program, picture));
        if (!info.live) {
          watchdog.allow(Infinity);
          await queue.room();
          watchdog.allow(patience);
        }
        const stamp = info.live && !program.trueStamps ? undefined : picture.seconds;
        if (info.live && stamp !== undefined && backlog.isTooLong(stamp)) {
          return `the video fell ${LARGEST_BACKLOG} s behind; the machine or the link is too slow for it`;
        }
        const time = this.#timer.timeOf(stamp, info);
        if ((this.#spanOver = span.isOver(time))) return undefined;
        if (span.hasBegun(time)) {
          const index = info.live ? undefined : this.#index;
          if (!(await queue.receive(decoder, picture, { time, index }))) break;
          this.#delivered++;
        } else if (!(await decoder.skip(picture))) break;
        if (info.live) watchdog.expectLive(info.frameRate);
        this.#arrive(program, picture);
      }
      const failure = await decoder.failure();
      return watchdog.expiredAfter ? `no frame came for ${watchdog.expiredAfter} s` : failure;
    } finally {
      watchdog.stop();
    }
  }

  async #open(
    { info, container }: DecoderTool,
    { layout, seconds = 0 }: Picture,
  ): Promise<VideoInfo> {
    const { signal, span, onState } = this.reading;
    const live = info.live && !(await statesLength(this.source.address, container, signal));
    this.#plan.size = layout;
    const place = this.#seek?.placeOf(seconds);
    if (place) [this.#index, this.#timer] = [place.index, new FrameTimer(place.time)];
    onState({ state: 'open', ...span.narrow({ ...info, live }) });
    return { ...info, live };
  }

  #stall(): void {
    this.#interrupted = true;
    this.reading.onState({ state: 'stalled' });
  }

  #arrive({ damage }: DecoderTool, { seconds = NaN }: Picture): void {
    const { onState } = this.reading;
    this.#index++;
    this.#lastStamp = seconds;
    this.#retries = 0;
    if (this.#skipped) onState({ state: 'skipped', frames: this.#skipped });
    this.#skipped = 0;
    if (this.#interrupted) onState({ state: 'resumed' });
    this.#interrupted = false;
    if (damage && !this.#damaged) {
      this.#damaged = true;
      onState({ state: 'damaged', reason: redact(damage, this.source.name) });
    }
  }

  #unreadable({ complaint }: DecoderTool, failure?: string): Error {
    const { kind, address, name } = this.source;
    if (this.#skipped) return cannotRead(name, `none of its ${this.#skipped} frames is a keyframe`);
    const reason = (failure ?? complaint ?? 'it holds no frames')
      .replace(`file:${address}: `, '')
      .replace(`${address}: `, '')
      .replace(/pipe:0?: /g, '');
    const unseekable = kind === 'pipe' && /partial file/.test(reason);
    const advice = 'an MP4 with its index at the end cannot come through a pipe; name the file';
    return cannotRead(name, unseekable ? advice : reason);
  }

  async #checkWhole(program: DecoderTool, failure?: string): Promise<void> {
    const { source, reading } = this;
    const { kind, name } = source;
    if (kind === 'pipe' && this.#index === 1 && (program.videoStreams ?? 1) > 1) {
      throw cannotRead(
        name,
        'its thumbnail was taken for the video; name the file in place of a pipe',
      );
    }
    const cut =
      failure ||
      program.truncated ||
      (await lacksTail(source, program, this.#lastStamp, reading.signal));
    if (!cut) return;
    const cause = failure ? redact(failure, name) : 'it is cut short, or damaged at its end';
    const message = `${redact(name, name)} stopped after ${this.#index} frames: ${cause}`;
    throw new KestrelError('VIDEO_TRUNCATED', message);
  }
}
