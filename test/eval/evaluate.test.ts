import { copyFileSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { evaluate, openDataset, readFrames, score } from '../../lib/eval/index.js';
import { codeFingerprint } from '../../lib/eval/results/fingerprints.js';
import { cpuAddonFile } from '../../lib/runtime/native.js';
import { writeAtomically } from '../../lib/support/files.js';
import { ffmpeg } from '../support/files.js';
import {
  addFiles,
  box,
  clips,
  film,
  folderWith,
  range,
  rows,
  squareAt,
  squareEngine,
} from './fixtures.js';

const linesOf = (...path) =>
  readFileSync(join(...path), 'utf8')
    .trim()
    .split('\n');

test('a run keeps boxes, statuses and times', async () => {
  const dataset = await openDataset(clips({ a: 10 }));
  const [engine, out] = [squareEngine(), folderWith()];
  await evaluate(dataset, { engine, out, tracker: { blindAt: [3] } });
  expect(linesOf(out, 'a.txt').slice(0, 2)).toEqual([
    '4.000,20.000,12.000,12.000',
    '6.000,20.000,12.000,12.000',
  ]);
  const [metrics] = await score(dataset, [out]);
  expect(metrics).toMatchObject({
    precision: 0.9,
    offTarget: 0,
    held: 8 / 9,
    fps: expect.any(Number),
  });
  expect(metrics.calibration.map(({ frames, onTarget }) => [frames, onTarget])).toEqual([
    [1, 0],
    [8, 1],
  ]);
  expect(engine.open).toBe(0);
});

test('seeds and starts are added to a folder without repeating a run', async () => {
  const dataset = await openDataset(clips({ a: 12 }));
  const [engine, out, once] = [squareEngine(), folderWith(), folderWith()];
  const options = { engine, out, tracker: { seed: 7, blindAt: [1] } };
  await evaluate(dataset, options);
  expect(await evaluate(dataset, { ...options, seeds: 3, starts: 4 })).toMatchObject({
    made: 11,
    resumed: 1,
  });
  expect(engine.starts.map(({ frame, options }) => `${options.seed}@${frame}`).sort()).toEqual(
    [7, 8, 9].flatMap((seed) => [0, 3, 6, 9].map((frame) => `${seed}@${frame}`)),
  );
  for (const start of engine.starts) expect(start.box).toEqual(box(...squareAt(start.frame)));

  const [all] = await score(dataset, [out]);
  expect(all).toMatchObject({ seeds: 3, starts: 4 });
  expect(all.precision).toBeCloseTo((11 / 12 + 3) / 4, 12);

  await evaluate(dataset, { ...options, out: once });
  const [, other] = await score(dataset, [out, once]);
  expect(other.starts).toBe(1);
  expect(other.versusFirst.success.difference).toBeCloseTo(0, 12);
});

test('shards that share a folder, and a resumed run, give the files of one whole run', async () => {
  const root = clips({ a: 5, b: 5, c: 5 });
  const [whole, parts] = [folderWith(), folderWith()];
  const run = async (out, shard, more) =>
    evaluate(await openDataset(root, { shard }), {
      engine: squareEngine(),
      out,
      tracker: { jitter: 2 },
      ...more,
    });
  await run(whole);
  await Promise.all([1, 2].map((index) => run(parts, { index, count: 2 })));
  for (const name of ['b.txt', 'c.txt']) rmSync(join(parts, name));

  const stopper = new AbortController();
  const onProgress = ({ done }) => done === 7 && stopper.abort();
  await expect(run(parts, undefined, { signal: stopper.signal, onProgress })).rejects.toThrow(
    /abort/,
  );
  expect(await run(parts)).toMatchObject({ made: 1, resumed: 2 });
  for (const name of ['a.txt', 'b.txt', 'c.txt'])
    expect(linesOf(parts, name)).toEqual(linesOf(whole, name));
});

test('results of another model, other options, or other code are never mixed in', async () => {
  const root = clips({ a: 4 });
  const out = folderWith();
  const run = async (options) =>
    evaluate(await openDataset(root), {
      engine: squareEngine(),
      out,
      tracker: { jitter: 1, seed: 0 },
      ...options,
    });
  await run();
  expect(await run({ tracker: { seed: 0, jitter: 1 } })).toMatchObject({ made: 0 });
  await expect(run({ engine: squareEngine('other') })).rejects.toThrow(
    /model was "square" and is "other"/,
  );
  await expect(run({ tracker: { jitter: 2 } })).rejects.toThrow(
    /tracker was .* and is \{"jitter":2\}/,
  );
  await expect(run({ out: folderWith({ 'a.txt': 'theirs' }) })).rejects.toThrow(/is not empty/);

  addFiles(root, { 'a/groundtruth.txt': rows(range(4, 1).map(squareAt)) });
  expect(await run()).toMatchObject({ made: 1 });
  const manifest = JSON.parse(readFileSync(join(out, 'kestrel.json')));
  addFiles(out, { 'kestrel.json': JSON.stringify({ ...manifest, code: 'older' }) });
  await expect(run()).rejects.toThrow(/code was "older"/);
});

test.for([3, 5])(
  'an annotation of %i rows for 4 frames is refused before any tracking',
  async (count) => {
    const root = clips({ 0: 4, a: 4 });
    addFiles(root, { 'a/groundtruth.txt': rows(range(count).map(squareAt)) });
    const [engine, out] = [squareEngine(), join(folderWith(), 'out')];
    await expect(evaluate(await openDataset(root), { engine, out })).rejects.toThrow(
      `groundtruth.txt: has ${count} rows, but there are 4 frames`,
    );
    expect([existsSync(out), engine.starts]).toEqual([false, []]);
  },
);

test('a clip that opens without its target is started when it appears', async () => {
  const root = clips({ a: 5 });
  addFiles(root, { 'a/groundtruth.txt': rows(['NaN', 'NaN', ...range(3, 2).map(squareAt)]) });
  const [dataset, out] = [await openDataset(root), folderWith()];
  await evaluate(dataset, { engine: squareEngine(), out });
  expect(linesOf(out, 'a.txt')).toHaveLength(5);
  expect((await score(dataset, [out]))[0]).toMatchObject({ precision: 1, held: 1 });
});

test('the reset protocol restarts five frames after a failure', async () => {
  const corners = ([x, y, w, h]) => [x, y, x + w, y, x + w, y + h, x, y + h];
  const root = folderWith({ 'a/groundtruth.txt': rows(range(20).map(squareAt).map(corners)) });
  film(join(root, 'a/color/%08d.jpg'), 20);
  const [dataset, engine, out] = [await openDataset(root), squareEngine(), folderWith()];
  await evaluate(dataset, { engine, out, seeds: 2, tracker: { blindAt: [2, 4, 18] } });
  const codes = linesOf(out, 'baseline/a/a_002.txt').map((line) => (line.length > 1 ? '.' : line));
  expect(codes.join('')).toBe('1.200001..........20');
  expect(engine.starts.at(-1)).toMatchObject({ frame: 7, box: box(17.5, 19.5, 13, 13) });
  expect((await score(dataset, [out]))[0]).toMatchObject({ accuracy: 1, robustness: 10, seeds: 2 });
  expect(engine.open).toBe(0);
  await expect(
    evaluate(dataset, { engine, out, starts: 2, tracker: { blindAt: [2, 4, 18] } }),
  ).rejects.toThrow(RangeError);
});

test('a run is made again when a later image changes, and outdated seeds are not scored', async () => {
  const root = folderWith({ 'a/groundtruth.txt': rows(range(4).map(squareAt)) });
  film(join(root, 'a/%d.jpg'), 4);
  const [dataset, out] = [await openDataset(root), folderWith()];
  await evaluate(dataset, { engine: squareEngine(), out, seeds: 2 });
  copyFileSync(join(root, 'a/1.jpg'), join(root, 'a/4.jpg'));
  expect(await evaluate(dataset, { engine: squareEngine(), out })).toMatchObject({ made: 1 });
  expect(linesOf(out, 'a.txt')[3]).toBe('4.000,20.000,12.000,12.000');
  await expect(score(dataset, [out])).rejects.toThrow(/seed2-start1\/a\.txt: was made from other/);
});

test.for([
  ['lib/runtime/layout.ts', true],
  ['lib/video/ffmpeg.ts', true],
  [cpuAddonFile, true],
  ['lib/patrol/cycle.ts', false],
])('a change to %s outdates results: %s', async ([file, outdates]) => {
  const root = folderWith({ 'lib/index.ts': '', [file]: 'old' });
  const before = await codeFingerprint(join(root, 'lib'), root);
  addFiles(root, { [file]: 'new' });
  expect((await codeFingerprint(join(root, 'lib'), root)) !== before).toBe(outdates);
});

test('a video whose pixels are not square is tracked in the pixels of its annotation', async () => {
  const root = clips({ a: 6 });
  const video = join(root, 'a/video.mp4');
  ffmpeg('-i', [video], '-c copy -aspect 4:1', [join(root, 'a/wide.mp4')]);
  rmSync(video);
  const [dataset, out] = [await openDataset(root), folderWith()];
  await evaluate(dataset, { engine: squareEngine(), out });
  expect((await score(dataset, [out]))[0].success).toBeCloseTo(20 / 21, 12);

  const [displayed] = (await openDataset(root, { displayedPixels: true })).sequences;
  const sizes = new Set();
  for await (const { data } of readFrames(displayed, { engine: squareEngine() }))
    sizes.add(data.length);
  expect([...sizes]).toEqual([256 * 64 * 1.5]);
});

test('a write that fails part of the way names its file', async () => {
  const path = join(folderWith(), 'a.txt');
  function* filling() {
    yield 'a';
    throw Object.assign(new Error('ENOSPC: no space left on device, write'), { code: 'ENOSPC' });
  }
  await expect(writeAtomically(path, filling())).rejects.toMatchObject({
    code: 'ENOSPC',
    message: expect.stringContaining(`cannot write ${path}: ENOSPC`),
  });
});
