import { createServer as createHttpServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { inspect } from 'node:util';
import { afterEach, expect, test, vi } from 'vitest';
import { readVideo } from '../../lib/video/index.js';
import { FrameBuffer } from '../../lib/patrol/frames.js';
import { systemClock } from '../../lib/patrol/clock.js';
import { httpCamera, listen, rtspCamera, serialOf } from './servers.js';
import { ffmpeg, scratch } from '../support/files.js';
import { counting, decoders, frameMaker, numberOf, readAll, upTo, watch } from './support.js';
import { readFileSync } from 'node:fs';

const at = scratch();
afterEach(() => expect(decoders()).toEqual([]));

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
    expect(frame.index).toBe(taken);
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

test.each([
  ['mp4', '-movflags faststart'],
  ['ts', '-c:v libx264'],
  ['h264', '-c:v libx264'],
])('a recording in %s behind a URL gives every frame, and ends', async (type, options) => {
  ffmpeg(counting(30), options, [at(`clip.${type}`)]);
  const address = await listen(
    createHttpServer((_, response) => response.end(readFileSync(at(`clip.${type}`)))),
  );
  const numbers = [];
  for await (const frame of readVideo(`http://${address}/clip.${type}`, { engine: frameMaker() })) {
    await sleep(5);
    numbers.push(numberOf(frame));
  }
  expect(numbers).toEqual(upTo(30));
});

test('slow MJPEG over HTTP is timed as it comes, so the patrol sees no lag in it', async () => {
  const jpegs = [0, 1].map((i) =>
    ffmpeg(`-f lavfi -i color=0x${i}0${i}0${i}0:s=64x48 -frames:v 1 -f mjpeg -`),
  );
  const server = createHttpServer((_, response) => {
    response.writeHead(200, { 'Content-Type': 'multipart/x-mixed-replace;boundary=frame' });
    let sent = 0;
    const send = () => {
      const jpeg = jpegs[sent++ % 2];
      response.write(
        `--frame\r\nContent-Type: image/jpeg\r\nContent-Length: ${jpeg.length}\r\n\r\n`,
      );
      response.write(Buffer.concat([jpeg, Buffer.from('\r\n')]));
    };
    const timer = setInterval(send, 100);
    response.on('close', () => clearInterval(timer));
  });
  const buffer = new FrameBuffer(systemClock);
  const lags = [];
  for await (const frame of readVideo(`http://${await listen(server)}`, { engine: frameMaker() })) {
    const shot = buffer.add(frame);
    if (shot && lags.push(systemClock.now() - shot.arrived) === 30) break;
  }
  // Stamps made up at 25 a second would have left these a second behind.
  expect(Math.min(...lags.slice(-5))).toBeLessThan(0.2);
});

test('a URL from the environment is in no command line', async () => {
  const camera = await httpCamera("pilot:hun'ter2");
  vi.stubEnv('CAMERA', `http://pilot:hun'ter2@${camera.address}/live`);
  const video = watch('env:CAMERA');
  await video.until('open');
  const commands = decoders().map((id) => readFileSync(`/proc/${id}/cmdline`, 'utf8'));
  await video.stop();
  vi.unstubAllEnvs();
  expect(commands).toEqual([expect.not.stringContaining('ter2')]);
  expect(video.states[0]).toMatchObject({ live: true });
  expect((await readAll('env:CAMERA')).error.message).toMatch(/variable is not set/);
});

test("a mistyped URL's password and a stream's key are in no message", async () => {
  const address = await listen(createHttpServer((_, response) => response.writeHead(404).end()));
  for (const source of [`http:/pilot:hunter2@${address}`, `http://${address}/live/hunter2`]) {
    const { error } = await readAll(source);
    expect(error.message).toContain(address);
    expect(inspect(error)).not.toContain('hunter2');
  }
});
