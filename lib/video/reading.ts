import { Decoder, type DecoderTool } from './decoder.js';
import type { FrameQueue } from './frame-queue.js';
import type { Span } from './span.js';
import type { OnState } from './types.js';

/** Where a source's frames and news go, and when to stop. */
export interface Reading {
  queue: FrameQueue;
  span: Span;
  onState: OnState;
  signal: AbortSignal;
  storedPixels?: boolean;
}

/** Runs a decoder for as long as `use` takes, or until the signal. No process is left behind. */
export async function withDecoder<T>(
  program: DecoderTool,
  { signal, cwd }: { signal: AbortSignal; cwd?: string },
  use: (decoder: Decoder) => Promise<T>,
): Promise<T> {
  const decoder = await Decoder.start(program, cwd);
  const stop = () => void decoder.stop();
  signal.addEventListener('abort', stop);
  try {
    signal.throwIfAborted();
    const result = await use(decoder);
    signal.throwIfAborted();
    return result;
  } finally {
    signal.removeEventListener('abort', stop);
    await decoder.stop();
  }
}
