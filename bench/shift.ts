// Runs the whole service through a simulated shift, and fails if its memory grows. The simulator's true
// boxes, with noise and gaps, stand in for the watcher and the tracker. docs/patrol-trials.md gives the method.
//
//   npx tsx --expose-gc bench/shift.ts --hours 8
//   npx tsx --expose-gc bench/shift.ts --hours 1 --drone
import { parseArgs } from 'node:util';
import type { Box } from '../lib/index.js';
import { parseConfig, type Patrol, type PatrolEngine, runService } from '../lib/patrol/index.js';
import { rotation } from '../lib/patrol/control/geometry.js';
import { openUdp } from '../lib/patrol/mavlink/transport.js';
import { DroneView } from '../lib/patrol/sim/camera.js';
import { SimulatedClock } from '../lib/patrol/sim/clock.js';
import { YARD_CONFIG } from '../lib/patrol/sim/patrol-trial.js';
import { FRAME_RATE, PICTURE, Simulation } from '../lib/patrol/sim/simulation.js';
import { Site } from '../lib/patrol/sim/site.js';
import { World } from '../lib/patrol/sim/world.js';
import { overlap } from '../lib/support/box.js';
import { withTemporaryFolder } from '../lib/support/files.js';
import { Random } from '../lib/support/random.js';
import { judgeMemory } from './memory.js';
import { timingWebhook } from './webhook.js';

const { values } = parseArgs({
  options: { hours: { type: 'string', default: '8' }, drone: { type: 'boolean' } },
});
const seconds = 3600 * Number(values.hours);
/** The frames are blank and this many times smaller than the camera's, and come twice a second. */
const [SHRINK, RATE] = [4, 2];
const [width, height] = [PICTURE.width / SHRINK, PICTURE.height / SHRINK];

const random = new Random(1);
/** Rises now and then, as if the watcher had lost everyone and given them new ids. */
let firstId = 0;
let people: { id?: number; box: Box }[] = [];
const engine: PatrolEngine = {
  watch: async () => ({
    async update() {
      if (random.uniform() < 0.02) firstId += 1e6;
      return people
        .filter(() => random.uniform() < 0.9)
        .map(({ id = 0, box }) => ({
          id: firstId + id,
          kind: 'person',
          box,
          status: 'tracking',
          confidence: 0.9,
        }));
    },
    close: async () => undefined,
  }),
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

let timesFollowing = 0;
const webhook = await timingWebhook();
const radio = await openUdp('127.0.0.1', 0, true);
const readings: { rss: number; heapUsed: number }[] = [];

function measure(): void {
  const rss = process.memoryUsage.rss();
  globalThis.gc?.();
  readings.push({ rss, heapUsed: process.memoryUsage().heapUsed });
}

function onDrone() {
  const mavlink = { url: `udp://127.0.0.1:${radio.port}` };
  const config = { ...YARD_CONFIG, mavlink, limits: { commandSeconds: 1 } };
  const simulation = new Simulation(radio, { intruders: 2, config });
  async function next() {
    for (let skipped = 1; skipped < FRAME_RATE / RATE; skipped++) await simulation.next();
    return simulation.next();
  }
  return { clock: simulation.clock, settings: simulation.config, next };
}

/** Everyone who passes it is an intruder. */
function onMast() {
  const [clock, world] = [new SimulatedClock(), new World(1, 'day', false, new Site(1, 2))];
  const position = [0, -13, -20] as const;
  const view = new DroneView(
    { ...PICTURE, fieldOfView: 60 },
    position,
    rotation(Math.PI / 2, -0.7),
  );
  async function next() {
    await clock.advance(1 / RATE);
    return world.momentAt(clock.now(), view, position);
  }
  return { clock, settings: { watch: { rules: [{ name: 'Anyone' }] } }, next };
}

await withTemporaryFolder('DATA_INVALID', async (folder) => {
  const { clock, settings, next } = values.drone ? onDrone() : onMast();
  const config = parseConfig({
    ...settings,
    alerts: { webhook: { url: webhook.url } },
    video: { frameRate: RATE },
    console: { port: 0 },
    log: { folder },
  });

  async function* frames(patrol: Patrol) {
    webhook.listenTo(patrol);
    patrol.on('event', ({ type }) => (timesFollowing += Number(type === 'following')));
    for (let number = 1; readings.length < 10; number++) {
      const moment = await next();
      people = moment
        .everyone()
        .filter(({ visible }) => visible() > 0.5)
        .map(({ id, box }) => {
          const [x, y] = [box.x, box.y].map((at) => (at + random.between(-1, 1)) / SHRINK);
          return { id, box: { x, y, width: box.width / SHRINK, height: box.height / SHRINK } };
        });
      const data = Buffer.alloc(width * height, 90);
      data.writeUInt32LE(number);
      yield { data, width, height, format: 'gray' as const, time: moment.time };
      await patrol.idle();
      if (clock.now() >= (seconds * (readings.length + 1)) / 10) measure();
    }
  }
  const say = (line: string) => line.startsWith('warning') && console.log(line);
  const { signal } = new AbortController();
  await runService({ engine, config, clock, allowMotion: values.drone, say }, frames, signal);
});
await radio.close();

webhook.finish();
if (values.drone) console.log(`Times following: ${timesFollowing}`);
judgeMemory(
  'Resident',
  readings.map(({ rss }) => rss),
);
judgeMemory(
  'Heap',
  readings.map(({ heapUsed }) => heapUsed),
);
