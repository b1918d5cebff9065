import { z } from 'zod';
import { validate } from '../support/validate.js';
import { readImages } from './read-images.js';
import { StreamReader } from './read-stream.js';
import { FrameQueue } from './frame-queue.js';
import { identify } from './source.js';
import { Span } from './span.js';
import type { FrameBuffer, FrameMaker, OnState } from './types.js';

export interface ReadOptions<F extends FrameBuffer> {
  /** Makes the frames, so that it can use them in place. */
  engine: FrameMaker<F>;
  /** Ends the reading: the iteration throws the signal's reason. */
  signal?: AbortSignal;
  onState?: OnState;
  /** Leaves a file's pixels as they are stored, where they are not square. */
  storedPixels?: boolean;
  /** Seconds from the source's first frame. Frames keep the numbers and times of the whole. */
  start?: number;
  /** The same; a frame at this time is not given. */
  end?: number;
  /** Gives times to images, which have none. */
  frameRate?: number;
  /** Of images, the number of the first to give. It needs no frame rate. */
  firstImage?: number;
}

type Frames<F> = AsyncGenerator<F & { index: number }, void, undefined>;

const nameSchema = z.string().min(1);
const listSchema = z.array(nameSchema).min(1);
const optionsSchema = z.strictObject({
  engine: z.object({ createFrame: z.function() }),
  signal: z.instanceof(AbortSignal).optional(),
  onState: z.function().optional(),
  start: z.number().nonnegative().optional(),
  end: z.number().positive().optional(),
  frameRate: z.number().positive().optional(),
  firstImage: z.int().nonnegative().optional(),
  storedPixels: z.boolean().optional(),
});

/**
 * Reads a video file, a folder or list of images, a camera (`/dev/video0`), a stream's URL,
 * `env:VARIABLE` for a secret URL, `gst:PIPELINE`, or `-` for standard input.
 * Each frame lasts until the next is asked for; the next is decoded meanwhile.
 * A recording gives every frame. A live source gives its newest, and reconnects when it fails.
 */
export function readVideo<F extends FrameBuffer>(
  source: string | readonly string[],
  options: ReadOptions<F>,
): Frames<F> {
  validate<unknown>('source', Array.isArray(source) ? listSchema : nameSchema, source);
  validate('options', optionsSchema, options);
  return frames(source, new Span(options.start, options.end), options);
}

async function* frames<F extends FrameBuffer>(
  name: string | readonly string[],
  span: Span,
  { engine, signal, frameRate, firstImage, onState: listener, storedPixels }: ReadOptions<F>,
): Frames<F> {
  const source = await identify(name);
  if (frameRate && source.kind !== 'images') {
    throw new RangeError('a frame rate is only for images; a video has its own times');
  }
  if (firstImage !== undefined && source.kind !== 'images') {
    throw new RangeError('firstImage is only for images; give a video a start');
  }
  signal?.throwIfAborted();

  const stopper = new AbortController();
  const stop = () => stopper.abort();
  let failure: { error: unknown } | undefined;
  const fail = (error: unknown) => {
    failure ??= { error };
    stop();
  };
  // Some states are told from timers, where a listener's error would end the process.
  const onState: OnState = (state) => {
    try {
      listener?.(state);
    } catch (error) {
      fail(error);
    }
  };
  const queue = new FrameQueue(engine, onState);
  signal?.addEventListener('abort', stop);
  stopper.signal.addEventListener('abort', () => queue.end());

  const reading = { queue, span, onState, signal: stopper.signal, storedPixels };
  const decoding = (
    source.kind === 'images'
      ? readImages(source.paths, reading, frameRate, firstImage)
      : new StreamReader(source, reading).run()
  ).then(stop, fail);
  try {
    for (;;) {
      const frame = await queue.take();
      signal?.throwIfAborted();
      if (!frame) break;
      yield frame;
    }
    if (failure) throw failure.error;
  } finally {
    signal?.removeEventListener('abort', stop);
    stop();
    await decoding;
    queue.close();
  }
}
