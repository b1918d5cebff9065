import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Engine } from '../../lib/index.js';
import { boxAround, centreOf, coveredShare, overlap, shifted } from '../../lib/support/box.js';
import { tilesOf } from '../../lib/tracker/observe/tiles.js';
import { realClip } from '../support/clips.js';
import { plainClip, useEngine } from './support.js';

const opened = useEngine();
const { frames, truth } = plainClip(1);

test.for([
  ['uav123-person11', 'person'],
  ['uav123-car10', 'vehicle'],
] as const)('the target of %s is found as a %s', async ([name, kind], context) => {
  const clip = await realClip(context, name, 1);
  const region = boxAround(centreOf(clip.truth[0]), 200, 200);
  const found = await opened.engine.detect(clip.frames[0], { region, kinds: [kind] });
  expect(found.filter(({ box }) => overlap(box, clip.truth[0]) > 0.5)).toMatchObject([{ kind }]);
  expect(found.every(({ box }) => coveredShare(box, region) > 0.25)).toBe(true);
});

test('a walker is found once, wherever the tiles meet', async () => {
  const [{ data, width, height }] = frames;
  for (const left of [165, 178, 208, 240, 250]) {
    // The clip is set in a frame two tiles wide, whose tiles share the columns from 336 to 400.
    const wide = new Uint8Array(3 * 736 * height).fill(100);
    for (let y = 0; y < height; y++)
      wide.set(data.subarray(3 * y * width, 3 * (y + 1) * width), 3 * (736 * y + left));
    const found = await opened.engine.detect({ data: wide, width: 736, height, format: 'rgb' });
    const own = shifted(truth[0], { x: left, y: 0 });
    expect(
      found.map(({ box }) => overlap(box, own)).filter((iou) => iou > 0),
      `at ${left}`,
    ).toEqual([expect.closeTo(0.85, 0.4)]);
  }
});

test('every box of up to 64 px in a region is whole in a full-size tile', () => {
  const [side, unit] = [
    fc.integer({ min: 64, max: 5000 }),
    fc.double({ min: 0, max: 1, noNaN: true }),
  ];
  fc.assert(
    fc.property(side, side, unit, unit, (width, height, u, v) => {
      const box = { x: u * (width - 63), y: v * (height - 63), width: 63, height: 63 };
      const tiles = tilesOf({ x: 0, y: 0, width, height }, { width, height });
      expect(tiles.some((tile) => tile.width === 400 && coveredShare(box, tile) > 0.9999)).toBe(
        true,
      );
      expect(tiles.at(-1).width).toBeGreaterThanOrEqual(Math.max(width, height));
    }),
    { seed: 1 },
  );
});

test('a blank or a tiny frame holds nothing, and bad options are refused by name', async () => {
  const { engine } = opened;
  expect(await engine.detect({ ...frames[0], data: frames[0].data.map(() => 0) })).toEqual([]);
  expect(
    await engine.detect({ data: Uint8Array.of(9), width: 1, height: 1, format: 'gray' }),
  ).toEqual([]);
  await expect(engine.detect(frames[0], { kinds: ['dog'] })).rejects.toThrow(/options\.kinds/);
  await expect(
    engine.detect(frames[0], { region: shifted(truth[0], { x: 999, y: 0 }) }),
  ).rejects.toThrow(/wholly outside/);
});

test('closing waits for a detection, and a model without a detector says so', async () => {
  const engine = await Engine.open();
  const [found] = await Promise.all([
    engine.detect(frames[0], { kinds: ['person'] }),
    engine.close(),
  ]);
  expect(found).toHaveLength(1);
  await expect(engine.detect(frames[0])).rejects.toMatchObject({ code: 'CLOSED' });
  const old = await Engine.open({ model: 'test/fixtures/0.1.0/model.safetensors' });
  await expect(old.detect(frames[0])).rejects.toThrow(/has no detector/);
  await old.close();
});
