import { execFileSync } from 'node:child_process';
import {
  existsSync,
  linkSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { rectangleFiller } from '../../lib/video/fill.js';
import { Rendering } from '../../lib/video/index.js';
import { COLOURS, drawMarks } from '../../lib/video/overlay.js';
import { ffmpeg, scratch } from '../support/files.js';
import { colourError, counting, frameMaker, readAll } from './support.js';

const at = scratch();
const clip = at('my clip.mp4');
beforeAll(() => void ffmpeg(counting(2), [clip]));

const BLUE = [40, 90, 200];
const box = { x: 60, y: 60, width: 20, height: 30 };
const mark = { box, status: 'tracking', confidence: 0.9 };

function blueFrame(description = {}) {
  const frame = frameMaker().createFrame({
    width: 160,
    height: 120,
    format: 'rgb',
    ...description,
  });
  rectangleFiller(frame.data, frame, BLUE)(0, 0, frame.width, frame.height);
  return frame;
}

test.each([
  { format: 'rgb' },
  { format: 'rgba', width: 161, height: 121 },
  { format: 'i420', matrix: 'bt709', range: 'limited' },
  { format: 'i420', matrix: 'bt601', range: 'full', width: 161, height: 121 },
])('%o is written in its own colours, with the box in that of the status', async (description) => {
  const frame = blueFrame(description);
  const before = frame.data.slice();
  const rendering = await Rendering.open(at('new folder', '-100%d.mp4'), clip);
  rendering.info = { live: false, frameRate: 10 };
  const statuses = Object.keys(COLOURS);
  for (const status of statuses) await rendering.add(frame, { ...mark, status });
  await rendering.close();
  expect(frame.data).toEqual(before);

  const { frames } = await readAll(rendering.path);
  expect(frames.map(({ time }) => time)).toEqual([0, 0.1, 0.2].map((t) => expect.closeTo(t)));
  frames.forEach((written, i) => {
    expect(colourError(written, 130, 100, BLUE)).toBeLessThan(7);
    const errors = statuses.map((status) => colourError(written, 59, 75, COLOURS[status]));
    expect(errors.indexOf(Math.min(...errors))).toBe(i);
  });
});

test('the overlay leaves the target clear, and shows the confidence', () => {
  const [low, high] = [0.25, 0.9].map((confidence) => {
    const frame = blueFrame();
    drawMarks(frame.data, frame, [{ ...mark, confidence }]);
    return frame;
  });
  expect([colourError(low, 60, 60, BLUE), colourError(low, 79, 89, BLUE)]).toEqual([0, 0]);
  expect(colourError(low, 80, 90, COLOURS.tracking)).toBe(0);
  expect(low.data).not.toEqual(high.data);
});

test('a box past the edge does not wrap round, and its label stays in view', () => {
  const frame = blueFrame();
  drawMarks(frame.data, frame, [{ ...mark, box: { x: 150, y: -1e6, width: 1e6, height: 2e6 } }]);
  expect(colourError(frame, 149, 50, COLOURS.tracking)).toBe(0);
  for (let x = 0; x < 140; x++) expect(colourError(frame, x, 50, BLUE)).toBe(0);
  expect(colourError(frame, 100, 119, BLUE)).toBeGreaterThan(100);
});

test("a live source's video keeps real time", async () => {
  const rendering = await Rendering.open(at('live.mkv'), clip);
  rendering.info = { live: true, frameRate: 30 };
  for (let i = 0; i < 5; i++) await sleep(400, await rendering.add(blueFrame(), mark));
  await rendering.close();
  expect((await readAll(rendering.path)).frames.at(-1).time).toBeGreaterThan(0.35);
});

test('the source is never the output, under any name', async () => {
  const before = readFileSync(clip);
  symlinkSync(clip, at('soft.mp4'));
  linkSync(clip, at('hard.mp4'));
  const url = pathToFileURL(clip).href;
  const pipelines = [
    `gst:filesrc location="${clip}" ! decodebin`,
    `gst:filesrc location="${clip}"!decodebin`,
    `gst:uridecodebin uri=${url}`,
  ];
  for (const source of [clip, url, [clip], ...pipelines]) {
    for (const path of [clip, `${at()}/./my clip.mp4`, at('soft.mp4'), at('hard.mp4')]) {
      await expect(Rendering.open(path, source)).rejects.toThrow(/would overwrite the source/);
    }
  }
  expect(readFileSync(clip)).toEqual(before);
});

test('nothing is written without a frame, or under an unknown type', async () => {
  await (await Rendering.open(at('none.mp4'), clip)).close();
  expect(existsSync(at('none.mp4'))).toBe(false);
  await expect(Rendering.open(at('boxes.json'), clip)).rejects.toThrow(RangeError);
});

test('a file that cannot be written is an error that names it', async () => {
  mkdirSync(at('folder.mp4'));
  const rendering = await Rendering.open(at('folder.mp4'), clip);
  await expect(rendering.add(blueFrame(), mark)).rejects.toMatchObject({
    code: 'VIDEO_FAILED',
    message: expect.stringMatching(/folder\.mp4: it is not an ordinary file/),
  });
});

test('any number of objects is drawn, each with its id and its trail', async () => {
  const rendering = await Rendering.open(at('many.mp4'), clip);
  const walking = (id, step) => ({
    ...mark,
    id,
    box: { x: 10 + 40 * step, y: 30 + 60 * id, width: 16, height: 16 },
  });
  await rendering.add(blueFrame(), []);
  for (const step of [0, 1, 2])
    await rendering.add(blueFrame(), [walking(0, step), walking(1, step)]);
  await rendering.add(blueFrame(), [walking(1, 3)]);
  await rendering.close();
  const { frames } = await readAll(rendering.path);
  const trails = frames.map((frame) => [38, 98].map((y) => colourError(frame, 35, y, BLUE) > 60));
  expect(trails).toEqual([
    [false, false],
    [false, false],
    [true, true],
    [true, true],
    [false, true],
  ]);

  const labelled = [{ id: 1 }, { id: 2 }, { id: 2, kind: 'person' }].map((name) => {
    const frame = blueFrame();
    drawMarks(frame.data, frame, [{ ...mark, ...name }]);
    return frame.data.join();
  });
  expect(new Set(labelled).size).toBe(3);
});

test('an old file stays until the new one is finished, and keeps its link and its mode', async () => {
  writeFileSync(at('old.mp4'), 'old', { mode: 0o600 });
  symlinkSync(at('old.mp4'), at('latest.mp4'));
  const rendering = await Rendering.open(at('latest.mp4'), clip);
  for (let i = 0; i < 20; i++) await rendering.add(blueFrame(), mark);
  expect(readFileSync(at('old.mp4'), 'utf8')).toBe('old');
  await rendering.close();
  expect((await readAll(at('old.mp4'))).frames).toHaveLength(20);
  expect(lstatSync(at('latest.mp4')).isSymbolicLink()).toBe(true);
  expect(statSync(at('old.mp4')).mode & 0o777).toBe(0o600);
});

test.each(['mp4', 'mkv'])('an old %s outlasts a rendering that runs out of room', async (type) => {
  const folder = at(`full-${type}`);
  mkdirSync(join(folder, 'bin'), { recursive: true });
  const real = execFileSync('sh', ['-c', 'command -v ffmpeg'], { encoding: 'utf8' }).trim();
  const limited = `#!/bin/sh\ntrap '' XFSZ\nulimit -f 1\nexec ${real} "$@"\n`;
  writeFileSync(join(folder, 'bin/ffmpeg'), limited, { mode: 0o755 });
  vi.stubEnv('PATH', `${folder}/bin:${process.env.PATH}`);
  onTestFinished(() => void vi.unstubAllEnvs());
  const path = join(folder, `old.${type}`);
  writeFileSync(path, 'old');
  const rendering = await Rendering.open(path, clip);
  await rendering.add(blueFrame(), mark);
  await expect(rendering.close()).rejects.toThrow(/Cannot write .*old\..*File too large/);
  expect(readFileSync(path, 'utf8')).toBe('old');
  expect(readdirSync(folder)).toEqual(['bin', `old.${type}`]);
});
