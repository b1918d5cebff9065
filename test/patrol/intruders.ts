// Runs the service with the configuration that is given. An empty line of input brings in an intruder.
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseConfig, runService } from '../../lib/patrol/index.js';

const objects = [];
const box = (id) => ({ x: 150 + 30 * id, y: 90, width: 10, height: 20 });
const result = { box: box(0), status: 'tracking', confidence: 1 };
const close = async () => {};
const engine = {
  track: async () => ({ result, update: async () => result, close }),
  watch: async () => ({ update: async () => objects, close }),
};

async function* frames(patrol) {
  createInterface(process.stdin).on('line', (line) => {
    if (line === 'stop') return void patrol.stop();
    if (line === 'leave') return void objects.splice(0);
    const id = objects.length;
    objects.push({ id, kind: 'person', box: box(id), status: 'tracking', confidence: 1 });
  });
  for (let number = 0; ; number++) {
    yield { data: new Uint8Array(320 * 180).fill(number), width: 320, height: 180, format: 'gray' };
    await sleep(50);
  }
}

const config = parseConfig({ console: { port: 0 }, ...JSON.parse(process.argv[2]) });
const allowMotion = config.unattended.zones.length > 0;
await runService(
  { engine, config, allowMotion, say: console.log },
  frames,
  new AbortController().signal,
);
