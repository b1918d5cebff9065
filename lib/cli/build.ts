import { type Command, Option } from 'commander';
import { addEngineOptions, type EngineFlags } from './options.js';
import { endProgress, say, showProgress } from './progress.js';

interface Flags extends EngineFlags {
  force?: boolean;
  from?: string;
  pack?: string;
  plans: boolean;
}

const EXAMPLES = `
Examples:
  kestrel build                       compile the addon if need be, then build and check the plans
  kestrel build --pack /mnt/fleet     the same, and pack the addon for other boards
  kestrel build --from /mnt/fleet     on those boards: no compiler is needed`;

export function register(program: Command): void {
  const from = new Option('--from <folder>', 'install a packed addon in place of compiling one');
  const command = program
    .command('build')
    .description('compile the TensorRT addon and build its plans, on a Jetson or other NVIDIA GPU')
    .option('--force', 'compile the addon even if it is there')
    .addOption(from.conflicts('force'))
    .option('--pack <folder>', 'also pack the addon, for boards with the same JetPack')
    .option('--no-plans', 'stop once the addon is there')
    .addHelpText('after', EXAMPLES);
  addEngineOptions(command).action((flags: Flags) =>
    flags.backend === 'cpu'
      ? command.error('error: the CPU back end needs no build')
      : build(flags),
  );
}

async function build(flags: Flags): Promise<void> {
  const { compileAddon, packAddon, unpackAddon } = await import('../runtime/gpu/addon-build.js');
  const { hasTensorRtAddon } = await import('../runtime/native.js');
  if (flags.from !== undefined) {
    await unpackAddon(flags.from);
  } else if (flags.force || !hasTensorRtAddon()) {
    say('Compiling the TensorRT addon...');
    await compileAddon();
  }
  say('The TensorRT addon is in place.');
  if (flags.pack !== undefined) say(`Packed it as ${await packAddon(flags.pack)}`);
  if (!flags.plans) return;

  const { checkPlans, describeCheck } = await import('./doctor/plans.js');
  const { checks, notices } = await checkPlans(flags, showProgress).finally(endProgress);
  [...checks.map(describeCheck), ...notices, 'The plans are ready.'].forEach((line) => say(line));
}
