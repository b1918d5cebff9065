// Tracks a clip in a worker thread, some number of times, and posts each round's results.
import { parentPort, workerData } from 'node:worker_threads';
import { register } from 'tsx/esm/api';

const { frames, box, rounds } = workerData;
register();
const { Engine } = await import('../../lib/index.ts');

const engine = await Engine.open();
for (let round = 0; round < rounds; round++) {
  const tracker = await engine.track(frames[0], box);
  const results = [tracker.result];
  for (const frame of frames.slice(1)) results.push(await tracker.update(frame));
  parentPort.postMessage(results);
  await tracker.close();
}
await engine.close();
