import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import type { Box, Engine, EngineOptions, Frame, FrameInput } from '../lib/index.js';
import { withTemporaryFolder } from '../lib/support/files.js';
import { mean, quantile } from '../lib/support/numbers.js';
import * as built from './built.js';
import { film, shuttle, type Footage } from './footage.js';
import { repeatVideo, writeRound } from './h264.js';
import { time, type Timing } from './timing.js';

/** Updates that are not timed, during which V8 compiles the tracker. */
const WARM_UP = 200;

export interface Run {
  /** A 720p scene. */
  footage: Footage;
  options: EngineOptions;
  /** Whether to time only the main cases, and those fewer times. */
  short: boolean;
}

function inEngine(engine: Engine, frames: FrameInput[]): Frame[] {
  return frames.map(({ data, width, height, format, matrix, range }) => {
    const frame = engine.createFrame({ width, height, format, matrix, range });
    frame.data.set(data as Uint8Array);
    return frame;
  });
}

interface Case extends Footage {
  path: string;
  /** The frames to update on, if not those from which the target is learned. */
  later?: FrameInput[];
  targets?: number;
}

/** Updates run back to back, so the learning that each one queues is timed with the next. */
async function timeUpdates(
  engine: Engine,
  updates: number,
  { path, frames, box, later = frames, targets = 1 }: Case,
): Promise<Timing> {
  const trackers = await Promise.all(
    Array.from({ length: targets }, (_, seed) => engine.track(frames[0], box, { seed })),
  );
  const next = shuttle(later);
  const times: number[] = [];
  let followed = 0;
  const before = performance.eventLoopUtilization();
  for (let i = 0; i < updates / targets; i++) {
    const [frame, start] = [next(), performance.now()];
    const results = await Promise.all(trackers.map((tracker) => tracker.update(frame)));
    times.push((performance.now() - start) / targets);
    followed += results.filter(({ status }) => status === 'tracking').length;
  }
  const { active } = performance.eventLoopUtilization(before);
  await Promise.all(trackers.map((tracker) => tracker.close()));
  const calls = times.length * targets;
  return {
    path: `\`update\`, ${path} (${Math.round((100 * followed) / calls)}% tracking)`,
    mean: mean(times),
    p99: targets === 1 ? quantile(times, 0.99) : undefined,
    script: active / calls,
  };
}

/** A frame of `kestrel track` on the scene as H.264, beside an update on that video's decoded frames. */
async function timeCommand(
  engine: Engine,
  count: number,
  { footage, options }: Run,
): Promise<Timing> {
  const { frames, box } = footage;
  return withTemporaryFolder('VIDEO_FAILED', async (folder) => {
    const [round, video] = ['round.mp4', 'video.mp4'].map((name) => join(folder, name));
    const length = await writeRound(frames, round);
    const rounds = Math.ceil(count / length);
    repeatVideo(round, rounds, video);

    const decoded: Frame[] = [];
    for await (const frame of built.readVideo(round, { engine })) {
      if (decoded.length < frames.length) decoded.push(...inEngine(engine, [frame]));
    }
    const library = await timeUpdates(engine, rounds * length, { path: '', frames: decoded, box });
    const flags = Object.entries({ ...options, box: [box.x, box.y, box.width, box.height] })
      .filter(([, value]) => value !== undefined)
      .map(([name, value]) => `--${name}=${value}`);
    const { stderr } = spawnSync(process.execPath, [built.cli, 'track', video, ...flags], {
      stdio: ['ignore', 'ignore', 'pipe'],
      encoding: 'utf8',
    });
    const rate = Number(/([\d.]+) fps/.exec(stderr)?.[1]);
    if (!rate) throw new Error(`kestrel track gave no rate: ${stderr}`);
    const share = Math.round((rate * library.mean) / 10);
    return {
      path: `\`kestrel track\` on H.264, a frame (${share}% of the library's rate)`,
      mean: 1000 / rate,
    };
  });
}

/** The calls that users make. The first is an update on 720p. */
export async function* timePaths(run: Run): AsyncGenerator<Timing> {
  const { footage: plain, options, short } = run;
  const [updates, repeats] = short ? [300, 3] : [1000, 10];
  await using engine = await built.Engine.open(options);
  const hd = { ...plain, frames: inEngine(engine, plain.frames) };
  const empty = inEngine(engine, film(1280, 720, 10, false).frames);
  await timeUpdates(engine, WARM_UP, { ...hd, path: '' });
  yield timeUpdates(engine, updates, { ...hd, path: '720p' });
  yield timeUpdates(engine, updates, { ...hd, path: 'lost and searching', later: empty });

  const [first] = hd.frames;
  yield time('`engine.track`', repeats, async () => (await engine.track(first, hd.box)).close());
  yield time('`Engine.open` and the first `track`', repeats, async () => {
    await using another = await built.Engine.open(options);
    await another.track(plain.frames[0], plain.box);
  });
  if (short) return;

  const plain4k = film(3840, 2160, 8);
  const wide: Box = { x: 340, y: 160, width: 600, height: 400 };
  for (const one of [
    { ...plain4k, frames: inEngine(engine, plain4k.frames), path: '4K' },
    { ...hd, path: 'a target 600 px wide', box: wide },
    { ...plain, path: 'a plain 720p object' },
    { ...plain4k, path: 'a plain 4K object' },
    { ...hd, path: 'each of eight targets', targets: 8 },
  ]) {
    yield timeUpdates(engine, updates, one);
  }
  yield timeCommand(engine, updates, run);

  const centre = { x: hd.box.x + hd.box.width / 2, y: hd.box.y + hd.box.height / 2 };
  yield time('`engine.track` from a point', repeats, async () =>
    (await engine.track(first, centre)).close(),
  );
  const tracker = await engine.track(first, hd.box);
  const snapshot = await tracker.snapshot();
  yield time('`correct`', 30, () => tracker.correct(first, hd.box));
  yield time('`snapshot`', 30, () => tracker.snapshot());
  yield time('`restore`', 30, async () => (await engine.restore(snapshot)).close());
}
