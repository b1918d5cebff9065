// The service on a fixed camera, for a test to kill. Each message says who is in view.
import { setTimeout as sleep } from 'node:timers/promises';
import { parseConfig, runService } from '../../lib/patrol/index.js';
import { engineOf, frameAt, WATCH } from './camera.js';

const scene = { objects: [] };
process.on('message', (objects: []) => (scene.objects = objects));
process.on('disconnect', () => process.exit());
const config = parseConfig({
  watch: { ...WATCH, lossSeconds: 3 },
  console: { port: 0 },
  log: { folder: process.argv[2] },
  video: { frameRate: 10 },
});
async function* frames() {
  for (let time = 0; ; time += 0.1) yield await sleep(100, frameAt(time));
}
await runService(
  { engine: engineOf(scene), config, say: (line) => process.send(line) },
  frames,
  new AbortController().signal,
);
