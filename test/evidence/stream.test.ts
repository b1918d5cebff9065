import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { parseConfig } from '../../lib/patrol/index.js';
import { layOut } from '../../lib/runtime/layout.js';
import { rectangleFiller } from '../../lib/video/fill.js';
import { folder as newFolder } from '../patrol/rig.js';
import { need } from '../support/shared.js';
import { colourError, decoders } from '../video/support.js';
import { PERSON, person, SIZE } from './camera.js';
import { decode, fixedCamera } from './support.js';

const board = vi.hoisted(() => ({ jetson: false }));
vi.mock('../../lib/runtime/gpu/board.js', async (real) => ({
  ...(await real()),
  isJetson: () => board.jetson,
}));

const has = (element: string) => spawnSync('gst-inspect-1.0', ['--exists', element]).status === 0;
const BLUE = [40, 80, 200] as const;

/** Blue frames with padded rows, and a noisy strip that makes each too large for one datagram. */
const paintedAs = (format: string) => () => {
  const layout = { ...SIZE, format, stride: 1344 };
  const data = new Uint8Array(layOut(layout, 'refuse').size);
  rectangleFiller(data, layout, BLUE)(0, 0, SIZE.width, SIZE.height);
  crypto.getRandomValues(data.subarray(0, 16 * layout.stride));
  return { ...layout, data };
};

async function expectBlueVideo({ end, get, folder }, size = SIZE) {
  await end();
  const [{ id }] = (await get('incidents')).items;
  const frames = decode(join(folder, 'incidents', id, 'video.mp4'), size);
  expect(colourError(frames.at(-1), size.width - 20, size.height - 20, BLUE)).toBeLessThan(12);
  return frames;
}

test("GStreamer plays the stream from any keyframe, and it is the evidence's own encoding", async (context) => {
  need(context, has('rtph264depay'), "GStreamer's RTP elements");
  const station = createSocket('udp4').bind(0, '127.0.0.1');
  onTestFinished(() => void station.close());
  await once(station, 'listening');
  const datagrams: Buffer[] = [];
  station.on('message', (datagram) => datagrams.push(datagram));
  const uri = `udp://127.0.0.1:${station.address().port}`;
  const camera = await fixedCamera(
    { video: { stream: uri, frameRate: 10 } },
    undefined,
    paintedAs('nv12'),
  );
  const announce = vi.spyOn(camera.patrol, 'announceStream');
  const pictures = () => datagrams.filter((datagram) => datagram[1] & 0x80);
  for (let sent = 1; sent <= 30; sent++) {
    await camera.run(0.1, [person()]);
    // Each picture leaves without waiting for the next.
    await vi.waitUntil(() => pictures().length === sent, { timeout: 30_000, interval: 5 });
  }
  expect(decoders()).toHaveLength(1);
  expect(announce.mock.calls).toEqual([[{ uri, ...SIZE, frameRate: 10, bitRate: 2e6 }]]);
  expect(pictures()[20].readUInt32BE(4) - pictures()[10].readUInt32BE(4)).toBe(90_000);
  const recorded = await expectBlueVideo(camera);

  const late = datagrams.slice(datagrams.indexOf(pictures()[9]) + 1);
  const played = join(camera.folder, 'played.h264');
  const pipeline =
    'fdsrc ! application/x-rtp-stream,media=video,clock-rate=90000,encoding-name=H264 ! rtpstreamdepay ! rtph264depay ! video/x-h264,stream-format=byte-stream';
  const receiver = spawn('gst-launch-1.0', [
    ...pipeline.split(' '),
    '!',
    'filesink',
    `location=${played}`,
  ]);
  receiver.stdin.end(
    Buffer.concat(late.flatMap((each) => [Buffer.of(each.length >> 8, each.length), each])),
  );
  expect(await once(receiver, 'close')).toEqual([0, null]);
  const frames = decode(played, SIZE);
  expect(frames).toHaveLength(20);
  expect(frames[15].data.equals(recorded[25].data)).toBe(true);
  expect(colourError(frames[15], PERSON.x - 1, PERSON.y + 20, [255, 110, 230])).toBeLessThan(60);
});

test.for(['bgr', 'bgra', 'yuyv', 'i420'])(
  '%s is scaled down in its own colours',
  async (format) => {
    const camera = await fixedCamera({ video: { width: 160 } }, undefined, paintedAs(format));
    await camera.run(2, [person()]);
    await expectBlueVideo(camera, { width: 160, height: 90 });
  },
);

test.for(['nv12', 'yuyv', 'rgb'])(
  "the Jetson's pipeline takes %s, with OpenH264 for NVIDIA's two elements",
  async (format, context) => {
    need(context, has('openh264enc'), "GStreamer's OpenH264 element");
    const [bin, real] = [newFolder(), `${execFileSync('which', ['gst-launch-1.0'])}`.trim()];
    const swap =
      's/nvvidconv/videoscale/; s/(memory:NVMM),format=NV12//; s/nvv4l2h264enc [^!]*/openh264enc gop-size=10 /';
    writeFileSync(
      join(bin, 'gst-launch-1.0'),
      `#!/bin/sh\necho "$*" > ${bin}/ran\nexec ${real} $(echo "$*" | sed '${swap}')`,
      { mode: 0o755 },
    );
    vi.stubEnv('PATH', `${bin}:${process.env.PATH}`);
    board.jetson = true;
    onTestFinished(() => void (vi.unstubAllEnvs(), (board.jetson = false)));
    const camera = await fixedCamera({}, undefined, paintedAs(format));
    await camera.run(4, [person()]);
    await expectBlueVideo(camera);
    expect(readFileSync(join(bin, 'ran'), 'utf8')).toContain('nvv4l2h264enc bitrate=2000000');
    expect(camera.said).toEqual([]);
  },
);

test('a Jetson without an encoder says so, and uses the CPU', async () => {
  board.jetson = true;
  onTestFinished(() => void (board.jetson = false));
  const camera = await fixedCamera({}, undefined, paintedAs('rgb'));
  await camera.run(3, [person()]);
  await expectBlueVideo(camera);
  expect(camera.said).toEqual([expect.stringContaining('video is encoded on the CPU')]);
});

test('an encoder that dies is started again, and the video goes on', async () => {
  const camera = await fixedCamera({}, undefined, paintedAs('rgb'));
  await camera.run(2, [person()]);
  process.kill(Number(decoders()[0]), 'SIGKILL');
  await camera.run(6);
  expect(camera.said).toEqual([expect.stringContaining('cannot encode the video')]);
  expect(camera.patrol.state.warnings).toEqual([]);
  await expectBlueVideo(camera);
  expect((await camera.get('incidents')).items[0].video.seconds).toBeGreaterThan(6);
});

test.for(['rtsp://127.0.0.1:8554', 'udp://127.0.0.1', 'udp://127.0.0.1:0', 'udp://localhost:5600'])(
  '%s is refused as a stream',
  (stream) => {
    expect(() => parseConfig({ video: { stream } })).toThrow('config.video.stream');
  },
);
