import { afterAll, beforeAll } from 'vitest';
import { createScene } from '../../examples/scene/index.js';
import { Engine, type Box, type FrameInput, type TrackOptions } from '../../lib/index.js';

/** One engine for a test file. */
export function useEngine() {
  const opened = {} as { engine: Engine };
  beforeAll(async () => void (opened.engine = await Engine.open()));
  afterAll(() => opened.engine.close());
  return opened;
}

/** A small clip of one walker in plain view. */
export function plainClip(count: number, seed = 1) {
  const scene = createScene({
    width: 320,
    height: 240,
    frames: count,
    seed,
    lookalike: false,
    occluder: false,
  });
  const indices = [...Array(count).keys()];
  return {
    frames: indices.map((i) => scene.frame(i)),
    truth: indices.map((i) => scene.truth(i).box),
  };
}

/** The result for every frame, the first included. */
export async function trackAll(
  engine: Engine,
  frames: Iterable<FrameInput>,
  box: Box,
  options?: TrackOptions,
) {
  const [first, ...rest] = frames;
  const tracker = await engine.track(first, box, options);
  const results = [tracker.result];
  for (const frame of rest) results.push(await tracker.update(frame));
  await tracker.close();
  return results;
}
