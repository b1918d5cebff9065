import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { overlap, sizeOf } from '../../lib/support/box.js';
import { Random } from '../../lib/support/random.js';
import { plainClip, trackAll, useEngine } from './support.js';

const opened = useEngine();
const { frames, truth } = plainClip(10);
const [first] = frames;

/** The first frame, panned by whole pixels. */
function panned(right: number, index: number) {
  const data = first.data.map((_, i) => {
    const column = Math.floor(i / 3) % first.width;
    return first.data[i + 3 * (Math.max(column - right, 0) - column)];
  });
  return { ...first, data, time: index / 30 };
}

test.for([
  ['very thin', { x: truth[0].x + 6, y: truth[0].y - 20, width: 2, height: 70 }],
  ['fractional', { ...truth[0], x: truth[0].x + 0.37, width: 13.21 }],
  ['a few pixels wide', { x: truth[0].x + 4, y: truth[0].y + 6, width: 5, height: 5 }],
  ['the whole frame', { x: 0, y: 0, width: 320, height: 240 }],
] as const)('a box that is %s tracks', async ([, box]) => {
  const results = await trackAll(
    opened.engine,
    [0, 1, 2, 3, 4, 5].map((i) => panned(i, i)),
    box,
  );
  const last = results[5];
  expect(last.status).toBe('tracking');
  expect(overlap(last.box, { ...box, x: box.x + 5 })).toBeGreaterThan(0.3);
});

test('a box that is partly outside tracks', async () => {
  const height = Math.round(truth[0].y + 0.75 * truth[0].height);
  const cut = [0, 1, 2, 3, 4, 5]
    .map((i) => panned(i, i))
    .map((frame) => {
      return { ...frame, height, data: frame.data.subarray(0, 3 * frame.width * height) };
    });
  const last = (await trackAll(opened.engine, cut, truth[0]))[5];
  expect(last.status).toBe('tracking');
  expect(overlap(last.box, { ...truth[0], x: truth[0].x + 5 })).toBeGreaterThan(0.5);
});

test('a box far smaller than a pixel gives finite results', async () => {
  const results = await trackAll(opened.engine, frames, {
    x: 50,
    y: 50,
    width: 1e-9,
    height: 1e-300,
  });
  expect(
    results
      .flatMap(({ box, confidence }) => [...Object.values(box), confidence])
      .every(Number.isFinite),
  ).toBe(true);
});

test.for([
  ['bgr', 'bgr24', {}],
  ['rgba', 'rgba', {}],
  ['bgra', 'bgra', {}],
  ['gray', 'gray', {}],
  ['nv12', 'nv12', { matrix: 'bt601', range: 'limited' }],
  ['i420', 'yuv420p', { matrix: 'bt709', range: 'full' }],
  ['yuyv', 'yuyv422', { matrix: 'bt709', range: 'limited' }],
] as const)(
  'a clip in %s gives nearly the track that it does in rgb',
  async ([format, name, colour]) => {
    const scale =
      'matrix' in colour
        ? `-vf scale=out_color_matrix=${colour.matrix}:out_range=${colour.range}`
        : '-an';
    const args = `-v error -f rawvideo -pix_fmt rgb24 -s 320x240 -i - ${scale} -pix_fmt ${name} -f rawvideo -`;
    const input = Buffer.concat(frames.map(({ data }) => data));
    const all = execFileSync('ffmpeg', args.split(' '), { input, maxBuffer: 2 ** 26 });
    const length = all.length / frames.length;
    const converted = frames.map((frame, i) => ({
      ...frame,
      ...colour,
      format,
      data: all.subarray(i * length, (i + 1) * length),
    }));
    const expected = await trackAll(opened.engine, frames, truth[0]);
    const results = await trackAll(opened.engine, converted, truth[0]);
    expect(Math.min(...results.map(({ box }, i) => overlap(box, expected[i].box)))).toBeGreaterThan(
      0.75,
    );
  },
);

test('when the frames change size, the boxes follow in the new pixels', async () => {
  const doubled = frames.slice(5).map((frame) => {
    const at = (i: number) =>
      3 * (Math.floor(i / 3 / 1280) * 320 + Math.floor(((i / 3) % 640) / 2)) + (i % 3);
    return {
      ...frame,
      width: 640,
      height: 480,
      data: new Uint8Array(640 * 480 * 3).map((_, i) => frame.data[at(i)]),
    };
  });
  const last = (await trackAll(opened.engine, [...frames.slice(0, 5), ...doubled], truth[0]))[9];
  const { x, y, width, height } = truth[9];
  expect(
    overlap(last.box, { x: 2 * x, y: 2 * y, width: 2 * width, height: 2 * height }),
  ).toBeGreaterThan(0.6);
});

test.for([
  ['absent', () => undefined],
  ['frozen', () => 7],
  ['running backwards', (i: number) => -i],
  ['in bursts', (i: number) => Math.floor(i / 3) / 10 + i * 1e-7],
  ['days apart', (i: number) => i * 1e5],
] as const)('times that are %s do no harm', async ([, timeOf]) => {
  const results = await trackAll(
    opened.engine,
    frames.map((frame, i) => ({ ...frame, time: timeOf(i) })),
    truth[0],
  );
  expect(results[9].status).toBe('tracking');
  expect(overlap(results[9].box, truth[9])).toBeGreaterThan(0.6);
});

test('black, white and noise frames are lost, with a box of bounded size, and teach nothing', async () => {
  const random = new Random(1);
  const tracker = await opened.engine.track(first, truth[0]);
  await tracker.update(first);
  const learned = async () => (await tracker.snapshot()).slice(-1_000_000);
  const before = await learned();
  const frame = opened.engine.createFrame({ width: 320, height: 240, format: 'gray' });
  for (let i = 0; i < 90; i++) {
    frame.data.set(frame.data.map(() => [0, 255, 256 * random.uniform()][Math.floor(i / 30)]));
    const { box, status, confidence } = await tracker.update(frame);
    expect(sizeOf(box) / sizeOf(truth[0])).toBeCloseTo(1, 0);
    expect(confidence).toBeLessThan(0.5);
    if (i >= 5) expect(status).toBe('lost');
  }
  expect(Buffer.compare(await learned(), before)).toBe(0);
  frame.close();
  await tracker.close();
});
