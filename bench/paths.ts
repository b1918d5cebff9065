import { Engine, type Box, type EngineOptions, type Frame, type FrameInput } from '../lib/index.js';
import { film, shuttle, type Footage } from './footage.js';
import { time, type Timing } from './timing.js';

const UPDATES = 300;

function inEngine(engine: Engine, frames: FrameInput[]): Frame[] {
  return frames.map(({ data, width, height, format }) => {
    const frame = engine.createFrame({ width, height, format });
    frame.data.set(data as Uint8Array);
    return frame;
  });
}

/** Updates run back to back, so the learning that each one queues is timed with the next. */
async function timeUpdates(
  engine: Engine,
  path: string,
  { frames, box }: Footage,
  { later = frames, targets = 1 } = {},
): Promise<Timing[]> {
  const starts = Array.from({ length: targets }, (_, seed) =>
    engine.track(frames[0], box, { seed }),
  );
  const trackers = await Promise.all(starts);
  const next = shuttle(later);
  let [calls, followed] = [0, 0];
  const before = performance.eventLoopUtilization();
  const timing = await time(path, Math.ceil(UPDATES / targets), async () => {
    const frame = next();
    const results = await Promise.all(trackers.map((tracker) => tracker.update(frame)));
    calls += targets;
    followed += results.filter(({ status }) => status === 'tracking').length;
  });
  const { active } = performance.eventLoopUtilization(before);
  await Promise.all(trackers.map((tracker) => tracker.close()));
  const label = `${path} (${Math.round((100 * followed) / calls)}% tracking)`;
  return [
    { ...timing, path: label, mean: timing.mean / targets },
    { path: '… of which on the JavaScript thread', mean: active / calls },
  ];
}

/** The calls that users make. */
export async function timePaths(plain: Footage, options: EngineOptions): Promise<Timing[]> {
  const engine = await Engine.open(options);
  const hd = { ...plain, frames: inEngine(engine, plain.frames) };
  const plain4k = film(3840, 2160, 8);
  const uhd = { ...plain4k, frames: inEngine(engine, plain4k.frames) };
  const wide: Box = { x: 340, y: 160, width: 600, height: 400 };
  const blank = engine.createFrame({ width: 1280, height: 720, format: 'nv12' });
  const whole = async (...args: [string, Footage, object?]) =>
    (await timeUpdates(engine, ...args))[0];

  const timings = [
    ...(await timeUpdates(engine, '`update`, 720p', hd)),
    await whole('`update`, lost and searching', hd, { later: [blank] }),
    await whole('`update`, 4K', uhd),
    await whole('`update`, a target 600 px wide', { ...hd, box: wide }),
    await whole('`update`, a plain 720p object', plain),
    await whole('`update`, a plain 4K object', plain4k),
    await whole('`update`, each of eight targets', hd, { targets: 8 }),
  ];
  const [first] = hd.frames;
  const centre = { x: hd.box.x + hd.box.width / 2, y: hd.box.y + hd.box.height / 2 };
  for (const [path, start] of [
    ['`engine.track`', hd.box],
    ['`engine.track` from a point', centre],
  ] as const) {
    timings.push(await time(path, 10, async () => (await engine.track(first, start)).close()));
  }
  const tracker = await engine.track(first, hd.box);
  const snapshot = await tracker.snapshot();
  timings.push(
    await time('`correct`', 30, () => tracker.correct(first, hd.box)),
    await time('`snapshot`', 30, () => tracker.snapshot()),
    await time('`restore`', 30, async () => (await engine.restore(snapshot)).close()),
    await time('`Engine.open`', 5, async () => (await Engine.open(options)).close()),
  );
  await engine.close();
  return timings;
}
