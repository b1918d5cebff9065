import { setTimeout as sleep } from 'node:timers/promises';
import { KestrelError } from '../support/errors.js';
import { Backlog, LARGEST_BACKLOG } from './backlog.js';
import { Clock } from './clock.js';
import type { Decoder, Program } from './decoder.js';
import { type Feed, withDecoder } from './feed.js';
import { decodeCamera, decodeFile, decodeUrl } from './ffmpeg.js';
import { Gstreamer } from './gstreamer.js';
import { redact } from './redact.js';
import { cannotRead, type Source } from './source.js';
import type { Layout, VideoInfo } from './types.js';
import { PATIENCE, Watchdog } from './watchdog.js';

type VideoSource = Exclude<Source, { kind: 'images' }>;

/** Milliseconds before each further attempt to reconnect. The last is repeated. */
const RETRY_DELAYS = [100, 250, 500, 1000];

type Prepare = (
  address: string,
  size?: Layout,
  storedPixels?: boolean,
) => Program | Promise<Program>;

const PROGRAMS: Record<VideoSource['kind'], Prepare> = {
  file: (path, _size, storedPixels) => decodeFile(path, storedPixels),
  camera: decodeCamera,
  url: decodeUrl,
  gstreamer: (pipeline) => new Gstreamer(pipeline),
};

/** Feeds a recording to its end, or a live source for ever, through as many connections as needed. */
export class VideoFeeder {
  readonly #clock = new Clock();
  #first?: { layout: Layout; info: VideoInfo };
  #frames = 0;
  #retries = 0;
  #interrupted = false;
  #damaged = false;

  constructor(
    private readonly source: VideoSource,
    private readonly feed: Feed,
  ) {}

  async run(): Promise<void> {
    const { kind, address } = this.source;
    const { signal, onState } = this.feed;
    for (;;) {
      const program = await PROGRAMS[kind](address, this.#first?.layout, this.feed.storedPixels);
      const failure = await withDecoder(program, { signal }, (decoder) => this.#deliver(decoder));
      if (this.#frames === 0) {
        const reason = failure ?? program.complaint ?? 'it holds no frames';
        throw cannotRead(
          address,
          reason.replace(`file:${address}: `, '').replace(`${address}: `, ''),
        );
      }
      if (!this.#first?.info.live) return this.#checkWhole(program, failure);
      // A pipeline that counts its own frames is the one live source whose end is no accident.
      if (!failure && kind === 'gstreamer' && /\bnum-buffers\b/.test(address)) return;

      this.#interrupted = true;
      this.#clock.interrupt();
      onState({ state: 'reconnecting', reason: redact(failure ?? 'the stream ended', address) });
      const delay = RETRY_DELAYS[Math.min(this.#retries++, RETRY_DELAYS.length - 1)];
      await sleep(delay, undefined, { signal });
    }
  }

  /** Passes on one connection's frames. Gives the reason if it failed. */
  async #deliver(decoder: Decoder): Promise<string | undefined> {
    const { queue, onState } = this.feed;
    const { program } = decoder;
    const watchdog = new Watchdog(
      () => this.#stall(),
      () => void decoder.stop(),
    );
    const backlog = new Backlog();
    const patience = this.source.kind === 'file' ? Infinity : PATIENCE;
    watchdog.allow(patience);
    try {
      for (let picture; (picture = await decoder.next());) {
        if (!this.#first) onState({ state: 'open', ...program.info });
        const { info } = (this.#first ??= { layout: picture.layout, info: program.info });
        if (!info.live) {
          watchdog.allow(Infinity);
          await queue.room();
          watchdog.allow(patience);
        }
        const stamp = info.live && program.trueStamps ? picture.seconds : undefined;
        if (stamp !== undefined && backlog.isTooLong(stamp)) {
          return `the video fell ${LARGEST_BACKLOG} s behind; the machine or the link is too slow for it`;
        }
        const time = this.#clock.timeOf(picture.seconds, info);
        if (!(await queue.receive(decoder, picture.layout, time))) break;
        if (info.live) watchdog.expectLive(info.frameRate);
        this.#arrive(program);
      }
      const failure = await decoder.failure();
      return watchdog.expiredAfter ? `no frame came for ${watchdog.expiredAfter} s` : failure;
    } finally {
      watchdog.stop();
    }
  }

  #stall(): void {
    this.#interrupted = true;
    this.feed.onState({ state: 'stalled' });
  }

  #arrive({ damage }: Program): void {
    this.#frames++;
    this.#retries = 0;
    if (this.#interrupted) this.feed.onState({ state: 'resumed' });
    this.#interrupted = false;
    if (damage && !this.#damaged) {
      this.#damaged = true;
      this.feed.onState({ state: 'damaged', reason: redact(damage, this.source.address) });
    }
  }

  #checkWhole(program: Program, failure?: string): void {
    if (!failure && !program.truncated) return;
    const { address } = this.source;
    const cause = failure ?? 'it is cut short, or damaged at its end';
    const message = `${address} stopped after ${this.#frames} frames: ${cause}`;
    throw new KestrelError('VIDEO_TRUNCATED', redact(message, address));
  }
}
