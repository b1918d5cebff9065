import { copyFileSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { afterEach, beforeAll, describe, expect, test, vi } from 'vitest';
import { Runtime } from '../../lib/runtime/index.js';
import { syncOption } from '../../lib/video/ffmpeg-setup.js';
import { readVideo } from '../../lib/video/index.js';
import { ffmpeg, scratch } from '../support/files.js';
import { colourError, counting, decoders, frameMaker, numberOf, readAll, upTo } from './support.js';

const at = scratch();
const clip = at('clip.mp4');
beforeAll(() => void ffmpeg(counting(40), [clip]));
afterEach(() => {
  vi.unstubAllEnvs();
  expect(decoders()).toEqual([]);
});

describe('a video file', () => {
  test('gives every frame once, with its time', async () => {
    const { frames, states, error } = await readAll(clip);
    expect(error).toBeUndefined();
    expect(frames.map(numberOf)).toEqual(upTo(40));
    frames.forEach((frame, i) => expect(frame.time).toBeCloseTo(i / 25, 6));
    expect(states).toEqual([{ state: 'open', live: false, frameRate: 25, frames: 40 }]);
  });

  test.each(['1280x720', '321x243'])(
    "of %s is ffmpeg's own bytes in the engine's frames",
    async (size) => {
      const path = at(`${size}.nut`);
      ffmpeg(`-f lavfi -i testsrc=s=${size} -frames:v 6 -pix_fmt yuv420p -c:v rawvideo`, [path]);
      const engine = await Runtime.open({});
      const { frames } = await readAll(path, engine);
      await engine.close();
      const expected = ffmpeg('-i', [path], '-f rawvideo -');
      expect(Buffer.concat(frames.map(({ data }) => data)).equals(expected)).toBe(true);
    },
  );

  test('waits for a slow reader, in two frames that it then closes', async () => {
    const engine = frameMaker();
    const numbers = [];
    for await (const frame of readVideo(clip, { engine })) {
      await sleep(5);
      numbers.push(numberOf(frame));
    }
    expect(numbers).toEqual(upTo(40));
    expect(engine.frames.map(({ data }) => data.length)).toEqual([0, 0]);
  });

  test('closes a frame that is kept, so that it never shows a later picture', async () => {
    const engine = await Runtime.open({});
    const video = readVideo(clip, { engine });
    const kept = [];
    for (let i = 0; i < 4; i++) kept.push((await video.next()).value);
    for (const frame of kept.slice(0, 3)) expect(() => engine.hold(frame)).toThrow(/closed/);
    // One that a call is still using keeps its picture.
    const { data } = kept[3];
    const held = engine.hold(kept[3]);
    for (let i = 0; i < 4; i++) await video.next();
    expect(data[0]).toBe(20 + 4 * 3);
    held.release();
    await video.return();
    await engine.close();
  });

  test('has its next frame decoded while the reader holds this one', async () => {
    const engine = frameMaker();
    const video = readVideo(clip, { engine });
    await video.next();
    await vi.waitFor(() => expect(engine.frames.map(numberOf)).toEqual([0, 1]), 10_000);
    await video.return();
  });

  test.each(['mp4', 'mkv'])(
    'at a variable rate, in %s, has no frame doubled or dropped',
    async (type) => {
      const path = at(`variable.${type}`);
      const pace = '-vf settb=1/1000,setpts=if(lt(N\\,10)\\,5*N\\,200*N)';
      ffmpeg(counting(20), pace, await syncOption(), 'passthrough -enc_time_base 1/1000 -bf 0', [
        path,
      ]);
      const { frames, error } = await readAll(path);
      expect(error).toBeUndefined();
      expect(frames.map(numberOf)).toEqual(upTo(20));
      frames.forEach(({ time }, i) => expect(time).toBeCloseTo(i < 10 ? 0.005 * i : 0.2 * i, 3));
    },
  );

  test('whose clock starts again has times that keep rising', async () => {
    const part = ffmpeg(counting(25), '-c:v libx264 -f mpegts -');
    writeFileSync(at('joined.ts'), Buffer.concat([part, part]));
    const { frames } = await readAll(at('joined.ts'));
    expect(frames.map(numberOf)).toEqual([...upTo(25), ...upTo(25)]);
    frames.forEach(({ time }, i) => expect(time).toBeCloseTo(i / 25, 1));
  });

  test.each(['with space.mp4', '100%d.mp4', '-dash.mp4', "it's:é#?.mp4"])(
    'may be called %s',
    async (name) => {
      copyFileSync(clip, at(name));
      expect((await readAll(at(name))).frames).toHaveLength(40);
      expect((await readAll(pathToFileURL(at(name)).href)).frames).toHaveLength(40);
    },
  );

  test('is not confused by tags that look like the log', async () => {
    const title =
      'title=n: 0 pts: 0 x fmt:rgb24 x s:8x8 x\ncolor_range:pc color_space:bt709\n[error] partial file';
    ffmpeg('-i', [clip], '-c copy -metadata', [title, at('tagged.mkv')]);
    const { frames, error } = await readAll(at('tagged.mkv'));
    expect([frames.map(numberOf), error]).toEqual([upTo(40), undefined]);
  });
});

describe('the picture is as a player shows it', () => {
  const marked = '-f lavfi -i color=black:s=64x48:d=0.1,drawbox=0:0:16:16:white:fill';

  test.each([
    [90, 48, 64, 4, 60],
    [180, 64, 48, 60, 44],
    [270, 48, 64, 44, 4],
  ])('turned by %i degrees', async (degrees, width, height, x, y) => {
    ffmpeg(marked, [at('upright.mp4')]);
    ffmpeg('-i', [at('upright.mp4')], `-c copy -metadata:s:v rotate=${degrees}`, [
      at('turned.mp4'),
    ]);
    const [frame] = (await readAll(at('turned.mp4'))).frames;
    expect(frame).toMatchObject({ width, height });
    expect(colourError(frame, x, y, [255, 255, 255])).toBeLessThan(10);
  });

  test('with pixels that are not square', async () => {
    ffmpeg(marked, '-vf setsar=3/2', [at('wide.mp4')]);
    expect((await readAll(at('wide.mp4'))).frames[0]).toMatchObject({ width: 96, height: 48 });
  });

  test('when its size changes part of the way through', async () => {
    const parts = ['64x48', '128x96'].map((size) => ffmpeg(counting(10, size), '-f h264 -'));
    writeFileSync(at('resized.h264'), Buffer.concat(parts));
    const { frames } = await readAll(at('resized.h264'));
    expect(frames.map(numberOf)).toEqual([...upTo(10), ...upTo(10)]);
    expect(frames.at(-1)).toMatchObject({ width: 64, height: 48 });
  });

  const orange = [220, 90, 40];
  const formats = ['yuv420p', 'yuv422p', 'yuv444p', 'yuv420p10le'];
  const cases = formats.flatMap((format) =>
    ['bt709', 'smpte170m'].flatMap((matrix) =>
      ['tv', 'pc'].map((range) => [format, matrix, range]),
    ),
  );
  test.each(cases)('in %s, %s, %s range', async (format, matrix, range) => {
    ffmpeg(
      '-f lavfi -i color=0xdc5a28:s=64x48:d=0.04,format=rgb24',
      `-vf scale=out_color_matrix=${matrix}:out_range=${range},format=${format}`,
      `-colorspace ${matrix} -color_range ${range} -c:v ffv1`,
      [at('colour.mkv')],
    );
    const [frame] = (await readAll(at('colour.mkv'))).frames;
    expect(colourError(frame, 20, 20, orange)).toBeLessThan(4);
  });

  test.each([
    ['720x576', 'bt601'],
    ['1280x720', 'bt709'],
  ])('untagged at %s, taken for %s', async (size, matrix) => {
    ffmpeg(`-f lavfi -i color=s=${size}:d=0.04`, [at('untagged.mp4')]);
    const [frame] = (await readAll(at('untagged.mp4'))).frames;
    expect(frame).toMatchObject({ format: 'i420', matrix, range: 'limited' });
  });
});

describe('a damaged file', () => {
  const noisy = `${counting(50)} -vf geq=p(X\\,Y):if(lt(X\\,8)\\,128\\,255*random(0)):128 -c:v libx264 -bf 0 -g 5 -qp 10`;

  test.each([
    ['mp4', '-movflags faststart'],
    ['mkv', '-f matroska'],
    ['avi', '-f avi'],
    ['ts', '-f mpegts'],
  ])('cut short, in %s, gives what it has and then says so', async (type, options) => {
    const path = at(`cut.${type}`);
    ffmpeg(noisy, options, [path]);
    const whole = readFileSync(path);
    writeFileSync(path, whole.subarray(0, whole.length * 0.6));
    const { frames, error } = await readAll(path);
    expect(frames.slice(0, 20).map(numberOf)).toEqual(upTo(20));
    expect(error).toMatchObject({ code: 'VIDEO_TRUNCATED' });
    expect(error.message).toContain(`after ${frames.length} frames`);
  });

  test.each([
    ['avi', '-c:v mjpeg', 0],
    ['avi', '-c:v mjpeg', 0xff],
    ['avi', '-c:v mjpeg -seekable 0', 0],
    ['mov', '-c:v mjpeg -movflags faststart', 0],
    ['mkv', '-c:v mjpeg', 0],
    ['ts', '-c:v mpeg2video', 0],
  ])('in %s (%s) with a tail of %i, as after a power cut, says so', async (type, options, fill) => {
    const path = at(`unpowered.${type}`);
    ffmpeg(counting(40), options, [path]);
    expect((await readAll(path)).error).toBeUndefined();
    const bytes = readFileSync(path);
    writeFileSync(path, bytes.fill(fill, Math.round(bytes.length * 0.7)));
    const { frames, error } = await readAll(path);
    expect(frames.slice(0, 10).map(numberOf)).toEqual(upTo(10));
    expect(error).toMatchObject({ code: 'VIDEO_TRUNCATED' });
  });

  test.each([
    ['longer sound', '-f lavfi -i sine=d=3 -c:v mjpeg -c:a pcm_s16le'],
    ['dropped frames', '-vf select=not(mod(n\\,3)) -c:v mjpeg'],
    ['reordered frames', '-c:v libx264'],
  ])('is not an AVI with %s', async (_, options) => {
    ffmpeg(counting(40), options, [at('sound.avi')]);
    expect((await readAll(at('sound.avi'))).error).toBeUndefined();
  });

  test('is not one whose only fault is unreadable side data', async () => {
    // A supplemental message that claims 200 bytes and holds one, ahead of each picture.
    const message = Buffer.from([0, 0, 1, 6, 5, 200, 1, 0x80]);
    const picture = ffmpeg(counting(1), '-f h264 -');
    writeFileSync(at('odd.h264'), Buffer.concat(upTo(30).flatMap(() => [message, picture])));
    const { frames, states, error } = await readAll(at('odd.h264'));
    expect([frames.length, states.length, error]).toEqual([30, 1, undefined]);
  });

  test('spoilt in the middle is read to its end, and says so once', async () => {
    ffmpeg(noisy, [at('spoilt.mp4')]);
    const bytes = readFileSync(at('spoilt.mp4'));
    const start = Math.round(bytes.length * 0.25);
    writeFileSync(at('spoilt.mp4'), bytes.fill(0xff, start, start + 1500));
    const { frames, states, error } = await readAll(at('spoilt.mp4'));
    expect([numberOf(frames.at(-1)), error]).toEqual([49, undefined]);
    expect(states.map(({ state }) => state)).toEqual(['open', 'damaged']);
  });

  test.each([
    ['missing.mp4', () => undefined, /no such file/],
    ['empty.mp4', (path) => writeFileSync(path, ''), /Invalid data/],
    [
      'unfinished.mp4',
      (path) => writeFileSync(path, readFileSync(clip).subarray(0, 900)),
      /moov atom/,
    ],
    ['sound.wav', (path) => ffmpeg('-f lavfi -i sine=d=0.1', [path]), /holds no video/],
  ])('%s fails, naming the file and the cause', async (name, make, cause) => {
    make(at(name));
    const { error } = await readAll(at(name));
    expect(error).toMatchObject({ code: 'VIDEO_FAILED', message: expect.stringMatching(cause) });
    expect(error.message).toContain(name);
  });
});

describe('ending early', () => {
  const long = at('long.mp4');
  beforeAll(() => void ffmpeg('-f lavfi -i color=s=640x480:d=2 -preset ultrafast', [long]));

  test('leaving the loop stops the decoder and closes the frames', async () => {
    const engine = frameMaker();
    for await (const frame of readVideo(long, { engine })) if (frame.time > 0.1) break;
    expect(engine.frames.map(({ data }) => data.length)).toEqual([0, 0]);
  });

  test('a signal throws its reason, and gives no further frame', async () => {
    const controller = new AbortController();
    const video = readVideo(long, { engine: frameMaker(), signal: controller.signal });
    await video.next();
    controller.abort(new Error('enough'));
    await expect(video.next()).rejects.toThrow('enough');
  });

  test('closing the engine is an error, not a crash', async () => {
    const engine = await Runtime.open({});
    const read = async () => {
      for await (const frame of readVideo(long, { engine }))
        if (frame.time > 0.1) await engine.close();
    };
    await expect(read()).rejects.toMatchObject({ code: 'CLOSED' });
  });

  test("a listener's error comes out of the loop", async () => {
    const onState = () => expect.fail('from the listener');
    await expect(readVideo(long, { engine: frameMaker(), onState }).next()).rejects.toThrow(
      'listener',
    );
  });
});

test('a missing ffmpeg is named, with how to install it', async () => {
  vi.stubEnv('PATH', at());
  const { error } = await readAll(clip);
  expect(error).toMatchObject({
    code: 'TOOL_MISSING',
    message: expect.stringContaining('apt install ffmpeg'),
  });
});

test('the temporary folder may have a long name and is left empty, but must exist', async () => {
  const folder = at('t'.repeat(150));
  vi.stubEnv('TMPDIR', folder);
  expect((await readAll(clip)).error.message).toContain('writable TMPDIR');
  mkdirSync(folder);
  expect((await readAll(clip)).frames).toHaveLength(40);
  expect(readdirSync(folder)).toEqual([]);
});

test('misuse throws at the call', () => {
  const engine = frameMaker();
  expect(() => readVideo(7, { engine })).toThrow(TypeError);
  expect(() => readVideo('', { engine })).toThrow(RangeError);
  expect(() => readVideo([], { engine })).toThrow(RangeError);
  expect(() => readVideo(clip, {})).toThrow(/options\.engine/);
  expect(() => readVideo(clip, { engine, onstate() {} })).toThrow(/no option onstate/);
});
