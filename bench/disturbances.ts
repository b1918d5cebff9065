// Disturbs annotated clips as cameras do, and counts the targets that are kept. docs/thermal.md
// gives the method.
//
//   npx tsx bench/disturbances.ts DATASET --only 'uav123-*' --disturbances monochrome,cut --threads 1
import { Command, InvalidArgumentError } from 'commander';
import {
  addEngineOptions,
  type EngineFlags,
  engineOptions,
  parseSeed,
  parseTime,
} from '../lib/cli/options.js';
import { openDataset } from '../lib/eval/index.js';
import { Engine } from '../lib/index.js';
import { DISTURBANCES } from './disturbances/kinds.js';
import { type Outcome, Trial } from './disturbances/trial.js';

const ALL = Object.keys(DISTURBANCES);
const list = (text: string) => text.split(',');

function parseNames(text: string): string[] {
  if (list(text).every((name) => ALL.includes(name))) return list(text);
  throw new InvalidArgumentError(`Expected some of ${ALL.join(',')}.`);
}

interface Flags extends EngineFlags {
  only?: string[];
  except?: string[];
  disturbances: string[];
  at: number;
  seed: number;
}

const command = addEngineOptions(new Command('disturbances'))
  .argument('<dataset>', 'a folder of annotated clips')
  .option('--only <names>', 'clips to run; * stands for any text', list)
  .option('--except <names>', 'clips to leave out', list)
  .option('--disturbances <names>', 'which to apply', parseNames, ALL)
  .option('--at <time>', 'seconds into each clip at which they begin', parseTime, 2)
  .option('--seed <number>', "for the tracker's random choices", parseSeed, 0)
  .parse();
const flags = command.opts<Flags>();

const { sequences } = await openDataset(command.args[0], {
  only: flags.only,
  except: flags.except,
});
const engine = await Engine.open(engineOptions(flags));
const outcomes = new Map(flags.disturbances.map((name) => [name, Array<Outcome>()]));
const printRow = (head: string, cells: string[]) =>
  console.log((head.padEnd(22) + cells.map((cell) => cell.padEnd(14)).join('')).trimEnd());

printRow('', flags.disturbances);
for (const sequence of sequences) {
  const trial = await Trial.start(engine, sequence, flags.at, flags.seed);
  const cells = [];
  for (const [name, all] of outcomes) {
    const outcome = await trial.run(DISTURBANCES[name]);
    all.push(outcome);
    const seconds = outcome.verdict === 'kept' ? outcome.seconds : undefined;
    cells.push(seconds === undefined ? outcome.verdict : `found, ${seconds.toFixed(1)} s`);
  }
  await trial.close();
  printRow(sequence.name, cells);
}
await engine.close();

const count = (all: Outcome[], wanted: string) =>
  all.filter(({ verdict }) => verdict === wanted).length;
const kept = (all: Outcome[]) => `${count(all, 'kept')} of ${all.length - count(all, 'no case')}`;
console.log();
printRow('Kept or found', [...outcomes.values()].map(kept));
printRow(
  'Took another',
  [...outcomes.values()].map((all) => `${count(all, 'took another')}`),
);
const uncut = [...outcomes].flatMap(([name, all]) => (DISTURBANCES[name].findWithin ? [] : all));
if (uncut.length > 0) printRow('Kept, but for the cut', [kept(uncut)]);
