import { stat, symlink } from 'node:fs/promises';
import { extname, join } from 'node:path';
import type { Decoder } from './decoder.js';
import { type Reading, withDecoder } from './reading.js';
import { decodeNumberedImages } from './ffmpeg.js';
import { cannotRead } from './source.js';
import { withTemporaryFolder } from '../support/files.js';
import type { Layout } from './types.js';

/** Images for one run of ffmpeg: few enough to link at once, enough to hide its start-up. */
const BATCH = 1000;

const extensionOf = (path: string) => extname(path).toLowerCase().replace('.jpeg', '.jpg');

/** The images from `start` that are of one type. */
function batchFrom(paths: readonly string[], start: number): string[] {
  const batch = paths.slice(start, start + BATCH);
  const other = batch.findIndex((path) => extensionOf(path) !== extensionOf(batch[0]));
  return other < 0 ? batch : batch.slice(0, other);
}

/** Decodes through numbered links: ffmpeg's lists and patterns give a meaning to `%` and quotes. */
function withBatch<T>(
  batch: string[],
  signal: AbortSignal,
  use: (decoder: Decoder) => Promise<T>,
): Promise<T> {
  const extension = extensionOf(batch[0]);
  return withTemporaryFolder('VIDEO_FAILED', async (cwd) => {
    await Promise.all(batch.map((path, i) => symlink(path, join(cwd, `${i}${extension}`))));
    return withDecoder(await decodeNumberedImages(extension), { signal, cwd }, use);
  });
}

/** Gives exactly one frame for each image, or fails naming the image. */
export async function readImages(
  all: readonly string[],
  reading: Reading,
  frameRate?: number,
  firstImage?: number,
): Promise<void> {
  const { queue, span, signal, onState } = reading;
  const [from, to] = span.images(all.length, frameRate, firstImage);
  const paths = all.slice(from, to);
  let first: Layout | undefined;
  let done = 0;

  /** Stops at an image that was skipped or converted, which then leads the next batch. */
  async function deliver(decoder: Decoder): Promise<void> {
    for (let number = 0, picture; (picture = await decoder.next()); number++) {
      const { layout, seconds, converted } = picture;
      if (seconds !== number || converted) return;
      if (!first) onState({ state: 'open', live: false, frameRate, frames: paths.length });
      first ??= layout;
      if (layout.width !== first.width || layout.height !== first.height) {
        const sizes = [layout, first].map(({ width, height }) => `${width}×${height}`);
        throw cannotRead(
          paths[done],
          `it is ${sizes[0]}, but the images before it are ${sizes[1]}`,
        );
      }
      await queue.room();
      const index = from + done;
      const time = frameRate && index / frameRate;
      if (!(await queue.receive(decoder, picture, { time, index }))) return;
      done++;
    }
  }

  while (done < paths.length) {
    const start = done;
    await withBatch(batchFrom(paths, start), signal, deliver);
    if (done > start) continue;
    const exists = await stat(paths[done]).then(Boolean, () => false);
    const reason = 'it is damaged or cut short, or not the kind of image that its name says';
    throw cannotRead(paths[done], exists ? reason : 'there is no such file');
  }
}
