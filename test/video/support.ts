import { readFileSync } from 'node:fs';
import { expect, vi } from 'vitest';
import { layOut } from '../../lib/runtime/layout.js';
import { readVideo } from '../../lib/video/index.js';

/** Makes frames as an engine does, and remembers them. */
export function frameMaker() {
  const frames = [];
  const createFrame = (layout) => {
    const data = new Uint8Array(layOut(layout, 'refuse').size);
    const frame = { ...layout, data, close: () => void (frame.data = new Uint8Array()) };
    frames.push(frame);
    return frame;
  };
  return { frames, createFrame };
}

/** An input whose frames are flat greys that `numberOf` reads back, from 0 to 49. */
export function counting(frames, size = '64x48') {
  return `-f lavfi -i color=s=${size}:r=25:d=${frames / 25},format=yuv420p,geq=20+4*mod(N\\,50):128:128`;
}

export function numberOf(frame) {
  return Math.round(((rgbAt(frame, 1, 1)[1] * 219) / 255 - 4) / 4) + 0;
}

export function upTo(count) {
  return Array.from({ length: count }, (_, i) => i);
}

/** A pixel's colour as the engine would see it. */
export function rgbAt(frame, x, y) {
  const { channels, colour } = layOut(frame, 'ignore').native;
  const bytes = channels.map(({ offset, stride, step, densityX, densityY }) => {
    return frame.data[offset + Math.floor(y * densityY) * stride + Math.floor(x * densityX) * step];
  });
  return colour.map((row) => bytes.reduce((sum, byte, k) => sum + byte * row[k], row[3]));
}

export function colourError(frame, x, y, expected) {
  return Math.max(...rgbAt(frame, x, y).map((value, k) => Math.abs(value - expected[k])));
}

/** Reads a source to its end: copies of its frames, its states, and the error if there was one. */
export async function readAll(source, engine = frameMaker(), options = {}) {
  const [frames, states] = [[], []];
  try {
    for await (const frame of readVideo(source, {
      engine,
      onState: (s) => states.push(s),
      ...options,
    })) {
      frames.push({ ...frame, data: frame.data.slice() });
    }
    return { frames, states, error: undefined };
  } catch (error) {
    return { frames, states, error };
  }
}

/** The ffmpeg and GStreamer programs that this process has running, each under its shell. */
export function decoders() {
  const ids = readFileSync(`/proc/self/task/${process.pid}/children`, 'utf8').match(/\d+/g) ?? [];
  return ids.filter((id) => /ffmpeg|gst-launch/.test(readFileSync(`/proc/${id}/cmdline`, 'utf8')));
}

/** Reads a source in the background, keeping what it sees. */
export function watch(url) {
  const controller = new AbortController();
  const [frames, states] = [[], []];
  const onState = (news) => news.state !== 'dropped' && states.push(news);
  const reading = (async () => {
    for await (const frame of readVideo(url, {
      engine: frameMaker(),
      signal: controller.signal,
      onState,
    })) {
      frames.push({ ...frame, data: frame.data.slice() });
    }
  })().catch((error) => error);
  return {
    frames,
    states,
    /** Waits until this is the latest news. */
    until: (state) => vi.waitUntil(() => states.at(-1)?.state === state, 30_000),
    async stop() {
      controller.abort();
      expect(await reading).toBe(controller.signal.reason);
    },
  };
}
