// Flies seeded unattended patrols through the real detector and tracker. docs/patrol-trials.md gives the method.
//
//   npx tsx bench/patrols.ts --patrols 40
//   npx tsx bench/patrols.ts --patrols 36 --seconds 300 --no-intruders
import { Command } from 'commander';
import {
  addEngineOptions,
  type EngineFlags,
  engineOptions,
  integer,
  parseSeed,
} from '../lib/cli/options.js';
import { Engine } from '../lib/index.js';
import { flyPatrol, type PatrolReport } from '../lib/patrol/index.js';
import { quantile, sum } from '../lib/support/numbers.js';

const flags = addEngineOptions(new Command('patrols'))
  .option('--patrols <count>', 'how many; those with an even seed are at night', integer(1), 40)
  .option('--seed <number>', "the first patrol's", parseSeed, 1)
  .option('--seconds <count>', 'the simulated length of each', integer(5), 60)
  .option('--no-intruders', 'only people outside the zone')
  .parse()
  .opts<EngineFlags & { patrols: number; seed: number; seconds: number; intruders: boolean }>();

const engine = await Engine.open(engineOptions(flags));
const reports: (PatrolReport & { night: boolean })[] = [];
for (let seed = flags.seed; seed < flags.seed + flags.patrols; seed++) {
  const [night, autopilot] = [seed % 2 === 0, seed % 3 === 0 ? 'px4' : 'ardupilot'] as const;
  const intruders = !flags.intruders ? 0 : seed % 5 === 0 ? 2 : 1;
  const report = await flyPatrol(engine, {
    seed,
    night,
    autopilot,
    intruders,
    seconds: flags.seconds,
  });
  reports.push({ ...report, night });
  const columns = [
    `seed ${String(seed).padStart(2)}`,
    night ? 'night' : 'day  ',
    `alerted ${report.alerted} of ${report.intruders}`,
    `repeats ${report.repeats}`,
    `false ${report.onOutsiders} + ${report.onNothing}`,
    `following ${report.following.toFixed(1)} s`,
    `an outsider ${report.followedOutsider.toFixed(2)} s`,
    `no one ${report.followedNothing.toFixed(2)} s`,
    `left ${report.departures}, returned ${report.returns}`,
  ];
  console.log(columns.join('  '));
}
await engine.close();

const total = (key: Exclude<keyof PatrolReport, 'delays'>, of = reports) =>
  sum(of.map((each) => each[key]));
const alerted = (of = reports) => `${total('alerted', of)} of ${total('intruders', of)}`;
const patrols = (test: (report: PatrolReport) => boolean) =>
  `${reports.filter(test).length} of ${reports.length}`;
const delays = reports.flatMap((report) => report.delays);
const delay = (share: number) =>
  delays.length > 0 ? `${quantile(delays, share).toFixed(1)} s` : 'none';
console.log(`
Simulated minutes:                        ${((flags.patrols * flags.seconds) / 60).toFixed(1)}
Intruders alerted on:                     ${alerted()}, and at night ${alerted(reports.filter(({ night }) => night))}
In view before the alert:                 median ${delay(0.5)}, longest ${delay(1)}
Further alerts on the same intruder:      ${total('repeats')}
False alerts:                             ${total('onOutsiders')} on outsiders, ${total('onNothing')} on no one
Patrols that followed:                    ${patrols(({ following }) => following > 0)}, for ${total('following').toFixed()} s in all
Patrols that followed an outsider:        ${patrols(({ followedOutsider }) => followedOutsider > 0)}, for ${total('followedOutsider').toFixed(2)} s in all
Following a box on no one:                ${total('followedNothing').toFixed(2)} s
Left the mission, and were back in time:  ${total('departures')} and ${total('returns')}`);
