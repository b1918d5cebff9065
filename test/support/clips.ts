import { join } from 'node:path';
import pLimit from 'p-limit';
import type { TestContext } from 'vitest';
import { Runtime, type FrameInput } from '../../lib/runtime/index.js';
import { openDataset } from '../../lib/eval/index.js';
import type { Network } from '../../lib/model/index.js';
import type { Box } from '../../lib/support/box.js';
import { Target } from '../../lib/tracker/target.js';
import { readVideo } from '../../lib/video/index.js';
import { sharedData } from './shared.js';

/** The first frames of an aerial evaluation clip, as plain objects, with the true boxes. */
export async function realClip(context: TestContext, name: string, count: number) {
  const folder = sharedData(context, 'sequences/aerial');
  const [sequence] = (await openDataset(folder, { only: [name] })).sequences;
  const engine = await Runtime.open({ backend: 'cpu', threads: 1 });
  const frames = [];
  for await (const frame of readVideo(join(folder, name, 'video.mp4'), { engine })) {
    const { width, height, format, stride, offsets, matrix, range, time } = frame;
    frames.push({
      data: frame.data.slice(),
      width,
      height,
      format,
      stride,
      offsets,
      matrix,
      range,
      time,
    });
    if (frames.length === count) break;
  }
  await engine.close();
  return { frames, truth: sequence.truth as Box[] };
}

/** A tracker on a network of the test's own making. */
export async function startTarget(network: Network, first: FrameInput, box: Box) {
  const target = new Target(network, pLimit(1));
  const options = { seed: 0, learning: true, recovery: true };
  await network.runtime.holding(first, (held) => target.start(held, box, options));
  return {
    update: (frame: FrameInput) => network.runtime.holding(frame, (held) => target.update(held)),
  };
}
