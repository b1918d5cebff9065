import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Engine } from '../../lib/index.js';
import { Network, readModelFile } from '../../lib/model/index.js';
import { Runtime } from '../../lib/runtime/index.js';
import { boxAround, centreOf, coveredShare, overlap, shifted } from '../../lib/support/box.js';
import { tilesOf } from '../../lib/tracker/observe/detect.js';
import { mergeByKind } from '../../lib/tracker/observe/detections.js';
import { verified } from '../../lib/tracker/observe/verify.js';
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
  for (const left of [165, 178, 208, 228, 240]) {
    // The clip is set in a frame two tiles wide, whose tiles share the columns from 336 to 384.
    const wide = new Uint8Array(3 * 720 * height).fill(100);
    for (let y = 0; y < height; y++)
      wide.set(data.subarray(3 * y * width, 3 * (y + 1) * width), 3 * (720 * y + left));
    const found = await opened.engine.detect({ data: wide, width: 720, height, format: 'rgb' });
    const own = shifted(truth[0], { x: left, y: 0 });
    expect(
      found.map(({ box }) => overlap(box, own)).filter((iou) => iou > 0),
      `at ${left}`,
    ).toEqual([expect.closeTo(0.85, 0.4)]);
  }
});

test('every box of up to 48 px in a region is whole in a full-size tile', () => {
  const [side, unit] = [
    fc.integer({ min: 64, max: 5000 }),
    fc.double({ min: 0, max: 1, noNaN: true }),
  ];
  fc.assert(
    fc.property(side, side, unit, unit, (width, height, u, v) => {
      const box = { x: u * (width - 47), y: v * (height - 47), width: 47, height: 47 };
      const tiles = tilesOf({ x: 0, y: 0, width, height }, { width, height }, ['detector']).map(
        ({ square }) => square,
      );
      expect(tiles.some((tile) => tile.width === 384 && coveredShare(box, tile) > 0.9999)).toBe(
        true,
      );
      expect(tiles.at(-1).width).toBeGreaterThanOrEqual(Math.max(width, height));
    }),
    { seed: 1 },
  );
});

test('a rider and their motorbike are both kept, and two boxes of one kind are one', () => {
  const box = { x: 10, y: 10, width: 12, height: 20 };
  const votes = [
    { box, kind: 'other', score: 0.7 },
    { box, kind: 'person', score: 0.5 },
    { box: shifted(box, { x: 1, y: 0 }), kind: 'person', score: 0.4 },
  ] as const;
  expect(mergeByKind([...votes]).map(({ kind }) => kind)).toEqual(['other', 'person']);
});

test('verification keeps a walker, and takes most of the score of a false one', async () => {
  const runtime = await Runtime.open({ backend: 'cpu', threads: 1 });
  const network = await Network.load(runtime, await readModelFile('fast'), {});
  const boxes = [shifted(truth[0], { x: -60, y: 90 }), shifted(truth[0], { x: 2, y: 2 })];
  const objects = boxes.map((box) => ({ box, kind: 'person', score: 0.3 }) as const);
  const [grass, walker] = await runtime.holding(frames[0], (frame) =>
    verified(network, frame, objects, 96),
  );
  await runtime.close();
  expect(grass.score).toBeLessThan(0.15);
  expect(walker.score).toBeGreaterThan(0.3);
  expect(overlap(walker.box, truth[0])).toBeGreaterThan(overlap(boxes[1], truth[0]));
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
