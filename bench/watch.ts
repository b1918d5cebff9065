// Times the watcher on rendered 720p scenes at 30 frames a second, and how soon it notices a newcomer.
//
//   npx tsx bench/watch.ts [--model fast] [--objects 10,200] [--seconds 3]
import { cpus } from 'node:os';
import { parseArgs } from 'node:util';
import { Engine, type Box, type WatchedObject } from '../lib/index.js';
import { overlap } from '../lib/support/box.js';
import { mean, quantile } from '../lib/support/numbers.js';
import { printTimings, timeBaseline, type Timing } from './timing.js';
import { createWalkers } from './walkers.js';

const { values } = parseArgs({
  options: {
    model: { type: 'string' },
    threads: { type: 'string', default: '2' },
    objects: { type: 'string', default: '10,200' },
    seconds: { type: 'string', default: '3' },
    baseline: { type: 'string', default: '../shared/tools/baseline.py' },
  },
});
const RATE = 30;
const [threads, frames] = [Number(values.threads), RATE * Number(values.seconds)];
const engine = await Engine.open({ model: values.model, threads });
const frame = engine.createFrame({ width: 1280, height: 720, format: 'rgb' });
const objectOn = (box: Box, objects: WatchedObject[]) =>
  objects.find((one) => overlap(one.box, box) > 0.3);

/** Plays a scene in which `shown` says how many walkers there are in each frame. */
async function* play(count: number, shown: (index: number) => number, given = false) {
  const walkers = createWalkers(frame.width, frame.height, count);
  await using watcher = await engine.watch({ kinds: ['person'] });
  for (let index = 0; index <= frames; index++) {
    const { frame: picture, boxes } = walkers(index / RATE, shown(index));
    frame.data.set(picture.data);
    frame.time = picture.time;
    const detections = given ? boxes.map((box) => ({ box, score: 0.9 })) : undefined;
    const [began, used] = [performance.now(), process.cpuUsage()];
    const objects = await watcher.update(frame, { detections });
    const { user, system } = process.cpuUsage(used);
    yield { index, boxes, objects, ms: performance.now() - began, cpu: (user + system) / 1000 };
  }
}

const timings: Timing[] = [];
for (const count of values.objects.split(',').map(Number)) {
  for (const given of [false, true]) {
    const [times, work, held]: number[][] = [[], [], []];
    const ids = new Set<number>();
    for await (const { index, boxes, objects, ms, cpu } of play(count, () => count, given)) {
      if (index > 0) times.push(ms);
      if (index > 0) work.push(cpu);
      held.push(boxes.filter((box) => objectOn(box, objects)).length / count);
      for (const { id } of objects) ids.add(id);
    }
    const path = `${count} objects${given ? ", the caller's detections" : ''}`;
    timings.push({ path, mean: mean(times), p99: quantile(times, 0.99) });
    const holding = `${(100 * mean(held)).toFixed(0)}% are held, under ${ids.size} ids`;
    console.log(`${path}: ${holding}, for ${mean(work).toFixed(1)} ms of processor time a frame`);
  }
}

// Ten walkers appear one by one, and the last has over a second left.
const gap = Math.max(Math.floor((frames - 1.2 * RATE) / 10), 1);
const delays = Array<number>(10).fill(Infinity);
for await (const { index, boxes, objects } of play(10, (i) => Math.floor(i / gap))) {
  boxes.forEach((box, i) => {
    if (objectOn(box, objects)) delays[i] = Math.min(delays[i], (index - (i + 1) * gap) / RATE);
  });
}
await engine.close();
console.log(`Seconds to notice a newcomer: ${delays.map((delay) => delay.toFixed(2)).join(', ')}`);

const baseline = timeBaseline(values.baseline, threads);
console.log(`\n${cpus()[0].model}, ${threads} threads; B = ${baseline ?? 'unknown'} ms\n`);
printTimings(timings, baseline);
