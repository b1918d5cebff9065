import { isDeepStrictEqual } from 'node:util';
import { isJetson } from '../../runtime/gpu/board.js';
import { messageOf } from '../../support/errors.js';
import { type Canvas, canvasLayoutOf, createCanvas } from '../../video/canvas.js';
import type { EncoderName } from '../../video/h264/commands.js';
import { LiveEncoder } from '../../video/h264/live-encoder.js';
import type { H264Packet } from '../../video/h264/packet.js';
import type { View } from '../view.js';
import { drawView } from './marks.js';
import type { VideoSettings } from './settings.js';

/** Seconds of video between a failure and the next start. */
const RETRY = 2;
/** Seconds by which a frame may be early for its turn. */
const ROUNDING = 1e-3;

export interface MarkedVideoListener {
  onPacket(packet: H264Packet): void;
  onError(error: unknown): void;
  say(line: string): void;
}

/**
 * Encodes views, with their boxes drawn, once for all who use the video. It never makes the caller wait:
 * while the encoder is busy, only the newest view is kept.
 */
export class MarkedVideo {
  #name: EncoderName;
  #run?: { encoder: LiveEncoder; canvas: Canvas };
  #waiting?: View;
  #working?: Promise<void>;
  /** The earliest time of the next frame to take. */
  #due = -Infinity;
  #hasWorked = false;

  constructor(
    private readonly settings: VideoSettings,
    private readonly listener: MarkedVideoListener,
  ) {
    const usual = isJetson() ? 'jetson' : 'software';
    this.#name = settings.encoder === 'auto' ? usual : settings.encoder;
  }

  add(view: View): void {
    const [time, interval] = [view.shot.arrived, 1 / this.settings.frameRate];
    if (time < this.#due - ROUNDING) return;
    this.#due = Math.max(this.#due + interval, time + interval / 2);
    this.#waiting = view;
    // Not within the event, whose emitter has a drone to steer.
    this.#working ??= new Promise(setImmediate).then(() => this.#work());
  }

  /** Resolves when the encoder has taken the newest view. */
  async idle(): Promise<void> {
    await this.#working;
  }

  async close(): Promise<void> {
    await this.idle();
    await this.#stop();
  }

  async #work(): Promise<void> {
    for (let view; (view = this.#waiting);) {
      this.#waiting = undefined;
      await this.#encode(view).catch((error: unknown) => this.#fail(error));
    }
    this.#working = undefined;
  }

  async #encode(view: View): Promise<void> {
    const layout = canvasLayoutOf(view.shot.frame);
    if (!isDeepStrictEqual(layout, this.#run?.canvas.layout)) await this.#stop();
    const { encoder, canvas } = (this.#run ??= {
      canvas: createCanvas(layout),
      encoder: await LiveEncoder.start(this.#name, layout, this.settings, (packet) => {
        this.#hasWorked = true;
        this.listener.onPacket(packet);
      }),
    });
    drawView(view, canvas);
    await encoder.write(canvas.data, view.shot.arrived);
  }

  async #fail(error: unknown): Promise<void> {
    await this.#stop();
    // An Orin Nano is a Jetson with no encoder.
    if (this.settings.encoder === 'auto' && this.#name === 'jetson' && !this.#hasWorked) {
      this.#name = 'software';
      return this.listener.say(
        `The Jetson's encoder does not work, so video is encoded on the CPU: ${messageOf(error)}`,
      );
    }
    this.#waiting = undefined;
    this.#due += RETRY;
    this.listener.onError(error);
  }

  async #stop(): Promise<void> {
    const run = this.#run;
    this.#run = undefined;
    await run?.encoder.close();
  }
}
