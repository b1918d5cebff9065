import type { Frame, Runtime } from '../runtime/index.js';
import { readVideo } from './read.js';
import { listImages } from './source.js';

/** Of a source whose length is unknown, every frame in this many is taken. */
const LIVE_SPACING = 5;

/** At most `count` frames of a source, evenly spaced. */
export async function* sampleFrames(
  source: string,
  count: number,
  engine: Pick<Runtime, 'createFrame'>,
): AsyncGenerator<Frame> {
  const images = await listImages(source).catch(() => []);
  if (images.length > 0) {
    // One at a time, because photographs differ in size.
    const taken = Math.min(count, images.length);
    for (let i = 0; i < taken; i++) {
      yield* readVideo([images[Math.floor((i * images.length) / taken)]], { engine });
    }
    return;
  }
  let [spacing, seen, taken] = [LIVE_SPACING, 0, 0];
  for await (const frame of readVideo(source, {
    engine,
    onState(state) {
      if (state.state === 'open' && state.frames) spacing = state.frames / count;
    },
  })) {
    if (seen++ < taken * spacing) continue;
    yield frame;
    if (++taken === count) return;
  }
}
