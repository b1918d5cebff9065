// Shows resident memory over many frames and targets, with no forced collection, and fails if it grows.
import { parseArgs } from 'node:util';
import { Engine } from '../lib/index.js';
import { film, shuttle } from './footage.js';
import { judgeMemory } from './memory.js';

const { values } = parseArgs({
  options: {
    model: { type: 'string' },
    threads: { type: 'string', default: '2' },
    frames: { type: 'string', default: '100000' },
    targets: { type: 'string', default: '1000' },
  },
});
const resident = (): number => Math.round(process.memoryUsage.rss() / 1e6);

async function soak(
  name: string,
  count: number,
  job: (index: number) => Promise<unknown>,
): Promise<void> {
  const readings = [];
  for (let tenth = 0, index = 0; tenth < 10; tenth++) {
    for (; index < (count * (tenth + 1)) / 10; index++) await job(index);
    readings.push(process.memoryUsage.rss());
  }
  judgeMemory(`${count} ${name}`, readings);
}

const { frames, box } = film(320, 240, 20);
const next = shuttle(frames);
const blank = { ...frames[0], data: new Uint8Array(320 * 240 * 3) };
const engine = await Engine.open({ model: values.model, threads: Number(values.threads) });
const tracker = await engine.track(frames[0], box);

// The target is out of sight for one frame in ten, in long spells.
await soak('frames', Number(values.frames), async (index) => {
  const result = await tracker.update(index % 10_000 < 9000 ? next() : blank);
  if (!Object.values(result.box).every(Number.isFinite))
    throw new Error(`frame ${index} has no box`);
});
await soak('targets', Number(values.targets), async () =>
  (await engine.track(frames[0], box)).close(),
);

const alone = resident();
for (let i = 0; i < 20; i++) await engine.track(frames[0], box);
console.log(`Each further open target: ${((resident() - alone) / 20).toFixed(1)} MB`);
await engine.close();
