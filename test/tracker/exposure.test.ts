import { expect, test } from 'vitest';
import { parseSafetensors } from '../../lib/model/index.js';
import { Runtime } from '../../lib/runtime/index.js';
import { cosine } from '../../lib/tracker/associate/observation.js';
import { coloursOf } from '../../lib/tracker/observe/colours.js';
import { compensated, gainBetween } from '../../lib/tracker/observe/exposure.js';
import { plainClip, useEngine } from './support.js';

const opened = useEngine();
const STILL = [1, 0, 0, 0, 1, 0] as const;
const ground = new Float32Array(32 * 32).map((_, i) => 100 + 40 * Math.sin(i));
const dimmed = (frame, gain: number) => ({
  ...frame,
  data: frame.data.map((v) => Math.round(gain * v)),
});

test('a change of exposure is measured, and a bright object that comes into view is none', () => {
  expect(
    gainBetween(
      ground,
      ground.map((v) => 0.8 * v),
      STILL,
    ),
  ).toBeCloseTo(0.8, 3);
  expect(gainBetween(ground, ground.slice().fill(240, 0, 150), STILL)).toBeCloseTo(1, 3);
});

test('black pictures, and one that was not kept, give no gain', () => {
  const [black, none] = [new Float32Array(32 * 32), new Float32Array()];
  const pairs = [
    [black, black],
    [black, ground],
    [ground, black],
    [none, ground],
  ];
  expect(pairs.map(([a, b]) => gainBetween(a, b, STILL))).toEqual([1, 1, 1, 1]);
});

test("under a cloud, a tracker follows the exposure, and the target's colours stay the same", async () => {
  const { frames, truth } = plainClip(11);
  const tracker = await opened.engine.track(frames[0], truth[0]);
  for (let i = 1; i <= 10; i++) await tracker.update(dimmed(frames[i], 1 - 0.04 * i));
  const { metadata } = parseSafetensors(Buffer.from(await tracker.snapshot()));
  const { exposure } = JSON.parse(metadata.state);
  expect(exposure).toBeCloseTo(0.6, 1);

  const runtime = await Runtime.open({ threads: 1 });
  const read = (frame, gain: number) =>
    runtime.holding(frame, async (held) => coloursOf(compensated(held, gain), truth[10]));
  const [sunny, cloudy] = [await read(frames[10], 1), dimmed(frames[10], 0.6)];
  const [raw, mended] = [await read(cloudy, 1), await read(cloudy, exposure)];
  await runtime.close();
  expect(cosine(sunny, raw)).toBeLessThan(0.8);
  expect(cosine(sunny, mended)).toBeGreaterThan(0.95);
});
