import type { FrameInput } from '../../lib/index.js';
import { film, shuttle } from '../footage.js';
import { time } from '../timing.js';
import { createWalkers } from '../walkers.js';
import { SIZES, type Part } from './part.js';

/** People for each million pixels. */
const CROWDING = 11;

export const timeDetect: Part = async function* ({ engine }) {
  const scenes = Object.entries(SIZES).map(([name, { width, height }]) => {
    const count = Math.round((CROWDING * width * height) / 1e6);
    return { name, count, frame: createWalkers(width, height, count)(0).frame };
  });
  for (const { name, count, frame } of scenes) {
    const { length } = await engine.detect(frame);
    let most = 0;
    const timing = await time('', name === '4K' ? 3 : 15, async () => {
      await engine.detect(frame);
      most = Math.max(most, process.memoryUsage.rss());
    });
    const facts = `${length} found of ${count} people, ${Math.round(most / 1e6)} MB resident`;
    yield { ...timing, path: `\`detect\`, ${name} (${facts})` };
  }
};

/** The green of an RGB frame, as bytes or as a thermal camera's counts. */
function greyOf({ data, width, height }: FrameInput, format: 'gray' | 'gray16'): FrameInput {
  const rgb = data as Uint8Array;
  const grey = new Uint8Array(width * height).map((_, i) => rgb[3 * i + 1]);
  const counts = () => Uint16Array.from(grey, (level) => 7000 + 5 * level).buffer;
  return { data: format === 'gray' ? grey : new Uint8Array(counts()), width, height, format };
}

export const timeGray16: Part = async function* ({ engine }) {
  for (const [width, height] of [
    [640, 512],
    [2048, 1600],
  ]) {
    const { frames, box } = film(width, height, 8);
    const cases = await Promise.all(
      (['gray', 'gray16'] as const).map(async (format) => {
        const own = frames.map((frame) => greyOf(frame, format));
        const [tracker, next] = [await engine.track(own[0], box), shuttle(own)];
        return { format, tracker, update: () => tracker.update(next()) };
      }),
    );
    for (let i = 0; i < 100; i++) for (const { update } of cases) await update();
    for (const { format, tracker, update } of cases) {
      const timing = await time('', 300, update);
      const path = `\`update\`, a plain ${width}×${height} \`${format}\` object`;
      yield { ...timing, path: `${path} (${tracker.result.status})` };
      await tracker.close();
    }
  }
};
