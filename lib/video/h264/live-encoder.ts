import type { Readable } from 'node:stream';
import type { Extent } from '../../support/box.js';
import { KestrelError } from '../../support/errors.js';
import type { CanvasLayout } from '../canvas.js';
import { type RunningTool, startTool } from '../tool.js';
import { ENCODER_COMMANDS, type EncoderName, type H264Settings } from './commands.js';
import { readFlv } from './flv.js';
import type { H264Format, H264Packet } from './packet.js';

/** Milliseconds for which an encoder may take no pixels, or go on after its input has ended. */
const PATIENCE = 10_000;
/** Lines that tell what went wrong. NVIDIA's elements also print others. */
const COMPLAINT = { ffmpeg: /^(?:\[.*?\] )?(.+)/, other: /^(?:ERROR|WARNING): (.+)/ };

function encodedSize({ width, height }: Extent, widest: number): Extent {
  const even = (side: number) =>
    2 * Math.max(Math.round((side * Math.min(widest / width, 1)) / 2), 1);
  return { width: even(width), height: even(height) };
}

/** One run of an H.264 encoder, which gives back each picture as soon as it is compressed. */
export class LiveEncoder {
  /** Of the pictures that the encoder has not yet given back. */
  readonly #times: number[] = [];
  #run!: RunningTool;
  #reading!: Promise<void>;
  #complaint?: string;

  private constructor() {}

  static async start(
    name: EncoderName,
    layout: CanvasLayout,
    settings: H264Settings,
    onPacket: (packet: H264Packet) => void,
  ): Promise<LiveEncoder> {
    const encoder = new LiveEncoder();
    const size = encodedSize(layout, settings.width);
    const [tool, args] = ENCODER_COMMANDS[name](layout, size, settings);
    const complaint = COMPLAINT[tool === 'ffmpeg' ? tool : 'other'];
    // In a session of its own it gets no Ctrl-C. However we end, it sees its input end.
    encoder.#run = await startTool(
      tool,
      args,
      { stdio: ['pipe', 'ignore', 'pipe', 'pipe'], detached: true },
      (line) => (encoder.#complaint ??= complaint.exec(line)?.[1]),
    );
    encoder.#reading = encoder
      .#read(size, onPacket)
      .catch((error: Error) => encoder.#kill(error.message));
    return encoder;
  }

  /** Settles when the pixels have been taken, and their memory may be used again. */
  async write(pixels: Uint8Array, time: number): Promise<void> {
    this.#times.push(time);
    const taken = new Promise((settle) => this.#run.child.stdin?.write(pixels, settle));
    if (!(await this.#patiently(taken))) return;
    const exit = await this.#patiently(this.#run.ended);
    throw new KestrelError('VIDEO_FAILED', this.#complaint ?? exit ?? 'the encoder has ended');
  }

  /** Settles when the last packet has been given. */
  async close(): Promise<void> {
    this.#run.child.stdin?.end();
    await this.#patiently(Promise.all([this.#run.ended, this.#reading]));
  }

  #patiently<T>(step: Promise<T>): Promise<T> {
    const timer = setTimeout(() => this.#kill('the encoder has stalled'), PATIENCE);
    return step.finally(() => clearTimeout(timer));
  }

  #kill(why: string): void {
    this.#complaint ??= why;
    this.#run.child.kill('SIGKILL');
  }

  async #read(size: Extent, onPacket: (packet: H264Packet) => void): Promise<void> {
    let format: H264Format | undefined;
    for await (const { kind, key, data } of readFlv(this.#run.child.stdio[3] as Readable)) {
      if (kind === 'record') {
        format = { ...size, record: data };
        continue;
      }
      const time = this.#times.shift();
      if (format && time !== undefined) onPacket({ format, data, key, time });
    }
  }
}
