import { Engine, type Box, type EngineOptions, type Frame, type FrameInput } from '../lib/index.js';
import { mean, quantile } from '../lib/support/numbers.js';
import { film, shuttle, type Footage } from './footage.js';
import { time, type Timing } from './timing.js';

const [TURNS, UPDATES_IN_TURN] = [25, 40];

function inEngine(engine: Engine, frames: FrameInput[]): Frame[] {
  return frames.map(({ data, width, height, format }) => {
    const frame = engine.createFrame({ width, height, format });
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

/** Gives a function that times one more turn of a case, and one that sums up all its turns. */
async function startCase(engine: Engine, { path, frames, box, later = frames, targets = 1 }: Case) {
  const trackers = await Promise.all(
    Array.from({ length: targets }, (_, seed) => engine.track(frames[0], box, { seed })),
  );
  const next = shuttle(later);
  const times: number[] = [];
  let [followed, script] = [0, 0];
  async function turn(): Promise<void> {
    const before = performance.eventLoopUtilization();
    for (let i = 0; i < UPDATES_IN_TURN / targets; i++) {
      const [frame, start] = [next(), performance.now()];
      const results = await Promise.all(trackers.map((tracker) => tracker.update(frame)));
      times.push((performance.now() - start) / targets);
      followed += results.filter(({ status }) => status === 'tracking').length;
    }
    script += performance.eventLoopUtilization(before).active;
  }
  function timing(): Timing {
    const calls = times.length * targets;
    return {
      path: `\`update\`, ${path} (${Math.round((100 * followed) / calls)}% tracking)`,
      mean: mean(times),
      p99: targets === 1 ? quantile(times, 0.99) : undefined,
      script: script / calls,
    };
  }
  return { turn, timing };
}

/**
 * Updates run back to back, so the learning that each one queues is timed with the next. The cases
 * take turns, so that a machine whose speed drifts treats them alike.
 */
async function timeUpdates(engine: Engine, cases: Case[]): Promise<Timing[]> {
  const started = await Promise.all(cases.map((one) => startCase(engine, one)));
  for (let round = 0; round < TURNS; round++) for (const { turn } of started) await turn();
  return started.map(({ timing }) => timing());
}

/** The calls that users make. */
export async function timePaths(plain: Footage, options: EngineOptions): Promise<Timing[]> {
  const open = await time('`Engine.open`', 10, async () => (await Engine.open(options)).close());
  const engine = await Engine.open(options);
  const hd = { ...plain, frames: inEngine(engine, plain.frames) };
  const plain4k = film(3840, 2160, 8);
  const uhd = { ...plain4k, frames: inEngine(engine, plain4k.frames) };
  const wide: Box = { x: 340, y: 160, width: 600, height: 400 };
  const empty = inEngine(engine, film(1280, 720, 10, false).frames);
  const timings = await timeUpdates(engine, [
    { ...hd, path: '720p' },
    { ...hd, path: 'lost and searching', later: empty },
    { ...uhd, path: '4K' },
    { ...hd, path: 'a target 600 px wide', box: wide },
    { ...plain, path: 'a plain 720p object' },
    { ...plain4k, path: 'a plain 4K object' },
    { ...hd, path: 'each of eight targets', targets: 8 },
  ]);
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
  );
  await engine.close();
  return [...timings, open];
}
