// Runs the whole service through a simulated shift, and fails if its memory grows. The simulator's true
// boxes, with noise and gaps, stand in for the detector and the tracker. docs/patrol-trials.md gives the method.
//
//   npx tsx bench/shift.ts --hours 8
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { parseArgs } from 'node:util';
import { type Box, Engine } from '../lib/index.js';
import { type Patrol, type PatrolEngine, runService } from '../lib/patrol/index.js';
import { openUdp } from '../lib/patrol/mavlink/transport.js';
import { YARD_CONFIG } from '../lib/patrol/sim/patrol-trial.js';
import { PICTURE, Simulation } from '../lib/patrol/sim/simulation.js';
import { overlap } from '../lib/support/box.js';
import { withTemporaryFolder } from '../lib/support/files.js';
import { Random } from '../lib/support/random.js';
import { judgeMemory } from './memory.js';

const { values } = parseArgs({ options: { hours: { type: 'string', default: '8' } } });
const seconds = 3600 * Number(values.hours);
/** The frames are blank, and smaller and fewer than the camera's by these factors. */
const [SHRINK, STRIDE] = [4, 10];
const [width, height] = [PICTURE.width / SHRINK, PICTURE.height / SHRINK];

const random = new Random(1);
const real = await Engine.open({ threads: 1 });
let people: { id?: number; box: Box }[] = [];
const engine: PatrolEngine = {
  watch: (options) => real.watch(options),
  async track(_, picked) {
    const id = people.find(({ box }) => 'width' in picked && overlap(box, picked) > 0.2)?.id;
    const last = { box: { width: 4, height: 8, ...picked }, confidence: 1, recoveries: 0 };
    const result = () => {
      const box = people.find((each) => each.id === id)?.box;
      return { ...last, ...(box && { box }), status: box ? 'tracking' : 'lost' } as const;
    };
    return { result: result(), update: async () => result(), close: async () => undefined };
  },
};

const counts = { 'incident-opened': 0, following: 0, alerts: 0 };
const receiver = createServer((request, response) => {
  counts.alerts++;
  request.resume().on('end', () => response.end());
});
await once(receiver.listen(0, '127.0.0.1'), 'listening');
const radio = await openUdp('127.0.0.1', 0, true);
const readings: NodeJS.MemoryUsage[] = [];

await withTemporaryFolder('DATA_INVALID', async (folder) => {
  const simulation = new Simulation(radio, {
    intruders: 2,
    config: {
      ...YARD_CONFIG,
      mavlink: { url: `udp://127.0.0.1:${radio.port}` },
      limits: { commandSeconds: 1 },
      alerts: { webhook: { url: `http://127.0.0.1:${(receiver.address() as AddressInfo).port}` } },
      console: { port: 0 },
      log: { folder },
    },
  });
  const { clock, config } = simulation;

  async function* frames(patrol: Patrol) {
    patrol.on('event', ({ type }) => {
      if (type === 'incident-opened' || type === 'following') counts[type]++;
    });
    for (let number = 1; readings.length < 10; number++) {
      const moment = await simulation.next();
      if (number % STRIDE !== 0) continue;
      people = moment
        .everyone()
        .filter(({ visible }) => visible() > 0.5)
        .map(({ id, box }) => {
          const [x, y] = [box.x, box.y].map((at) => (at + random.between(-1, 1)) / SHRINK);
          return { id, box: { x, y, width: box.width / SHRINK, height: box.height / SHRINK } };
        });
      const detected = people.filter(() => random.uniform() < 0.9);
      patrol.once('view', () =>
        patrol.addDetections(detected.map(({ box }) => ({ box, score: 0.9 }))),
      );
      const data = Buffer.alloc(width * height, 90);
      data.writeUInt32LE(number);
      yield { data, width, height, format: 'gray' as const, time: moment.time };
      await patrol.idle();
      if (clock.now() >= (seconds * (readings.length + 1)) / 10)
        readings.push(process.memoryUsage());
    }
  }
  const say = (line: string) => line.startsWith('warning') && console.log(line);
  const { signal } = new AbortController();
  await runService({ engine, config, clock, allowMotion: true, say }, frames, signal);
});
receiver.close();
await Promise.all([radio.close(), real.close()]);

console.log(
  `${counts['incident-opened']} incidents, ${counts.alerts} alerts, ${counts.following} times following`,
);
judgeMemory(
  'Resident',
  readings.map(({ rss }) => rss),
);
judgeMemory(
  'Heap',
  readings.map(({ heapUsed }) => heapUsed),
);
