// What recording and streaming cost the patrol service. docs/evidence.md gives the method.
//
//   npx tsx bench/recording.ts VIDEO --box x,y,w,h [--tracker]
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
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
import { parseConfig, type Patrol, runService, type TrackerMaker } from '../lib/patrol/index.js';
import type { PlainFrame } from '../lib/runtime/index.js';
import { withTemporaryFolder } from '../lib/support/files.js';
import { plainFrames, readVideo } from '../lib/video/index.js';

const [FRAME_RATE, FRAMES, WARM_UP] = [30, 60, 3];

const command = new Command()
  .argument('<video>')
  .requiredOption('--box <x,y,w,h>', 'a target in the first frame', parseBox)
  .option('--tracker', 'run the real tracker, in place of one that does no work')
  .option('--seconds <count>', 'for each row', integer(1), 10);
const flags = addEngineOptions(command)
  .parse()
  .opts<EngineFlags & { box: Box; tracker?: true; seconds: number }>();

const pictures: PlainFrame[] = [];
for await (const frame of readVideo(command.args[0], { engine: plainFrames })) {
  if (pictures.push({ ...frame, data: frame.data.slice(), time: undefined }) === FRAMES) break;
}
// There and back, so that the target never jumps.
pictures.push(...pictures.slice(1, -1).reverse());

const result = { box: flags.box, status: 'tracking', confidence: 1, recoveries: 0 } as const;
const idle: TrackerMaker = {
  track: async () => ({ result, update: async () => result, close: async () => {} }),
};
const engine = flags.tracker && (await openEngine(flags));
const station = createSocket('udp4').bind(0, '127.0.0.1');
await once(station, 'listening');

/** Seconds: on the clock, of this process's CPU time, and of its running children's. */
function times(): number[] {
  const children =
    readFileSync(`/proc/self/task/${process.pid}/children`, 'utf8').match(/\d+/g) ?? [];
  const ticks = children.flatMap((id) =>
    readFileSync(`/proc/${id}/stat`, 'utf8').split(' ').slice(13, 15),
  );
  const { user, system } = process.cpuUsage();
  return [
    performance.now() / 1000,
    (user + system) / 1e6,
    ticks.reduce((sum, each) => sum + Number(each), 0) / 100,
  ];
}

async function measure(recording: boolean, folder: string) {
  const stream = recording ? `udp://127.0.0.1:${station.address().port}` : undefined;
  const config = parseConfig({
    video: { stream },
    watch: { rate: 0 },
    console: { port: 0 },
    log: { folder },
  });
  let [tracked, encoded, spent] = [0, 0, [0]];
  const onDatagram = (datagram: Buffer) => (encoded += datagram[1] >> 7);
  station.on('message', onDatagram);
  async function* frames(patrol: Patrol) {
    patrol.on('view', (view) => (tracked += view.result ? 1 : 0));
    const began = performance.now();
    for (let count = 0; count < (WARM_UP + flags.seconds) * FRAME_RATE; count++) {
      await sleep(Math.max(began + (1000 * count) / FRAME_RATE - performance.now(), 0));
      if (count === WARM_UP * FRAME_RATE) [tracked, encoded, spent] = [0, 0, times()];
      yield pictures[count % pictures.length];
      if (count === 0) patrol.pick(flags.box);
    }
    spent = times().map((now, i) => now - spent[i]);
  }
  await runService(
    { engine: engine ?? idle, config, say() {} },
    frames,
    new AbortController().signal,
  );
  station.off('message', onDatagram);
  const rate = (amount: number) => Number((amount / spent[0]).toFixed(2));
  return {
    recording,
    'tracked/s': rate(tracked),
    'encoded/s': rate(encoded),
    "service's cores": rate(spent[1]),
    "encoder's cores": rate(spent[2]),
  };
}

const rows = [];
for (const recording of [false, true]) {
  rows.push(await withTemporaryFolder('VIDEO_FAILED', (folder) => measure(recording, folder)));
}
console.table(rows);
station.close();
await engine?.close();
