// Runs the whole patrol service in real time, with tracking, detection, recording, a stream, alerts and
// two viewers. It fails if its memory grows. docs/patrol-trials.md gives the method.
//
//   npx tsx bench/service.ts VIDEO --box x,y,w,h
//   npx tsx bench/service.ts VIDEO --box x,y,w,h --rounds 90
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { Command } from 'commander';
import {
  addEngineOptions,
  type EngineFlags,
  integer,
  openEngine,
  parseBox,
} from '../lib/cli/options.js';
import type { Box } from '../lib/index.js';
import { PICTURE_HEADER, type PictureLabel } from '../lib/patrol/console/protocol.js';
import { parseConfig, type Patrol, type PatrolEngine, runService } from '../lib/patrol/index.js';
import type { PlainFrame } from '../lib/runtime/index.js';
import { withTemporaryFolder } from '../lib/support/files.js';
import { mean, quantile } from '../lib/support/numbers.js';
import { plainFrames, readVideo } from '../lib/video/index.js';
import { shuttle } from './footage.js';
import { judgeMemory } from './memory.js';
import { timingWebhook } from './webhook.js';

const [FRAMES, VIEWERS, LIBRARY_UPDATES] = [60, 2, 150];
/** The seconds of a round: while the tracker starts, measured, and blank, so that the incidents close. */
const [STARTING, MEASURED, BLANK] = [2, 15, 3];
/** Milliseconds between a viewer's requests for the state, as in the console's page. */
const STATE_PERIOD = 200;

const command = new Command('service')
  .argument('<video>', 'with a person in its first frames')
  .requiredOption('--box <x,y,w,h>', 'a target in the first frame', parseBox)
  .option('--rounds <count>', 'of 20 s each; from 10, memory is checked', integer(1), 1)
  .option('--frame-rate <count>', "the camera's", integer(1, 120), 30);
const flags = addEngineOptions(command)
  .parse()
  .opts<EngineFlags & { box: Box; rounds: number; frameRate: number }>();

const pictures: PlainFrame[] = [];
for await (const frame of readVideo(command.args[0], { engine: plainFrames })) {
  if (pictures.push({ ...frame, data: frame.data.slice(), time: undefined }) === FRAMES) break;
}
const blank = { ...pictures[0], data: Buffer.alloc(pictures[0].data.length, 128) };
const engine = await openEngine(flags);

/** Frames a second of the tracker with no service around it, after as many untimed ones. */
async function libraryRate(): Promise<number> {
  const [tracker, next] = [await engine.track(pictures[0], flags.box), shuttle(pictures)];
  let began = 0;
  for (let count = -LIBRARY_UPDATES; count < LIBRARY_UPDATES; count++) {
    if (count === 0) began = performance.now();
    await tracker.update(next());
  }
  const rate = (1000 * LIBRARY_UPDATES) / (performance.now() - began);
  await tracker.close();
  return rate;
}

const counts = {
  'Frames tracked': 0,
  'Passes of the detector': 0,
  'Frames encoded and streamed': 0,
  'Pictures to each viewer': 0,
};
const rounds: (typeof counts)[] = [];
const resident: number[] = [];

const countingEngine: PatrolEngine = {
  track: (frame, target) => engine.track(frame, target),
  async watch(options) {
    const watcher = await engine.watch(options);
    return {
      update: (...given) => (counts['Passes of the detector']++, watcher.update(...given)),
      close: () => watcher.close(),
    };
  },
};

/** Asks for pictures and for the state as the console's page does, until the signal aborts. */
async function view(address: string, signal: AbortSignal): Promise<void> {
  const { origin, search } = new URL(address);
  async function get(path: string, query = '') {
    const response = await fetch(`${origin}/${path}${search}${query}`);
    await response.arrayBuffer();
    if (!response.ok) throw new Error(`/${path} answered ${response.status}`);
    return response.headers;
  }
  async function pullPictures() {
    for (let serial = 0; !signal.aborted; counts['Pictures to each viewer'] += 1 / VIEWERS) {
      const headers = await get('picture', `&has=${serial}`);
      ({ serial } = JSON.parse(headers.get(PICTURE_HEADER) ?? '') as PictureLabel);
    }
  }
  async function pullState() {
    while (!signal.aborted) await Promise.all([get('state'), sleep(STATE_PERIOD)]);
  }
  await Promise.all([pullPictures(), pullState()]).catch((error: unknown) => {
    if (!signal.aborted) throw error;
  });
}

async function* playRound(patrol: Patrol) {
  const [{ frameRate }, next, began] = [flags, shuttle(pictures), performance.now()];
  const [from, to] = [STARTING * frameRate, (STARTING + MEASURED) * frameRate];
  let before = { counts: { ...counts }, time: began };
  for (let number = 0; number < to + BLANK * frameRate; number++) {
    await sleep(Math.max(began + (1000 * number) / frameRate - performance.now(), 0));
    if (number === from) before = { counts: { ...counts }, time: performance.now() };
    if (number === to) {
      const rates = { ...counts };
      for (const name of names)
        rates[name] =
          (1000 * (counts[name] - before.counts[name])) / (performance.now() - before.time);
      rounds.push(rates);
      resident.push(process.memoryUsage.rss());
      patrol.stop();
    }
    // A frame that repeats exactly would be taken for frozen video.
    blank.data.writeUInt32LE(number);
    yield number === 0 ? pictures[0] : number < to ? next() : blank;
    if (number === 0) patrol.pick(flags.box);
  }
}

const names = Object.keys(counts) as (keyof typeof counts)[];
const alone = await libraryRate();
const webhook = await timingWebhook();
const station = createSocket('udp4').bind(0, '127.0.0.1');
await once(station, 'listening');
// RTP's marker bit is on the last packet of a picture.
station.on('message', (packet) => (counts['Frames encoded and streamed'] += packet[1] >> 7));

await withTemporaryFolder('VIDEO_FAILED', async (folder) => {
  const config = parseConfig({
    watch: { rules: [{ name: 'Anyone' }], lossSeconds: BLANK - 1 },
    alerts: { webhook: { url: webhook.url } },
    video: { stream: `udp://127.0.0.1:${station.address().port}` },
    console: { port: 0 },
    log: { folder },
  });
  const viewing = new AbortController();
  let viewers: Promise<void>[] = [];
  function say(line: string): void {
    const [, address] = /^Console: (\S+)/.exec(line) ?? [];
    if (address) viewers = Array.from({ length: VIEWERS }, () => view(address, viewing.signal));
    if (line.startsWith('warning')) console.log(line);
  }
  async function* frames(patrol: Patrol) {
    webhook.listenTo(patrol);
    patrol.on('view', ({ result }) => (counts['Frames tracked'] += result ? 1 : 0));
    while (rounds.length < flags.rounds) yield* playRound(patrol);
    viewing.abort();
  }
  await runService({ engine: countingEngine, config, say }, frames, new AbortController().signal);
  await Promise.all(viewers);
});
station.close();
await engine.close();

console.log(`${blank.width}×${blank.height} at ${flags.frameRate} frames a second`);
console.log(`The library alone: ${alone.toFixed(1)} frames a second`);
for (const name of names) {
  const rates = rounds.map((round) => round[name]);
  const [usual, least] = [mean(rates), Math.min(...rates)];
  console.log(`${name}: ${usual.toFixed(1)} a second, and ${least.toFixed(1)} in the worst round`);
}
webhook.finish();
if (flags.rounds >= 10) {
  const edge = (tenth: number) => Math.floor((tenth * resident.length) / 10);
  const tenths = Array.from({ length: 10 }, (_, i) => resident.slice(edge(i), edge(i + 1)));
  judgeMemory(
    'Resident',
    tenths.map((readings) => quantile(readings, 0.5)),
  );
}
