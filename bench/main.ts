// Times each call and each stage, beside two other trackers in the same run. See docs/performance.md.
import { writeFile } from 'node:fs/promises';
import { cpus } from 'node:os';
import { Command, InvalidArgumentError } from 'commander';
import type { EngineOptions } from '../lib/index.js';
import { film } from './footage.js';
import { timePaths } from './paths.js';
import { plotOf } from './plot.js';
import { timeStages } from './stages.js';
import { startTable, timeBaseline } from './timing.js';

const PEER = 'NanoTrackV3';

function parseScore(text: string, known: Record<string, number> = {}): Record<string, number> {
  const [, name, score] = /^(.+)=(\d+\.?\d*)$/.exec(text) ?? [];
  if (!name) throw new InvalidArgumentError('Expected a name and a score, such as default=71.5.');
  return { ...known, [name]: Number(score) };
}

const command = new Command('npm run bench --')
  .option('--model <models...>', 'names or files, each timed in turn', ['default'])
  .option('--precision <name>', 'int8, fp16 or fp32')
  .option('--threads <count>', 'for every tracker', Number, 2)
  .option('--short', 'only the main rows, in under a minute', false)
  .option('--baseline <script>', 'prints B', '../shared/tools/baseline.py')
  .option('--peer <script>', 'prints P', '../shared/tools/peer.py')
  .option('--peer-files <folder>', `holds ${PEER}'s two networks`)
  .option('--plot <file>', 'draws success against time, as SVG')
  .option('--success <name=score...>', `for the plot, of each model and of ${PEER}`, parseScore)
  .parse();
const flags = command.opts<{
  model: string[];
  precision?: EngineOptions['precision'];
  threads: number;
  short: boolean;
  baseline: string;
  peer: string;
  peerFiles?: string;
  plot?: string;
  success?: Record<string, number>;
}>();
const { precision, threads, short, peerFiles, success = {} } = flags;
const unscored = [...flags.model, ...(peerFiles ? [PEER] : [])].find((name) => !(name in success));
if (flags.plot && unscored) command.error(`error: --plot needs --success ${unscored}=SCORE`);

function timeOthers(when: string): (number | undefined)[] {
  const baseline = timeBaseline(flags.baseline, threads);
  const peer = peerFiles ? timeBaseline(flags.peer, threads, peerFiles) : undefined;
  const show = (ms: number | undefined, needs: string): string =>
    ms ? `${ms} ms` : `unknown (it needs ${needs} and the Python of scripts/test.sh)`;
  console.log(
    `${when}: B = ${show(baseline, '--baseline')}; P = ${show(peer, '--peer, --peer-files')}`,
  );
  return [baseline, peer];
}

const machine = `${cpus()[0].model.trim()}, ${threads} threads`;
console.log(machine);
const [baseline, peer] = timeOthers('Before');
const footage = film(1280, 720, short ? 20 : 40);
const times = new Map(peer ? [[PEER, peer]] : []);
for (const model of flags.model) {
  console.log(`\n${model}\n`);
  const print = startTable(baseline, peer);
  const options = { model, precision, threads };
  for await (const timing of timePaths({ footage, options, short })) {
    if (!times.has(model)) times.set(model, timing.mean);
    print(timing);
  }
  if (!short) for await (const timing of timeStages(footage, options)) print(timing);
}
// A machine whose speed has drifted shows it here.
if (!short) timeOthers('\nAfter');

if (flags.plot) {
  const contenders = [...times].map(([name, ms]) => ({ name, ms, success: success[name] }));
  await writeFile(flags.plot, plotOf(contenders, machine));
}
