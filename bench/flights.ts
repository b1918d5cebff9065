// Flies seeded simulated flights through the real tracker. docs/patrol-trials.md gives the method.
//
//   npx tsx bench/flights.ts --flights 20 --seed 1 --threads 2
import { Command } from 'commander';
import {
  addEngineOptions,
  type EngineFlags,
  engineOptions,
  integer,
  parseSeed,
} from '../lib/cli/options.js';
import { Engine } from '../lib/index.js';
import { type FlightReport, fly } from '../lib/patrol/index.js';

const flags = addEngineOptions(new Command('flights'))
  .option('--flights <count>', 'how many', integer(1), 20)
  .option('--seed <number>', "the first flight's", parseSeed, 1)
  .option('--seconds <count>', 'the simulated length of each', integer(5), 120)
  .parse()
  .opts<EngineFlags & { flights: number; seed: number; seconds: number }>();

const percent = (share: number) => `${(100 * share).toFixed(1)}%`;
const engine = await Engine.open(engineOptions(flags));
const reports: FlightReport[] = [];
for (let seed = flags.seed; seed < flags.seed + flags.flights; seed++) {
  const [night, autopilot] = [seed % 4 === 0, seed % 3 === 0 ? 'px4' : 'ardupilot'] as const;
  const report = await fly(engine, { seed, night, autopilot, seconds: flags.seconds });
  reports.push(report);
  const columns = [
    `seed ${String(seed).padStart(2)}`,
    night ? 'night' : 'day  ',
    autopilot.padEnd(9),
    report.endedRight ? 'ended right' : 'ENDED WRONG',
    `followed wrong ${report.followedWrong.toFixed(2)} s`,
    `claimed wrong ${report.trackedWrong.toFixed(2)} s`,
    `centred ${percent(report.centred)}`,
    `following ${percent(report.following)}`,
    `choices ${report.choices}`,
    `fresh consents ${report.freshConsents}`,
  ];
  console.log(columns.join('  '));
}
await engine.close();

const count = (test: (report: FlightReport) => boolean) =>
  `${reports.filter(test).length} of ${reports.length}`;
const mean = (key: 'centred' | 'following' | 'choices' | 'freshConsents') =>
  reports.reduce((sum, report) => sum + report[key], 0) / reports.length;
const overASecond = (key: 'followedWrong' | 'trackedWrong') =>
  `${count((report) => report[key] > 1)} (longest ${Math.max(...reports.map((report) => report[key])).toFixed(2)} s)`;
const [choices, consents] = [mean('choices'), mean('freshConsents')];
console.log(`
Followed a wrong one for over a second:   ${overASecond('followedWrong')}
Claimed a wrong one for over a second:    ${overASecond('trackedWrong')}
Ended on the right target:                ${count(({ endedRight }) => endedRight)}
Target in the middle third:               ${percent(mean('centred'))} of the time
Following:                                ${percent(mean('following'))} of the time
Interventions by the operator, a flight:  ${(choices + consents).toFixed(2)} (${choices.toFixed(2)} choices, ${consents.toFixed(2)} fresh consents)`);
