import { describe, expect, test } from 'vitest';
import { createScene } from '../../examples/scene/index.js';
import { Engine } from '../../lib/index.js';
import { centreOf, overlap, shifted } from '../../lib/support/box.js';
import { Random } from '../../lib/support/random.js';
import { realClip } from '../support/clips.js';
import { plainClip, trackAll, useEngine } from './support.js';

const opened = useEngine();
const holds = ({ status, box }, truth) => status === 'tracking' && overlap(box, truth) > 0.3;

/** The results from the second frame on. */
async function run({ frames, truth }, optionsAt, engine = opened.engine) {
  const tracker = await engine.track(frames[0], truth[0]);
  const results = [];
  for (const [i, frame] of frames.entries()) {
    if (i > 0) results.push(await tracker.update(frame, optionsAt(i)));
  }
  await tracker.close();
  return results;
}

describe("a caller's camera shift", () => {
  test('that is 60 px off loses no car in plain view', async (context) => {
    const clip = await realClip(context, 'uav123-car10', 30);
    const results = await run(clip, (i) => (i === 15 ? { cameraShift: { x: 60, y: 0 } } : {}));
    expect(results.filter((result, i) => !holds(result, clip.truth[i + 1]))).toEqual([]);
  });

  test('out of the frame and back leaves a hidden target where it was', async () => {
    const { frames, truth } = plainClip(14);
    const dark = frames.map((frame, i) =>
      i < 6 ? frame : { ...frame, data: frame.data.map(() => 0) },
    );
    const end = async (away: number) => {
      const shiftAt = (i: number) => ({ cameraShift: { x: { 8: -away, 11: away }[i] ?? 0, y: 0 } });
      return centreOf((await run({ frames: dark, truth }, shiftAt)).at(-1).box).x;
    };
    expect(Math.abs((await end(800)) - (await end(0)))).toBeLessThan(5);
  });
});

describe("a caller's boxes", () => {
  test('a correction onto bare pavement is doubted, and the target is kept', async (context) => {
    const { frames, truth } = await realClip(context, 'uav123-group1_1', 25);
    const tracker = await opened.engine.track(frames[0], truth[0]);
    for (const frame of frames.slice(1, 15)) await tracker.update(frame);
    const wrong = await tracker.correct(frames[15], { x: 400, y: 300, width: 40, height: 105 });
    expect(wrong.status).toBe('uncertain');
    expect(wrong.confidence).toBeLessThan(0.7);
    for (const frame of frames.slice(16)) await tracker.update(frame);
    expect(holds(tracker.result, truth[24])).toBe(true);
    await tracker.close();
  });

  test('a correction onto someone else raises the identity, and one onto the target does not', async () => {
    const scene = createScene({ width: 480, height: 270, frames: 60, occluder: false });
    const tracker = await opened.engine.track(scene.frame(0), scene.truth(0).box);
    await tracker.update(scene.frame(1));
    expect((await tracker.correct(scene.frame(2), scene.truth(2).box)).identity).toBe(0);
    expect((await tracker.correct(scene.frame(3), scene.truth(3).lookalike)).identity).toBe(1);
    expect(holds(await tracker.update(scene.frame(4)), scene.truth(4).lookalike)).toBe(true);
    await tracker.close();
  });

  test('detections with noise, gaps and false boxes do no harm', async (context) => {
    const clip = await realClip(context, 'uav123-group1_1', 60);
    const random = new Random(1);
    const noise = (reach: number) => ({
      x: random.between(-reach, reach),
      y: random.between(-reach, reach),
    });
    const detectionsAt = (i: number) => {
      const [box, chance] = [clip.truth[i], random.uniform()];
      const moved = shifted(box, noise(chance < 0.1 ? 200 : 8));
      return { detections: chance > 0.8 ? [] : [{ box: moved, score: 0.9 }] };
    };
    const fit = (results) =>
      results.reduce(
        (sum, { box, status }, i) =>
          sum + (status === 'tracking') * overlap(box, clip.truth[i + 1]),
        0,
      );
    expect(fit(await run(clip, detectionsAt))).toBeGreaterThanOrEqual(
      0.995 * fit(await run(clip, () => ({}))),
    );
  });

  test('a detection leads the search to a target that returns far away', async (context) => {
    const [before, after] = [0, 1].map(() =>
      createScene({ frames: 20, lookalike: false, occluder: false }),
    );
    const move = (frame) => {
      const data = new Uint8Array(frame.data.length);
      data.set(frame.data.subarray(3 * (200 * 1280 + 450)));
      return { ...frame, data };
    };
    const frames = [...Array(16).keys()].map((i) => {
      const frame = (i < 4 ? before : after).frame(i);
      return {
        ...(i < 4 ? frame : i < 8 ? { ...frame, data: frame.data.fill(0) } : move(frame)),
        time: i / 2,
      };
    });
    const truth = frames.map((_, i) =>
      shifted(before.truth(i).box, { x: -450, y: -200 }, Number(i >= 8)),
    );
    // It has no proposer, with which it would find the target by itself.
    const engine = await Engine.open({ model: 'test/fixtures/0.1.0/model.safetensors' });
    context.onTestFinished(() => engine.close());
    const told = await run(
      { frames, truth },
      (i) => ({
        detections: i < 8 ? [] : [{ box: truth[i], score: 0.9 }],
      }),
      engine,
    );
    expect(holds(told.at(-1), truth[15])).toBe(true);
    expect(holds((await run({ frames, truth }, () => ({}), engine)).at(-1), truth[15])).toBe(false);
  });
});

describe('a box that holds no object is not sure of itself', () => {
  const { frames, truth } = plainClip(8);
  const grey = frames.map((frame) => ({ ...frame, data: frame.data.map(() => 128) }));
  const grass = shifted(truth[0], { x: -60, y: 90 });

  test.for([
    ['on bare grass', frames, grass, 0.8],
    ['on a flat grey frame', grey, grass, 0.3],
    ['of 1e-30 px', frames, { ...grass, width: 1e-30, height: 1e-30 }, 0.7],
  ])('%s', async ([, clip, box, most]) => {
    const results = await trackAll(opened.engine, clip, box);
    expect(Math.max(...results.map(({ confidence }) => confidence))).toBeLessThan(most);
  });
});

test('a click on a walker leaves out their shadow', async () => {
  for (const seed of [1, 2, 3]) {
    const { frames, truth } = plainClip(1, seed);
    const tracker = await opened.engine.track(frames[0], centreOf(truth[0]));
    expect(overlap(tracker.result.box, truth[0])).toBeGreaterThan(0.65);
    await tracker.close();
  }
});

test.for([
  ['monochrome', (value: number, luma: boolean) => (luma ? value : 128)],
  ['the other polarity', (value: number, luma: boolean) => (luma ? 251 - value : 128)],
  [
    'a fifth of the exposure',
    (value: number, luma: boolean) => (value + 4 * (luma ? 16 : 128)) / 5,
  ],
])('a switch to %s keeps the target', async ([, change], context) => {
  const { frames, truth } = await realClip(context, 'uav123-group1_1', 35);
  for (const frame of frames.slice(15))
    frame.data = frame.data.map((value, at) => change(value, at < 1280 * 720));
  const results = await trackAll(opened.engine, frames, truth[0]);
  expect(results.slice(25).filter((result, i) => !holds(result, truth[25 + i]))).toEqual([]);
});
