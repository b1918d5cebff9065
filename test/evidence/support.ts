import { spawnSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { EventLog, Evidence, Patrol, serveConsole } from '../../lib/patrol/index.js';
import { SimulatedClock } from '../../lib/patrol/sim/clock.js';
import { folder as newFolder, frameQueue } from '../patrol/rig.js';
import { engineOf, frameAt, WATCH } from './camera.js';

/** Records a patrol, and serves its console. */
export async function record(patrol: Patrol, folder = newFolder()) {
  const said: string[] = [];
  const log = await EventLog.open({ folder, megabytes: 10 });
  const evidence = new Evidence(patrol, { folder, say: (line) => said.push(line) });
  evidence.start(log);
  patrol.on('event', (event, view) => log.write(event, view?.shot.frame));
  const { url, close } = await serveConsole(patrol, { evidence });
  const finish = () => Promise.all([evidence.close(), log.flush()]);
  onTestFinished(async () => void (await Promise.all([finish(), close()])));
  return { folder, evidence, said, url, finish, ...clientOf(url) };
}

export function clientOf(url: string) {
  const { origin, searchParams } = new URL(url);
  const ask = (path: string, headers = {}) =>
    fetch(`${origin}/${path}`, {
      headers: { authorization: `Bearer ${searchParams.get('token')}`, ...headers },
    });
  return { ask, get: async (path: string) => (await ask(path)).json() };
}

/** A fixed camera on simulated time, at ten frames a second. */
export async function fixedCamera(
  config = {},
  folder?: string,
  frameOf: (seconds: number) => unknown = frameAt,
) {
  const [clock, scene, video] = [new SimulatedClock(), { objects: [] }, frameQueue()];
  const patrol = new Patrol({
    engine: engineOf(scene),
    clock,
    config: { watch: WATCH, video: { frameRate: 10 }, ...config },
  });
  const recorded = await record(patrol, folder);
  const stopper = new AbortController();
  const done = patrol.run(video.frames, { signal: stopper.signal });
  async function end() {
    stopper.abort();
    await done;
    await recorded.finish();
  }
  onTestFinished(end);
  async function run(seconds: number, objects = scene.objects) {
    scene.objects = objects;
    for (let count = Math.round(10 * seconds); count > 0; count--) {
      await clock.advance(0.1);
      video.give(frameOf(clock.now()));
      await new Promise(setImmediate);
      await patrol.idle();
      await recorded.evidence.idle();
    }
  }
  return { ...recorded, patrol, run, end };
}

/** Decodes a video, which must be without fault, to RGB frames. */
export function decode(path: string, { width, height }) {
  const args = [
    '-v',
    'warning',
    '-i',
    path,
    '-vsync',
    '0',
    '-f',
    'rawvideo',
    '-pix_fmt',
    'rgb24',
    '-',
  ];
  const { stdout, stderr } = spawnSync('ffmpeg', args, { maxBuffer: 2 ** 28 });
  expect(
    `${stderr}`.split('\n').filter((line) => line && !/deprecated|monotonically/.test(line)),
  ).toEqual([]);
  const size = width * height * 3;
  return Array.from({ length: stdout.length / size }, (_, i) => ({
    width,
    height,
    format: 'rgb',
    data: stdout.subarray(i * size, (i + 1) * size),
  }));
}

/** Writes a complete incident with no pictures. Gives its id. */
export function storeIncident(
  folder: string,
  serial: number,
  changes = {},
  time = new Date().toISOString(),
) {
  const id = `20270101T000000Z-${serial.toString(16).padStart(8, '0')}`;
  const stamp = { uptime: 1, time };
  const facts = {
    rule: `rule-${serial}-`,
    kind: 'person',
    opened: stamp,
    seen: stamp,
    closed: stamp,
    followed: false,
  };
  mkdirSync(join(folder, 'incidents', id), { recursive: true });
  const json = JSON.stringify({
    version: 1,
    serial,
    id,
    ...facts,
    pictures: [],
    bytes: 9000,
    ...changes,
  });
  writeFileSync(join(folder, 'incidents', id, 'incident.json'), json);
  return id;
}
