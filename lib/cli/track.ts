import type { Command } from 'commander';
import type { FrameInput } from '../runtime/index.js';
import type { Box, Point } from '../support/box.js';
import type { Engine, Tracker } from '../tracker/index.js';
import { parseBox, parsePoint, parseSeed } from './options.js';
import type { Picked } from './picker/server.js';
import { addRunOptions, run, type RunFlags } from './run.js';

interface Flags extends RunFlags {
  seed?: number;
}

const EXAMPLES = `
With no --box or --point, a page opens in the browser to pick the targets in.

Examples:
  kestrel track flight.mp4 > boxes.jsonl
  kestrel track flight.mp4 --box 610,340,14,32 --render tracked.mp4 > boxes.jsonl
  kestrel track flight.mp4 --start 1:30 --end 2:00 --point 617,356 --point 80,200 --format csv
  kestrel track rtsp://camera.local/main --point 640,360
  kestrel track 'gst:v4l2src ! image/jpeg ! jpegdec' --box 300,200,40,80`;

export function register(program: Command): void {
  // One list, so that boxes and points are numbered in the order that they were given.
  const targets: (Box | Point)[] = [];
  const command = program
    .command('track')
    .description('follow targets, printing a line for each target and frame')
    .option(
      '--box <x,y,w,h>',
      'a target in the first frame, in pixels from the top left; may be repeated',
      (text) => targets.push(parseBox(text)),
    )
    .option('--point <x,y>', 'a point on a target, in place of a box; may be repeated', (text) =>
      targets.push(parsePoint(text)),
    )
    .option('--seed <number>', "for the tracker's random choices", parseSeed)
    .addHelpText('after', EXAMPLES);
  addRunOptions(command).action((source: string, flags: Flags) =>
    targets.length > 0 || (process.stdin.isTTY && process.stderr.isTTY)
      ? track(source, targets, flags)
      : command.error(
          'error: name the target with --box x,y,w,h or --point x,y. Picking it in a browser needs a terminal',
        ),
  );
}

async function startAll(
  engine: Engine,
  frame: FrameInput,
  targets: (Box | Point)[],
  seed?: number,
) {
  const trackers: Tracker[] = [];
  try {
    for (const target of targets) trackers.push(await engine.track(frame, target, { seed }));
  } catch (error) {
    if (error instanceof Error && targets.length > 1)
      error.message += ` (target ${trackers.length})`;
    throw error;
  }
  return trackers;
}

/** A camera has moved on while the user picked, so its trackers start on the picture that was shown. */
async function startPicked(
  engine: Engine,
  first: FrameInput,
  { frame, targets }: Picked,
  seed?: number,
) {
  const same = Buffer.compare(first.data as Uint8Array, frame.data as Uint8Array) === 0;
  if (same) return startAll(engine, first, targets, seed);
  const trackers = await startAll(engine, { ...frame, time: undefined }, targets, seed);
  await updateAll(trackers, first);
  return trackers;
}

function updateAll(trackers: Tracker[], frame: FrameInput) {
  return Promise.all(trackers.map((tracker) => tracker.update(frame)));
}

function track(source: string, targets: (Box | Point)[], flags: Flags): Promise<void> {
  let trackers: Tracker[] | undefined;
  let picked: Picked | undefined;
  return run(source, flags, {
    task: 'Tracking',
    idColumn: 'target',
    async prepare(engine, signal) {
      if (targets.length > 0) return {};
      const { pick } = await import('./picker/pick.js');
      picked = await pick(source, flags, engine, signal);
      return picked.from;
    },
    async find(frame, engine) {
      if (trackers) await updateAll(trackers, frame);
      else if (picked) trackers = await startPicked(engine, frame, picked, flags.seed);
      else trackers = await startAll(engine, frame, targets, flags.seed);
      return trackers.map(({ result }, id) => ({ id, ...result }));
    },
    linesOf: ({ frame, time, objects }) =>
      objects.map(({ id, ...result }) => ({ frame, time, target: id, ...result })),
  });
}
