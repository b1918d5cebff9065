import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { inspect } from 'node:util';
import { fileURLToPath } from 'node:url';
import { afterEach, beforeAll, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { readVideo } from '../../lib/video/index.js';
import { ffmpeg, scratch } from '../support/files.js';
import { need } from '../support/shared.js';
import { counting, decoders, frameMaker, numberOf, watch } from './support.js';

/** The system's, which has GStreamer's bindings. */
const PYTHON = '/usr/bin/python3';
const SERVER = fileURLToPath(new URL('rtsp_server.py', import.meta.url));
const check = 'import gi; gi.require_version("GstRtspServer", "1.0")';
const installed = spawnSync(PYTHON, ['-c', check]).status === 0;

const at = scratch();
beforeEach((context) => need(context, installed, 'python3-gi and gir1.2-gst-rtsp-server-1.0'));
afterEach(() => {
  vi.unstubAllEnvs();
  expect(decoders()).toEqual([]);
});
beforeAll(() => {
  const codecs = {
    h264: '-c:v libx264 -bf 0 -g 10',
    h265: '-c:v libx265 -x265-params log-level=none:pools=1:keyint=10:bframes=0 -tag:v hvc1',
  };
  for (const [name, options] of Object.entries(codecs)) {
    ffmpeg(counting(50), options, [at('once.mp4')]);
    ffmpeg('-stream_loop 50 -i', [at('once.mp4')], '-c copy', [at(`${name}.mp4`)]);
  }
});

async function serve(codec, transport, port = 0, kind = 'camera') {
  const args = [SERVER, kind, at(`${codec}.mp4`), codec, transport, `${port}`, 'pilot:hunter2'];
  const child = spawn(PYTHON, args, { stdio: ['ignore', 'pipe', 'inherit'] });
  onTestFinished(() => void child.kill('SIGKILL'));
  return { child, port: Number(await once(child.stdout, 'data')) };
}

test.each([
  ['h264', 'tcp', 'URL'],
  ['h264', 'udp', 'variable'],
  ['h265', 'tcp', 'variable'],
  ['h265', 'udp', 'URL'],
])('%s over %s, named by a %s, is read before and after a drop', async (codec, transport, by) => {
  const { child, port } = await serve(codec, transport);
  const url = `rtsp://pilot:hunter2@127.0.0.1:${port}/main`;
  vi.stubEnv('CAMERA', url);
  const video = watch(by === 'URL' ? url : 'env:CAMERA');
  const more = (count, from = video.frames.length) =>
    vi.waitUntil(() => video.frames.length >= from + count, 60_000);
  await more(10);
  child.kill('SIGKILL');
  await video.until('reconnecting');
  await serve(codec, transport, port);
  await more(10);
  await video.stop();

  const { frames, states } = video;
  expect(states[0]).toMatchObject({ state: 'open', live: true });
  expect(states.map(({ state }) => state)).toContain('resumed');
  expect(inspect(states)).not.toContain('hunter2');
  // Each picture is the one that its time says, on both sides of the drop.
  for (const [earlier, later] of [frames.slice(8, 10), frames.slice(-2)]) {
    const steps = (numberOf(later) - numberOf(earlier) + 50) % 50;
    expect(steps).toBeGreaterThan(0);
    expect(later.time - earlier.time).toBeGreaterThan((0.9 * steps) / 25);
  }
  expect(frames.map(({ time }) => time)).toEqual(
    frames.map(({ time }) => time).sort((a, b) => a - b),
  );
});

test('a recording whose server goes away is cut short, and not ended', async () => {
  const { child, port } = await serve('h264', 'tcp', 0, 'recording');
  const url = `rtsp://pilot:hunter2@127.0.0.1:${port}/main`;
  const read = async () => {
    for await (const { index } of readVideo(url, { engine: frameMaker() })) {
      if (index === 5) child.kill('SIGKILL');
    }
  };
  await expect(read()).rejects.toMatchObject({ code: 'VIDEO_TRUNCATED' });
});
