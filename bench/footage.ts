import { createScene } from '../examples/scene/index.js';
import type { Box, FrameInput } from '../lib/index.js';

export interface Footage {
  frames: FrameInput[];
  /** The target in the first frame. */
  box: Box;
}

/** A walker in plain view, or the bare land. The frames carry no time, so they can be played again. */
export function film(width: number, height: number, count: number, target = true): Footage {
  const scene = createScene({
    width,
    height,
    frames: count,
    target,
    lookalike: false,
    occluder: false,
  });
  const frames = Array.from({ length: count }, (_, i) => ({ ...scene.frame(i), time: undefined }));
  return { frames, box: scene.truth(0).box };
}

/** Gives the items forwards, then backwards, without end. */
export function shuttle<T>(items: T[]): () => T {
  const round = [...items, ...items.slice(1, -1).reverse()];
  let index = 0;
  return () => round[++index % round.length];
}
