import { spawnSync } from 'node:child_process';
import { chmodSync, mkdirSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { inspect } from 'node:util';
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { readVideo } from '../../lib/video/index.js';
import { need } from '../support/shared.js';
import { ffmpeg, scratch } from '../support/files.js';
import { colourError, counting, decoders, frameMaker, numberOf, readAll, upTo } from './support.js';

const at = scratch();
const installed = spawnSync('gst-inspect-1.0', ['avidemux']).status === 0;
beforeEach((context) => need(context, installed, 'GStreamer with its base and good plugins'));
afterEach(() => expect(decoders()).toEqual([]));

const ORANGE = 'videotestsrc pattern=solid-color foreground-color=0xffdc5a28';

test.each(['"', "'"])(
  'a recording, its name in %s quotes, gives every frame with its time',
  async (quote) => {
    ffmpeg(counting(30), '-c:v mjpeg -q 1', [at('a clip.avi')]);
    const pipeline = `gst:filesrc location=${quote}${at('a clip.avi')}${quote} ! avidemux ! jpegdec`;
    const { frames, states, error } = await readAll(pipeline);
    expect([frames.map(numberOf), error]).toEqual([upTo(30), undefined]);
    frames.forEach(({ time }, i) => expect(time).toBeCloseTo(i / 25, 6));
    expect(states).toEqual([{ state: 'open', live: false, frameRate: 25 }]);
  },
);

test.each([
  ['format=I420,width=64,height=48,colorimetry=bt709', 'i420'],
  ['format=I420,width=64,height=48,colorimetry=1:4:0:0', 'i420'],
  ['format=I420,width=1280,height=720,colorimetry=bt601', 'i420'],
  ['format=NV12,width=1280,height=720', 'i420'],
  ['format=YUY2,width=64,height=48', 'rgba'],
  ['format=I420,width=70,height=48', 'rgba'],
  ['format=BGR,width=65,height=49', 'rgba'],
])('%s keeps its colours to the last pixel', async (caps, format) => {
  const { frames } = await readAll(
    `gst:${ORANGE} num-buffers=3 ! video/x-raw,format=RGB ! videoconvert\n ! video/x-raw(memory:SystemMemory), ${caps}`,
  );
  expect(frames.map((frame) => frame.format)).toEqual([format, format, format]);
  const [, , last] = frames;
  expect(colourError(last, last.width - 1, last.height - 1, [220, 90, 40])).toBeLessThan(5);
});

test('a live pipeline drops what a slow reader misses, and stops with the loop', async () => {
  const states = [];
  const onState = (news) => states.push(news);
  let taken = 0;
  for await (const { time } of readVideo('gst:videotestsrc is-live=true', {
    engine: frameMaker(),
    onState,
  })) {
    await sleep(200);
    taken++;
    if (time > 1) break;
  }
  expect(states[0]).toEqual({ state: 'open', live: true, frameRate: 30 });
  expect(states.findLast(({ state }) => state === 'dropped').dropped).toBeGreaterThan(taken);
});

test('a live pipeline that fails is started again', async () => {
  const states = [];
  const onState = ({ state }) => states.push(state);
  const source = 'gst:videotestsrc is-live=true ! identity error-after=5';
  for await (const frame of readVideo(source, { engine: frameMaker(), onState })) {
    expect(frame.width).toBe(320);
    if (states.includes('resumed')) break;
  }
  expect(states).toContain('reconnecting');
});

test('a live pipeline that counts its frames ends', async () => {
  const { frames, error } = await readAll('gst:videotestsrc is-live=true num-buffers=4');
  expect(error).toBeUndefined();
  expect(frames.at(-1).time).toBeCloseTo(0.1, 2);
});

test.each([
  ['nosuchsrc', /no element "nosuchsrc"/],
  ['videotestsrc ! fakesink', /could not link/],
  ['filesrc location=/no/such/file ! jpegdec', /not found/],
  ['videotestsrc user-pw=hunter2', /no property "user-pw"/],
])("%s fails in GStreamer's words", async (pipeline, cause) => {
  const { error } = await readAll(`gst:${pipeline}`);
  expect(error).toMatchObject({ code: 'VIDEO_FAILED', message: expect.stringMatching(cause) });
  expect(inspect(error)).not.toContain('hunter2');
});

test("a camera service's own error is passed on, though the pipeline ends well", async () => {
  const line = 'Error generated. /dvs/gstnvarguscamerasrc.cpp, execute:751 No cameras available';
  mkdirSync(at('bin'));
  writeFileSync(at('bin/gst-launch-1.0'), `#!/bin/sh\necho '${line}' >&2\n`);
  chmodSync(at('bin/gst-launch-1.0'), 0o755);
  vi.stubEnv('PATH', `${at('bin')}:${process.env.PATH}`);
  onTestFinished(() => void vi.unstubAllEnvs());
  const { error } = await readAll('gst:nvarguscamerasrc sensor-id=0');
  expect(error.message).toBe('Cannot read gst:nvarguscamerasrc: No cameras available');
});
