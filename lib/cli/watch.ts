import { type Command, InvalidArgumentError } from 'commander';
import { KINDS, type Kind } from '../model/graphs/detector.js';
import type { Watcher } from '../tracker/index.js';
import { addRunOptions, run, type RunFlags } from './run.js';

interface Flags extends RunFlags {
  kinds?: Kind[];
}

const EXAMPLES = `
Examples:
  kestrel watch flight.mp4 --render watched.mp4 > objects.jsonl
  kestrel watch flight.mp4 --kinds person --start 1:30 --end 2:00 --format mot > flight.txt
  kestrel watch rtsp://camera.local/main --format csv`;

function parseKinds(text: string): Kind[] {
  const kinds = text.split(',').map((name) => KINDS.find((kind) => kind === name.trim()));
  if (kinds.every((kind) => kind !== undefined)) return kinds;
  throw new InvalidArgumentError(`Expected some of ${KINDS.join(', ')}, with commas between.`);
}

export function register(program: Command): void {
  const command = program
    .command('watch')
    .description('follow every person and vehicle in view, printing a line for each frame')
    .option('--kinds <list>', `of ${KINDS.join(', ')}; person,vehicle unless given`, parseKinds)
    .addHelpText('after', EXAMPLES);
  addRunOptions(command).action(watch);
}

function watch(source: string, flags: Flags): Promise<void> {
  let watcher: Watcher | undefined;
  return run(source, flags, {
    task: 'Watching',
    idColumn: 'id',
    async find(frame, engine) {
      watcher ??= await engine.watch({ kinds: flags.kinds });
      return watcher.update(frame);
    },
    linesOf: ({ frame, time, objects }) => [{ frame, time, objects }],
  });
}
