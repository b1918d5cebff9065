import { once } from 'node:events';
import { existsSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { beforeAll, beforeEach, expect, test, vi } from 'vitest';
import { createScene } from '../../examples/scene/index.js';
import { Engine } from '../../lib/index.js';
import { centreOf, overlap } from '../../lib/support/box.js';
import { Encoder } from '../../lib/video/encoder.js';
import { readVideo } from '../../lib/video/index.js';
import { COLOURS } from '../../lib/video/overlay.js';
import { kestrel, startKestrel } from '../support/cli.js';
import { need } from '../support/shared.js';
import { httpCamera } from '../video/servers.js';
import { ffmpeg, scratch } from '../support/files.js';
import { colourError, readAll, upTo } from '../video/support.js';

const at = scratch();
const [clip, long] = [at('-my 100% clip.mp4'), at('long.mp4')];
const scene = createScene({
  width: 320,
  height: 240,
  frames: 12,
  lookalike: false,
  occluder: false,
});
const first = scene.truth(0).box;
const box = ['--box', Object.values(first).join(',')];
let hasModel = true;

beforeAll(async () => {
  const encoder = await Encoder.open(clip, { width: 320, height: 240, format: 'rgb' }, 30);
  for (const index of upTo(scene.frames)) await encoder.write(scene.frame(index).data);
  await encoder.close();
  ffmpeg('-stream_loop 400 -i', [clip], '-c copy -movflags faststart', [long]);
  await Engine.open().then(
    (engine) => engine.close(),
    (error) => (hasModel = error.code !== 'MODEL_MISSING'),
  );
});
beforeEach((context) => need(context, hasModel, 'the default model (kestrel model pull)'));

const linesOf = (stdout) =>
  stdout
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));

async function untilLines({ child, output }, count) {
  const enough = () => output.stdout.split('\n').length > count;
  await vi.waitUntil(() => enough() || child.exitCode !== null, 100_000);
  expect(enough(), output.stderr).toBe(true);
}

test("prints the library's result for every frame, draws it, and sums up", async () => {
  const args = [
    'track',
    ...box,
    '--seed',
    '5',
    '--render',
    'out/seen.mp4',
    '--',
    '-my 100% clip.mp4',
  ];
  const { code, stdout, stderr } = await kestrel(args, { cwd: at() });
  expect(stderr).toMatch(
    /Tracking .* 100%[^]*\n12 frames at [\d.]+ fps: \d+ tracking, \d+ uncertain, 0 lost\n$/,
  );
  expect(stderr).not.toMatch(/NF|NaN|NULL/);
  expect(code).toBe(0);

  const expected = [];
  const engine = await Engine.open();
  let tracker;
  for await (const frame of readVideo(clip, { engine })) {
    if (tracker) await tracker.update(frame);
    else tracker = await engine.track(frame, first, { seed: 5 });
    expected.push({ frame: expected.length, time: frame.time, target: 0, ...tracker.result });
  }
  await engine.close();
  const lines = linesOf(stdout);
  expect(lines).toEqual(expected);
  expect(overlap(lines[11].box, scene.truth(11).box)).toBeGreaterThan(0.5);

  const { frames } = await readAll(at('out/seen.mp4'));
  expect(frames).toHaveLength(12);
  const [x, y] = [Math.round(lines[11].box.x) - 1, Math.round(centreOf(lines[11].box).y)];
  expect(colourError(frames[11], x, y, COLOURS[lines[11].status])).toBeLessThan(90);
});

test('starts from a point, in a folder of images', async () => {
  ffmpeg('-i', [clip], '-frames:v 3', [at('%d.png')]);
  const { x, y } = centreOf(first);
  const { code, stdout } = await kestrel(['track', at(), '--point', `${x},${y}`]);
  expect(code).toBe(0);
  const lines = linesOf(stdout);
  expect(lines.map(({ frame, time }) => [frame, time])).toEqual(upTo(3).map((i) => [i, null]));
  expect(overlap(lines[0].box, first)).toBeGreaterThan(0);
});

test('several targets are numbered in the order given, over a part of the file', async () => {
  const { box: start } = scene.truth(6);
  const args = ['--point', '40,40', '--box', Object.values(start).join(), '--box', '250,20,30,30'];
  const { code, stdout } = await kestrel([
    'track',
    clip,
    ...args,
    '--start',
    '0.2',
    '--end',
    '0:00.3',
  ]);
  const lines = linesOf(stdout);
  expect(lines.map(({ frame, target }) => `${frame}:${target}`).join(' ')).toBe(
    '6:0 6:1 6:2 7:0 7:1 7:2 8:0 8:1 8:2',
  );
  expect([code, lines[0].time, lines[1].box]).toEqual([0, 0.2, start]);
  expect(overlap(lines[7].box, scene.truth(8).box)).toBeGreaterThan(0.5);
  expect(overlap(lines[8].box, lines[2].box)).toBeGreaterThan(0.3);
});

test.each([
  [
    'a pipe',
    'csv',
    () => ffmpeg('-i', [clip], '-c copy -f mpegts -'),
    /^frame,time,target,.*\n(\d+,.*\n){12}$/,
  ],
  ['a file', 'cvat', () => openSync(clip), /<box frame="11"[^]*<\/annotations>\n$/],
])('reads standard input from %s, and writes %s', async (_, format, input, text) => {
  const result = await kestrel(['track', '-', ...box, '--format', format], { input: input() });
  expect(result).toMatchObject({ code: 0, stdout: expect.stringMatching(text) });
});

test('a box outside the picture is a wrong call, and no video is begun', async () => {
  const result = await kestrel(['track', clip, '--box', '900,900,10,10', '--render', at('no.mp4')]);
  expect(result).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining('320×240') });
  expect(existsSync(at('no.mp4'))).toBe(false);
});

test('a truncated file keeps its results and its rendering, and fails', async () => {
  writeFileSync(at('cut.mp4'), readFileSync(long).subarray(0, 130_000));
  const { code, stdout, stderr } = await kestrel([
    'track',
    at('cut.mp4'),
    ...box,
    '--render',
    at('part.mp4'),
  ]);
  const { length } = linesOf(stdout);
  expect(stderr).toMatch(new RegExp(`error: .*cut.mp4 stopped after ${length} frames`));
  expect(code).toBe(1);
  expect((await readAll(at('part.mp4'))).frames).toHaveLength(length);
});

test.each([
  ['SIGINT', 130],
  ['SIGTERM', 143],
])(
  '%s to the whole group, twice over, leaves a summary and a playable video',
  async (signal, code) => {
    const run = startKestrel(['track', long, ...box, '--render', at(`${signal}.mp4`)]);
    await untilLines(run, 3);
    process.kill(-run.child.pid, signal);
    run.child.kill(signal);
    const result = await run.finished;
    const { length } = linesOf(result.stdout);
    expect(result.stderr).toContain(`${length} frames at`);
    expect(result.stderr).not.toMatch(/error|damaged/);
    expect(result.code).toBe(code);
    expect(await readAll(at(`${signal}.mp4`))).toMatchObject({
      frames: { length },
      error: undefined,
    });
  },
);

test('even a kill leaves a playable video', async () => {
  const run = startKestrel(['track', long, ...box, '--render', at('killed.mp4')]);
  await untilLines(run, 4);
  process.kill(-run.child.pid, 'SIGKILL');
  await vi.waitUntil(async () => (await readAll(at('killed.mp4'))).frames.length >= 2, 30_000);
});

test('a closed pipe ends it quietly', async () => {
  const run = startKestrel(['track', long, ...box]);
  await once(run.child.stdout, 'data');
  run.child.stdout.destroy();
  const { code, stderr } = await run.finished;
  expect(stderr).not.toMatch(/error|EPIPE/i);
  expect(Number(/(\d+) frames?\b/.exec(stderr)[1])).toBeLessThan(1000);
  expect(code).toBe(0);
});

test("a live stream's troubles are told, without its password", async () => {
  const camera = await httpCamera('pilot:hunter2');
  const run = startKestrel([
    'track',
    `http://pilot:hunter2@${camera.address}`,
    '--box',
    '20,20,12,12',
  ]);
  await untilLines(run, 2);
  camera.hangUp();
  await vi.waitUntil(() => /Reconnecting[^]*The video is back/.test(run.output.stderr), 60_000);
  run.child.kill('SIGINT');
  const { code, stderr } = await run.finished;
  expect(stderr).toMatch(/\d+ more dropped to keep up\n$/);
  expect(stderr).not.toContain('hunter2');
  expect(code).toBe(130);
});
