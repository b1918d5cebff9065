import { stat } from 'node:fs/promises';
import { isDeepStrictEqual } from 'node:util';
import { byteSizeOf } from '../runtime/layout.js';
import type { PlainFrame } from '../runtime/types.js';
import { KestrelError } from '../support/errors.js';
import {
  type Canvas,
  type CanvasLayout,
  canvasLayoutOf,
  copyToCanvas,
  createCanvas,
} from './canvas.js';
import { USUAL_FRAME_RATE } from './time.js';
import { Encoder } from './encoder.js';
import { drawMarks, type Mark } from './overlay.js';
import { filesOf, identify } from './source.js';
import { Trails } from './trails.js';
import type { VideoInfo } from './types.js';

const CONTAINER = /\.(mp4|mov|mkv)$/i;

/** The same for every name and link of one file. */
async function identityOf(path: string): Promise<string | undefined> {
  const found = await stat(path, { bigint: true }).catch(() => undefined);
  return found && `${found.dev}:${found.ino}`;
}

function checkFrame({ data, width, height, format }: PlainFrame): void {
  const given = ['i420', 'rgb', 'rgba', 'gray16'].includes(format);
  if (given && data.length === byteSizeOf({ width, height, format })) return;
  throw new RangeError(
    'frame: expected i420, rgb, rgba or gray16 without padding, as readVideo gives',
  );
}

/** Writes the frames of a source to a video, with any number of objects drawn on them. */
export class Rendering {
  /** Set it from the source's `open` state, so that the video plays at the source's speed. */
  info: VideoInfo = { live: false };
  #output?: { encoder: Encoder; canvas: Canvas };
  readonly #trails = new Trails();
  #writing = Promise.resolve();

  private constructor(readonly path: string) {}

  /** Checks the path against the source. Nothing is written before the first frame. */
  static async open(path: string, source: string | readonly string[]): Promise<Rendering> {
    if (!CONTAINER.test(path)) {
      throw new RangeError(`Cannot render to ${path}: the name must end in .mp4, .mov or .mkv`);
    }
    const existing = await identityOf(path);
    const inputs = existing ? filesOf(await identify(source)) : [];
    if ((await Promise.all(inputs.map(identityOf))).includes(existing)) {
      throw new RangeError(`Cannot render to ${path}: that would overwrite the source`);
    }
    return new Rendering(path);
  }

  /** Settles once the frame has been copied; it is compressed in the background. */
  async add(frame: PlainFrame, objects: Mark | readonly Mark[] = []): Promise<void> {
    checkFrame(frame);
    const layout = canvasLayoutOf(frame);
    const marks = [objects].flat();
    await this.#writing;
    const output = (this.#output ??= await this.#start(layout));
    if (!isDeepStrictEqual(layout, output.canvas.layout)) {
      const reason = "the source's size or pixel format has changed";
      throw new KestrelError('VIDEO_FAILED', `Cannot go on with ${this.path}: ${reason}`);
    }
    copyToCanvas(frame, output.canvas);
    this.#trails.extend(marks);
    drawMarks(output.canvas.data, layout, marks, (mark) => this.#trails.of(mark));
    this.#writing = output.encoder.write(output.canvas.data);
    // The next call reports a failure.
    this.#writing.catch(() => undefined);
  }

  /** Finishes the file, which only then replaces an old one. */
  async close(): Promise<void> {
    await this.#writing;
    await this.#output?.encoder.close();
  }

  async #start(layout: CanvasLayout) {
    const { live, frameRate = USUAL_FRAME_RATE } = this.info;
    const encoder = await Encoder.open(this.path, layout, live ? 'arrival' : frameRate);
    return { encoder, canvas: createCanvas(layout) };
  }
}
