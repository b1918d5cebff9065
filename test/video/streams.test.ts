import { execFileSync, spawn } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { afterEach, describe, expect, test } from 'vitest';
import { ffmpeg, scratch } from '../support/files.js';
import { counting, decoders, numberOf, readAll, upTo } from './support.js';

const at = scratch();
afterEach(() => expect(decoders()).toEqual([]));

describe('of several streams, the one that a player shows is read', () => {
  const thumbnail = '-f lavfi -i color=white:s=128x96:r=1:d=1';
  const second = '-f lavfi -i color=white:s=128x96:r=10:d=1';
  test.each([
    ['a thumbnail first', 'mp4', thumbnail, '-c:v:0 mjpeg'],
    ['a thumbnail first', 'mkv', thumbnail.replace('r=1:d=1', 'r=25:d=0.04'), '-c:v:0 mjpeg'],
    ['the second as the default', 'mp4', second, '-disposition:0 0 -disposition:1 default'],
    ['the second as the default', 'mkv', second, '-disposition:0 0 -disposition:1 default'],
    ['a data stream', 'mov', thumbnail, '-timecode 00:00:00:00'],
  ])('%s, in %s', async (_, type, first, options) => {
    ffmpeg(first, counting(20), '-map 0 -map 1', options, [at(`two.${type}`)]);
    const { frames, states, error } = await readAll(at(`two.${type}`));
    expect([frames.map(numberOf), error]).toEqual([upTo(20), undefined]);
    expect(states).toEqual([expect.objectContaining({ state: 'open', frameRate: 25 })]);
  });
});

describe('a stream that is joined between keyframes', () => {
  /** An H.265 transport stream that has its parameter sets, but not its first keyframe. */
  function joined(frames, settings) {
    const x265 = `-c:v libx265 -x265-params log-level=none:scenecut=0:pools=1:${settings}`;
    const units = ffmpeg(counting(frames), x265, '-f hevc -').toString('latin1').split('\0\0\x01');
    const key = units.findIndex((unit) => [19, 20].includes(unit.charCodeAt(0) >> 1));
    writeFileSync(at('joined.hevc'), units.toSpliced(key, 1).join('\0\0\x01'), 'latin1');
    ffmpeg('-i', [at('joined.hevc')], '-c copy -copyinkf -bsf setts=ts=N/25/TB', [at('joined.ts')]);
    return at('joined.ts');
  }

  test('starts on the first whole picture, and says what it skipped', async () => {
    const { frames, states, error } = await readAll(joined(30, 'keyint=10:bframes=0'));
    expect([frames.map(numberOf), error]).toEqual([upTo(30).slice(10), undefined]);
    expect(frames[0]).toMatchObject({ index: 0, time: 0 });
    expect(states.slice(1)).toEqual([{ state: 'skipped', frames: 9 }]);
  });

  test('is an error if no keyframe comes', async () => {
    const { error } = await readAll(joined(10, 'bframes=0'));
    expect(error.message).toMatch(/none of its 9 frames is a keyframe/);
  });

  test('is not an MP4 that was trimmed there', async () => {
    ffmpeg(counting(30), '-c:v libx265 -x265-params log-level=none:pools=1', [at('whole.mp4')]);
    ffmpeg('-ss 0.2 -i', [at('whole.mp4')], '-c copy', [at('trimmed.mp4')]);
    expect((await readAll(at('trimmed.mp4'))).frames.map(numberOf)).toEqual(upTo(30).slice(5));
  });
});

describe('a start and an end', () => {
  const places = ({ frames }) =>
    frames.map((f) => [numberOf(f), f.index, expect.closeTo(f.time, 4)]);
  const uneven = '-vf select=mod(n\\,7) -vsync vfr';

  test.each([
    ['plain.mp4', '-g 12'],
    ['open.mp4', '-x264-params open-gop=1:keyint=12'],
    ['uneven.mkv', `${uneven} -g 12`],
    ['late.mkv', '-output_ts_offset 7 -g 12'],
    ['edited.mp4', '-output_ts_offset -0.3 -g 12'],
    ['decoded.ts', '-c:v libx264'],
  ])('in %s keep the numbers and times of the whole file', async (name, options) => {
    ffmpeg(counting(100), options, [at(name)]);
    const whole = await readAll(at(name));
    const part = await readAll(at(name), undefined, { start: 2.4, end: 3 });
    const wanted = whole.frames.filter(({ time }) => time >= 2.4 && time < 3);
    expect(wanted.length).toBeGreaterThan(10);
    expect(wanted.map((f) => [numberOf(f), f.index, f.time])).toEqual(places(part));
    expect(part.error).toBeUndefined();
  });

  test.each(['short.mp4', 'short.ts'])('past the end of %s are an error', async (name) => {
    ffmpeg(counting(25), '-c:v libx264', [at(name)]);
    const { error } = await readAll(at(name), undefined, { start: 9 });
    expect(error).toBeInstanceOf(RangeError);
    expect(error.message).toContain('has no frames from 9 s on');
  });
});

describe('a named pipe', () => {
  function piped(name, ...making) {
    ffmpeg(...making, [at(name)]);
    execFileSync('mkfifo', [at(`${name}.pipe`)]);
    spawn('cp', [at(name), at(`${name}.pipe`)]);
    return readAll(at(`${name}.pipe`));
  }

  test('is read once, whole', async () => {
    const { frames, error } = await piped('piped.mkv', counting(20));
    expect([frames.map(numberOf), error]).toEqual([upTo(20), undefined]);
  });

  test.each([
    [
      'its index at the end',
      '-f lavfi -i testsrc2=d=1 -c:v mjpeg -q 1',
      /cannot come through a pipe/,
    ],
    [
      'a thumbnail',
      `-f lavfi -i color=s=128x96:r=1:d=1 ${counting(9)} -map 0 -map 1 -movflags faststart`,
      /thumbnail was taken/,
    ],
  ])('refuses an MP4 with %s', async (name, making, message) => {
    expect((await piped(`${name}.mp4`, making)).error.message).toMatch(message);
  });
});
