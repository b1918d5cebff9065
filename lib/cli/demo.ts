import { type Command, Option } from 'commander';
import type { DemoOptions } from '../patrol/index.js';
import { untilInterrupted } from './interrupt.js';
import { addEngineOptions, type EngineFlags, integer, openEngine, parseSeed } from './options.js';
import { addPortOption, voice } from './patrol.js';

type Flags = EngineFlags & Omit<DemoOptions, 'engine' | keyof typeof voice>;

export function register(program: Command): void {
  const autopilot = new Option('--autopilot <name>', 'the one to imitate; ardupilot unless given');
  const mount = new Option('--mount <kind>', "the camera's; gimbal unless given");
  const command = program
    .command('demo')
    .description(
      'watch a simulated drone find an intruder, alert, follow and return, in the console',
    )
    .option('--manual', 'leave picking and following to you')
    .option('--night', 'a grey, dim and noisy picture')
    .option('--thermal', "a thermal camera's raw 16-bit picture")
    .option('--seed <number>', 'for the land, the people and the wind', parseSeed)
    .option('--seconds <count>', 'end after this much simulated time', integer(1))
    .addOption(autopilot.choices(['ardupilot', 'px4']))
    .addOption(mount.choices(['gimbal', 'fixed']));
  addEngineOptions(addPortOption(command)).action(demo);
}

async function demo(flags: Flags): Promise<void> {
  const { runDemo } = await import('../patrol/index.js');
  const engine = await openEngine(flags);
  await untilInterrupted((signal) => runDemo({ ...flags, engine, ...voice }, signal)).finally(() =>
    engine.close(),
  );
}
