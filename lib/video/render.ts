import { stat } from 'node:fs/promises';
import { isDeepStrictEqual } from 'node:util';
import { toGray } from '../runtime/contrast.js';
import { NO_CHROMA } from '../runtime/colour.js';
import { byteSizeOf } from '../runtime/layout.js';
import type { PlainFrame } from '../runtime/types.js';
import { KestrelError } from '../support/errors.js';
import { USUAL_FRAME_RATE } from './time.js';
import { Encoder } from './encoder.js';
import { drawMarks, type Mark } from './overlay.js';
import { filesOf, identify } from './source.js';
import { Trails } from './trails.js';
import type { Layout, VideoInfo } from './types.js';

const CONTAINER = /\.(mp4|mov|mkv)$/i;

/** The same for every name and link of one file. */
async function identityOf(path: string): Promise<string | undefined> {
  const found = await stat(path, { bigint: true }).catch(() => undefined);
  return found && `${found.dev}:${found.ino}`;
}

function layoutOf({ data, width, height, format, matrix, range }: PlainFrame): Layout {
  if (format === 'i420' || format === 'rgb' || format === 'rgba' || format === 'gray16') {
    const layout = { width, height, format, matrix, range } as const;
    if (data.length === byteSizeOf(layout)) return layout;
  }
  throw new RangeError(
    'frame: expected i420, rgb, rgba or gray16 without padding, as readVideo gives',
  );
}

/** 16-bit grey is shown as the tracker sees it, in a format that can take coloured boxes. */
function shownAs(layout: Layout): Layout {
  return layout.format === 'gray16' ? { ...layout, format: 'i420', range: 'full' } : layout;
}

function copy(frame: PlainFrame, canvas: Uint8Array): void {
  if (frame.format !== 'gray16') return canvas.set(frame.data);
  toGray(frame, canvas.fill(NO_CHROMA, frame.width * frame.height));
}

/** Writes the frames of a source to a video, with any number of objects drawn on them. */
export class Rendering {
  /** Set it from the source's `open` state, so that the video plays at the source's speed. */
  info: VideoInfo = { live: false };
  #output?: { encoder: Encoder; layout: Layout; canvas: Uint8Array };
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
    const layout = shownAs(layoutOf(frame));
    const marks = [objects].flat();
    await this.#writing;
    const output = (this.#output ??= await this.#start(layout));
    if (!isDeepStrictEqual(layout, output.layout)) {
      const reason = "the source's size or pixel format has changed";
      throw new KestrelError('VIDEO_FAILED', `Cannot go on with ${this.path}: ${reason}`);
    }
    copy(frame, output.canvas);
    this.#trails.extend(marks);
    drawMarks(output.canvas, layout, marks, (mark) => this.#trails.of(mark));
    this.#writing = output.encoder.write(output.canvas);
    // The next call reports a failure.
    this.#writing.catch(() => undefined);
  }

  /** Finishes the file, which only then replaces an old one. */
  async close(): Promise<void> {
    await this.#writing;
    await this.#output?.encoder.close();
  }

  async #start(layout: Layout) {
    const { live, frameRate = USUAL_FRAME_RATE } = this.info;
    const encoder = await Encoder.open(this.path, layout, live ? 'arrival' : frameRate);
    return { encoder, layout, canvas: new Uint8Array(byteSizeOf(layout)) };
  }
}
