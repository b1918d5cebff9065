import { expect, test } from 'vitest';
import { createWalkers } from '../../bench/walkers.js';
import { Engine } from '../../lib/index.js';
import { overlap } from '../../lib/support/box.js';
import { trackAll, useEngine } from './support.js';

const opened = useEngine();
const walkers = createWalkers(400, 240, 4);
/** At 10 frames a second. The fourth walker appears after half a second. */
const clip = Array.from({ length: 16 }, (_, i) => walkers(i / 10, i < 5 ? 3 : 4));
const frames = clip.map(({ frame }) => frame);
const blank = (time) =>
  ({ data: new Uint8Array(640 * 360), width: 640, height: 360, format: 'gray', time }) as const;
const idsOn = (boxes, objects) =>
  boxes.map((box) => objects.find((one) => overlap(one.box, box) > 0.4)?.id);

test('each walker keeps one id, and a newcomer has one within a second', async () => {
  const watcher = await opened.engine.watch({ kinds: ['person'] });
  const ids = [];
  for (const { frame, boxes } of clip) {
    const objects = await watcher.update(frame);
    expect(objects.length).toBeLessThanOrEqual(boxes.length);
    ids.push(idsOn(boxes, objects));
  }
  const last = ids.at(-1);
  expect([last.slice(0, 3).sort(), last[3]]).toEqual([[0, 1, 2], 3]);
  for (const own of ids.slice(4)) expect(own.slice(0, 3)).toEqual(last.slice(0, 3));
});

test('a watched object can be tracked, and neither changes the other', async () => {
  const [{ engine }, few] = [opened, frames.slice(0, 4)];
  const watchAll = async () => {
    await using watcher = await engine.watch();
    const results = [];
    for (const frame of few) results.push(await watcher.update(frame));
    return results;
  };
  const watched = await watchAll();
  const [{ box }] = watched[0];
  const tracked = await trackAll(engine, few, box);
  expect(overlap(tracked[3].box, watched[3][0].box)).toBeGreaterThan(0.5);
  expect(await Promise.all([watchAll(), trackAll(engine, few, box)])).toEqual([watched, tracked]);
});

test("the caller's detections stand in for the model's, and are filtered by kind", async () => {
  const watcher = await opened.engine.watch();
  const kinds = ['person', undefined, 'other'] as const;
  for (const { frame, boxes } of clip.slice(0, 5)) {
    const detections = boxes.map((box, i) => ({ box, score: 0.9, kind: kinds[i] }));
    const objects = await watcher.update(frame, { detections });
    expect(idsOn(boxes, objects)).toEqual([0, 1, undefined]);
    expect(objects.map(({ kind }) => kind)).toEqual(['person', 'other']);
  }
  expect(await watcher.update(frames[15], { detections: [] })).toEqual([]);
});

test('a model without a detector follows detections that cross on a blank picture', async () => {
  await using engine = await Engine.open({ model: 'test/fixtures/0.1.0/model.safetensors' });
  const watcher = await engine.watch({ kinds: ['vehicle'] });
  await expect(watcher.update(blank(0))).rejects.toMatchObject({ code: 'MODEL_INVALID' });
  for (let i = 0; i < 30; i++) {
    const boxes = [100 + 5 * i, 250 - 5 * i].map((x, k) => ({
      x,
      y: 90 + 4 * k,
      width: 30,
      height: 20,
    }));
    const detections = boxes.map((box) => ({ box, score: 0.9 }));
    const objects = await watcher.update(blank(i / 20), { detections });
    expect(objects.map(({ id, kind }) => [id, kind])).toEqual([
      [0, 'vehicle'],
      [1, 'vehicle'],
    ]);
    objects.forEach(({ box }, k) => expect(overlap(box, boxes[k])).toBeGreaterThan(0.6));
  }
});

test('boxes come back finite and within the frame, whatever goes in', async () => {
  const watcher = await opened.engine.watch();
  const detections = [
    { x: -1e300, y: -1e300, width: 1e301, height: 1e301 },
    { x: 1e9, y: 5, width: 10, height: 10 },
    { x: 5, y: 5, width: 1e-300, height: 1e-300 },
  ].map((box) => ({ box, score: 1 }));
  for (const time of [0, 0, -5, 1e9]) {
    const objects = await watcher.update(blank(time), { detections });
    expect(objects.map(({ box }) => box)).toEqual([{ x: 0, y: 0, width: 640, height: 360 }]);
  }
  const dot = { data: Uint8Array.of(9), width: 1, height: 1, format: 'gray' } as const;
  expect(await (await opened.engine.watch()).update(dot)).toEqual([]);
});

test('misuse is refused by name, and closing waits for the call in flight', async () => {
  const engine = await Engine.open();
  await expect(engine.watch({ kinds: [] })).rejects.toThrow(/options\.kinds/);
  await expect(engine.watch({ kind: 'person' })).rejects.toThrow(/no option kind/);
  const watcher = await engine.watch();
  const one = { box: clip[0].boxes[0], score: 0.9 };
  for (const detections of [[{ ...one, score: 90 }], Array(2001).fill(one)]) {
    await expect(watcher.update(frames[0], { detections })).rejects.toThrow(/options\.detections/);
  }
  const call = watcher.update(frames[0], { detections: [one] });
  const second = watcher.update(frames[0]);
  const closing = engine.close();
  await expect(second).rejects.toMatchObject({ code: 'BUSY' });
  expect(await call).toMatchObject([{ id: 0 }]);
  await closing;
  await expect(watcher.update(frames[0])).rejects.toMatchObject({ code: 'CLOSED' });
  await expect(engine.watch()).rejects.toMatchObject({ code: 'CLOSED' });
});
