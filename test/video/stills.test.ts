import { mkdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { openStills } from '../../lib/video/stills.js';
import { ffmpeg, scratch } from '../support/files.js';
import { counting, numberOf, readAll } from './support.js';

const at = scratch();
const { signal } = new AbortController();

test.for([
  ['b-frames.mp4', '-g 20 -bf 3'],
  ['late.mkv', '-g 20 -output_ts_offset 7'],
  ['stream.ts', '-c:v libx264 -g 20'],
  ['old.avi', '-q:v 2 -g 20'],
])('a still of %s is the frame at which reading then begins', async ([name, options]) => {
  ffmpeg(counting(50), options, [at(name)]);
  const stills = await openStills(at(name), {}, signal);
  expect(stills.timeline).toMatchObject({ unit: 'seconds', initial: 0, step: 0.04 });
  for (const [wanted, number] of [
    [0, 0],
    [1.32, 33],
    [500, 49],
  ]) {
    const { frame, position, from } = await stills.at(wanted);
    expect([numberOf(frame), position]).toEqual([number, expect.closeTo(number / 25, 4)]);
    const [first] = (await readAll(at(name), undefined, from)).frames;
    expect([first.index, numberOf(first)]).toEqual([number, number]);
  }
});

test('start and end bound the timeline of images, whose numbers stay', async () => {
  mkdirSync(at('images'));
  ffmpeg(counting(10), [at('images', '%d.png')]);
  const stills = await openStills(at('images'), { start: 1, end: 4, frameRate: 2 }, signal);
  expect(stills.timeline).toEqual({ unit: 'images', initial: 2, last: 7, step: 1 });
  const { frame, from } = await stills.at(9);
  expect(numberOf(frame)).toBe(7);
  const { frames } = await readAll(at('images'), undefined, from);
  expect(frames.map(({ index, time }) => [index, time])).toEqual(
    [7, 8, 9].map((n) => [n, undefined]),
  );
});

test('a video with no length has no timeline, and gives its first frame', async () => {
  ffmpeg(counting(5), [at('bare.h264')]);
  const stills = await openStills(at('bare.h264'), {}, signal);
  expect(stills.timeline).toBeUndefined();
  expect(numberOf((await stills.at(3)).frame)).toBe(0);
});
