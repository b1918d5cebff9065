import { describe, expect, test } from 'vitest';
import { createScene } from '../../examples/scene/index.js';
import type { Box, Point, TrackResult } from '../../lib/index.js';
import { centreOf, overlap, shifted } from '../../lib/support/box.js';
import { realClip } from '../support/clips.js';
import { plainClip, trackAll, useEngine } from './support.js';

const opened = useEngine();
const range = (from: number, to: number) => Array.from({ length: to - from }, (_, i) => from + i);

function expectNeverOffTarget(results: TrackResult[], truth: Box[]) {
  const off = results.filter(
    ({ status, box }, i) => status === 'tracking' && overlap(box, truth[i]) === 0,
  );
  expect(off).toEqual([]);
}

function expectEndsOnTarget(results: TrackResult[], truth: Box[], counts: object) {
  const last = results.length - 1;
  expect(results[last]).toMatchObject({ status: 'tracking', ...counts });
  expect(overlap(results[last].box, truth[last])).toBeGreaterThan(0.5);
  expectNeverOffTarget(results, truth);
}

describe('on real video', () => {
  test('a blackout is a loss within three frames, and the target is found again after it', async (context) => {
    const { frames, truth } = await realClip(context, 'uav123-car10', 60);
    for (const frame of frames.slice(20, 35)) frame.data.fill(16);
    const results = await trackAll(opened.engine, frames, truth[0]);
    expect(results.slice(22, 35).map(({ status }) => status)).toEqual(Array(13).fill('lost'));
    expect(Math.max(...results.slice(20, 35).map(({ confidence }) => confidence))).toBeLessThan(
      0.5,
    );
    // Another car could have taken its place unseen.
    expectEndsOnTarget(results, truth, { recoveries: 1, identity: 1 });
  });

  test('after a cut forward in time, the target is found elsewhere, unless recovery is off', async (context) => {
    const { frames, truth } = await realClip(context, 'uav123-bike1', 130);
    // The cut also rolls the picture to the left, so that the target is far from where it was.
    const kept = [...range(0, 20), ...range(60, 130)];
    const clip = kept.map((index, i) => {
      const { data } = frames[index];
      const rolled = () =>
        data.map((_, at) => {
          const row = at < 1280 * 720 ? 1280 : 640;
          return data[at - (at % row) + ((at + 0.2 * row) % row)];
        });
      return { ...frames[index], time: i / 10, data: i < 20 ? data : rolled() };
    });
    expect(frames[0]).toMatchObject({ format: 'i420', stride: 1280 });
    const boxes = kept.map((index, i) => ({
      ...truth[index],
      x: truth[index].x - (i < 20 ? 0 : 256),
    }));
    expectEndsOnTarget(await trackAll(opened.engine, clip, truth[0]), boxes, { identity: 1 });
    const without = await trackAll(opened.engine, clip.slice(0, 50), truth[0], { recovery: false });
    expect(without.at(-1)?.status).toBe('lost');
  });

  test('after a stall of 3 s, the target is found where it has gone', async (context) => {
    const { frames, truth } = await realClip(context, 'uav123-car16_1', 80);
    const shown = [...range(0, 20), ...Array(8).fill(19), ...range(50, 80)];
    const clip = shown.map((index, i) => ({
      ...frames[index],
      time: i < 20 || i >= 28 ? index / 10 : 2 + (i - 20) * 0.37,
    }));
    const boxes = shown.map((index) => truth[index]);
    expectEndsOnTarget(await trackAll(opened.engine, clip, truth[0]), boxes, { identity: 1 });
  });

  test('dropped frames do no harm', async (context) => {
    const { frames, truth } = await realClip(context, 'uav123-car10', 80);
    const kept = range(0, 80).filter((i) => i < 8 || i % 8 < 3);
    const results = await trackAll(
      opened.engine,
      kept.map((i) => frames[i]),
      truth[0],
    );
    expectEndsOnTarget(
      results,
      kept.map((i) => truth[i]),
      { recoveries: 0 },
    );
  });

  test('a start from a point finds the object', async (context) => {
    for (const name of ['uav123-car10', 'uav123-person11']) {
      const { frames, truth } = await realClip(context, name, 1);
      const tracker = await opened.engine.track(frames[0], centreOf(truth[0]));
      expect(overlap(tracker.result.box, truth[0]), name).toBeGreaterThan(0.5);
      await tracker.close();
    }
  });
});

describe('on a rendered scene', () => {
  const size = { width: 480, height: 270, frames: 160 };

  test('a lookalike passes and a tree hides the target, and it keeps or finds the right one', async () => {
    const scene = createScene(size);
    const truth = range(0, 160).map((i) => scene.truth(i));
    const results = await trackAll(opened.engine, range(0, 160).map(scene.frame), truth[0].box);
    expectEndsOnTarget(
      results,
      truth.map(({ box }) => box),
      { recoveries: 1 },
    );
    const hidden = results.filter((_, i) => truth[i].visible === 0);
    expect(hidden.length).toBeGreaterThan(5);
    expect(hidden.filter(({ status }) => status === 'tracking')).toEqual([]);
  });

  test('restored from a snapshot at every frame, it gives the same results through all that', async () => {
    const scene = createScene(size);
    const frames = range(0, 130).map(scene.frame);
    const expected = await trackAll(opened.engine, frames, scene.truth(0).box);
    let tracker = await opened.engine.track(frames[0], scene.truth(0).box);
    for (const i of range(1, frames.length)) {
      const snapshot = await tracker.snapshot();
      await tracker.close();
      tracker = await opened.engine.restore(snapshot);
      expect(await tracker.update(frames[i])).toEqual(expected[i]);
    }
    await tracker.close();
  });

  test('if the target is gone and only a lookalike comes, it stays lost', async () => {
    const [present, gone] = [true, false].map((target) =>
      createScene({ ...size, occluder: false, target }),
    );
    const frames = [...range(0, 20).map(present.frame), ...range(20, 100).map(gone.frame)];
    const results = await trackAll(opened.engine, frames, present.truth(0).box);
    expect(results[23].status).toBe('lost');
    expect(results.slice(20).filter(({ status }) => status === 'tracking')).toEqual([]);
  });
});

describe('when the target is suddenly 110 pixels away', () => {
  const { frames, truth } = plainClip(48);
  const jumped = frames.map((frame, i) => {
    const row = 3 * frame.width;
    const data = frame.data.map((_, at) => frame.data[at - (at % row) + ((at + 3 * 110) % row)]);
    return { ...frame, data: i < 10 ? frame.data : data, time: i / 10 };
  });

  /** The statuses from the jump on. */
  async function statuses(shiftAt: (frame: number) => Point | undefined) {
    const tracker = await opened.engine.track(jumped[0], truth[0]);
    const all = [];
    for (const i of range(1, 48)) {
      all.push((await tracker.update(jumped[i], { cameraShift: shiftAt(i) })).status);
    }
    await tracker.close();
    return all.slice(9);
  }

  test('a camera that is known to have moved so never loses it', async () => {
    const found = await statuses((i) => ({ x: i === 10 ? -110 : 0, y: 0 }));
    expect(new Set(found)).toEqual(new Set(['tracking']));
  });

  test('an unknown camera finds it again', async () => {
    expect((await statuses(() => undefined)).at(-1)).toBe('tracking');
  });
});

test('a target at rest keeps its identity through a picture that does not change', async () => {
  const { frames, truth } = plainClip(6);
  const shown = [...Array(20).fill(0), ...range(1, 6)];
  const clip = shown.map((index, i) => ({ ...frames[index], time: i / 10 }));
  const results = await trackAll(opened.engine, clip, truth[0]);
  expect(results.filter(({ status }) => status !== 'tracking')).toEqual([]);
  expectEndsOnTarget(
    results,
    shown.map((index) => truth[index]),
    { identity: 0 },
  );
});

test('a correction moves the track at once, and ends a search', async () => {
  const { frames, truth } = plainClip(14);
  const tracker = await opened.engine.track(frames[0], shifted(truth[0], { x: 70, y: 40 }));
  const blank = { ...frames[0], data: frames[0].data.map(() => 0), time: undefined };
  for (let i = 0; i < 4; i++) await tracker.update(blank);
  expect(await tracker.correct(frames[5], truth[5])).toEqual({
    box: truth[5],
    status: 'tracking',
    confidence: 1,
    recoveries: 1,
    identity: 1,
    alternatives: [],
  });
  const results = [];
  for (const frame of frames.slice(6)) results.push(await tracker.update(frame));
  expectEndsOnTarget(results, truth.slice(6), { recoveries: 1 });
  await tracker.close();
});
