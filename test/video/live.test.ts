import { createServer as createHttpServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { inspect } from 'node:util';
import { afterEach, expect, test, vi } from 'vitest';
import { readVideo } from '../../lib/video/index.js';
import { httpCamera, listen, rtspCamera, serialOf } from './servers.js';
import { ffmpeg, scratch } from '../support/files.js';
import { counting, decoders, frameMaker, numberOf, readAll, upTo } from './support.js';
import { readFileSync } from 'node:fs';

const at = scratch();
afterEach(() => expect(decoders()).toEqual([]));

/** Reads a source in the background, keeping what it sees. */
function watch(url) {
  const controller = new AbortController();
  const [frames, states] = [[], []];
  const onState = (news) => news.state !== 'dropped' && states.push(news);
  const reading = (async () => {
    for await (const frame of readVideo(url, {
      engine: frameMaker(),
      signal: controller.signal,
      onState,
    })) {
      frames.push({ ...frame, data: frame.data.slice() });
    }
  })().catch((error) => error);
  return {
    frames,
    states,
    /** Waits until this is the latest news. */
    until: (state) => vi.waitUntil(() => states.at(-1)?.state === state, 30_000),
    async stop() {
      controller.abort();
      expect(await reading).toBe(controller.signal.reason);
    },
  };
}

function steps(frames) {
  return frames.slice(1).map(({ time }, i) => time - frames[i].time);
}

test('a source faster than the reader gives its newest frame, and counts the rest', async () => {
  const camera = await httpCamera();
  const engine = frameMaker();
  const states = [];
  const video = readVideo(`http://${camera.address}`, { engine, onState: (s) => states.push(s) });
  const dropped = () => states.findLast((s) => s.state === 'dropped')?.dropped ?? 0;

  let { value: frame } = await video.next();
  for (let taken = 1; taken <= 3; taken++) {
    const held = serialOf(frame);
    camera.paused = false;
    await vi.waitUntil(() => camera.sent > held + 15, 10_000);
    camera.paused = true;
    // Every frame sent has been taken or dropped, but for the one that waits.
    await vi.waitUntil(() => taken + dropped() === camera.sent - 1, 10_000);
    expect(serialOf(frame)).toBe(held);
    ({ value: frame } = await video.next());
    expect(serialOf(frame)).toBe(camera.sent - 1);
    expect(frame.time).toBeGreaterThan(serialOf(frame) / 50 - 0.001);
  }
  await video.return();
  expect(states[0]).toMatchObject({ state: 'open', live: true });
  expect(engine.frames).toHaveLength(3);
});

test('a stall is told at once; a long one leads to a new connection', async () => {
  const camera = await httpCamera();
  const video = watch(`http://${camera.address}`);
  await video.until('open');
  camera.paused = true;
  await video.until('stalled');
  camera.paused = false;
  await video.until('resumed');
  expect(video.states.map(({ state }) => state)).not.toContain('reconnecting');

  camera.paused = true;
  await video.until('reconnecting');
  expect(video.states.at(-1).reason).toMatch(/no frame came for \d s/);
  camera.paused = false;
  await video.until('resumed');
  await video.stop();
  expect(Math.min(...steps(video.frames))).toBeGreaterThan(0);
  expect(Math.max(...steps(video.frames))).toBeGreaterThan(3);
});

test('a dropped stream is retried until it is back, at its first size, with no password shown', async () => {
  const camera = await httpCamera('pilot:hunter2');
  const video = watch(`http://pilot:hunter2@${camera.address}/live?token=swordfish`);
  await video.until('open');
  Object.assign(camera, { down: true, width: 128, height: 96 }).hangUp();
  await vi.waitUntil(() => video.states.some(({ reason }) => /5XX/.test(reason)), 30_000);
  camera.down = false;
  await video.until('resumed');
  await video.stop();
  expect(video.frames.at(-1)).toMatchObject({ width: 64, height: 48 });
  expect(inspect(video.states)).not.toMatch(/hunter2|swordfish/);
});

test('a stream that never opens is an error, with no password in it', async () => {
  const camera = await httpCamera('pilot:right');
  const { error } = await readAll(`http://pilot:hunter2@${camera.address}/live?token=swordfish`);
  expect(error).toMatchObject({ code: 'VIDEO_FAILED', message: expect.stringContaining('401') });
  expect(error.message).toContain(camera.address);
  expect(inspect(error, { depth: 9 })).not.toMatch(/hunter2|swordfish/);
});

test('a signal ends the wait for a server that says nothing', async () => {
  const server = createHttpServer();
  const video = watch(`http://${await listen(server)}`);
  await new Promise((resolve) => server.once('request', resolve));
  await video.stop();
});

test('H.264 over RTSP is live, and is played again when the camera hangs up', async () => {
  const address = await rtspCamera(ffmpeg(counting(50), '-c:v libx264 -bf 0 -g 10 -f mpegts -'));
  const video = watch(`rtsp://${address}/main`);
  await video.until('reconnecting');
  const numbers = video.frames.map(numberOf);
  await video.until('resumed');
  await video.stop();
  expect(video.states[0]).toMatchObject({ state: 'open', live: true });
  expect(numbers).toEqual(numbers.toSorted((a, b) => a - b));
  expect(numbers.at(-1)).toBeGreaterThan(45);
  expect(Math.min(...steps(video.frames))).toBeGreaterThan(0);
});

test('a stream that falls ever further behind its stamps is opened afresh', async () => {
  // Stamped at 25 frames a second. After a first burst, it is sent at under 10.
  const stream = ffmpeg(counting(300), '-c:v libx264 -bf 0 -g 10 -f mpegts -');
  const server = createHttpServer((_, response) => {
    let sent = Math.floor(stream.length / 2 / 188) * 188;
    response.write(stream.subarray(0, sent));
    const timer = setInterval(() => response.write(stream.subarray(sent, (sent += 188))), 100);
    response.on('close', () => clearInterval(timer));
  });
  const video = watch(`http://${await listen(server)}`);
  const isBehind = ({ reason }) => /fell 2 s behind/.test(reason);
  await vi.waitUntil(() => video.states.some(isBehind), 30_000);
  await video.stop();
});

test('a recording behind a URL gives every frame, and ends', async () => {
  ffmpeg(counting(30), '-movflags faststart', [at('clip.mp4')]);
  const address = await listen(
    createHttpServer((_, response) => response.end(readFileSync(at('clip.mp4')))),
  );
  const numbers = [];
  for await (const frame of readVideo(`http://${address}/clip.mp4`, { engine: frameMaker() })) {
    await sleep(5);
    numbers.push(numberOf(frame));
  }
  expect(numbers).toEqual(upTo(30));
});
