// Lets annotated targets vanish and return anywhere in 720p, and counts the frames until each is
// tracked again. docs/accuracy.md gives the method.
//
//   npx tsx bench/recovery.ts DATASET --only 'uav123-*' --model fast
import { Command } from 'commander';
import { addEngineOptions, type EngineFlags, integer, openEngine } from '../lib/cli/options.js';
import { openDataset } from '../lib/eval/index.js';
import { type Sequence, visibleBox } from '../lib/eval/sequence.js';
import type { Tracker } from '../lib/index.js';
import { type Box, centreOf, overlap, type Point, sizeOf } from '../lib/support/box.js';
import { mean, quantile } from '../lib/support/numbers.js';
import { Random } from '../lib/support/random.js';
import { plainFrames, readVideo } from '../lib/video/index.js';
import { copyOf, type Picture } from './disturbances/pixels.js';
import { filling, pasted, placedBox, SCREEN } from './recovery/stage.js';

/** Frames for which the target is followed, and then absent. The clip runs on meanwhile. */
const [FOLLOWED, ABSENT] = [10, 20];
const FRAME_RATE = 10;

interface Flags extends EngineFlags {
  only?: string[];
  except?: string[];
  size: number;
  returns: number;
  patience: number;
}

const list = (text: string) => text.split(',');
const command = addEngineOptions(new Command('recovery'))
  .argument('<dataset>', 'a folder of at least two annotated clips')
  .option('--only <names>', 'clips to run; * stands for any text', list)
  .option('--except <names>', 'clips to leave out', list)
  .option('--size <pixels>', 'to which each target is scaled', integer(4, 200), 20)
  .option('--returns <count>', 'of each target, at random places', integer(1), 4)
  .option('--patience <frames>', 'after which a target counts as not found', integer(1), 30)
  .parse();
const flags = command.opts<Flags>();
const { sequences } = await openDataset(command.args[0], {
  only: flags.only,
  except: flags.except,
});
if (sequences.length < 2) command.error('error: each clip needs another as its backdrop');
const engine = await openEngine(flags);
const milliseconds = { tracking: Array<number>(), lost: Array<number>() };

async function picturesOf(sequence: Sequence, count: number): Promise<Picture[]> {
  const pictures = [];
  for await (const frame of readVideo(await sequence.footage(), { engine: plainFrames })) {
    if (pictures.push(copyOf(frame)) === count) break;
  }
  return pictures;
}

async function update(tracker: Tracker, picture: Picture, index: number, truth?: Box) {
  const [before, began] = [tracker.result.status, performance.now()];
  const { box, status } = await tracker.update({ ...picture, time: index / FRAME_RATE });
  if (status === before && status !== 'uncertain')
    milliseconds[status].push(performance.now() - began);
  const claimed = status === 'tracking';
  return { claimed, right: claimed && !!truth && overlap(box, truth) > 0 };
}

/** For each return: the frames until the target is tracked, and whether another object was first. */
async function trials(sequence: Sequence, next: Sequence, random: Random) {
  const back = FOLLOWED + ABSENT;
  const pictures = await picturesOf(sequence, back + flags.patience);
  if (pictures.length < back + flags.patience || ![0, back].every((i) => visibleBox(sequence, i)))
    return [];
  const [other] = await picturesOf(next, 1);
  const backdrop = pasted(
    new Uint8Array(1.5 * SCREEN.width * SCREEN.height),
    other,
    filling(other),
  );
  /** The clip, placed so that in one frame its target has the wanted size and is at a point. */
  const staged = (at: number, to: Point) => (index: number) => {
    const own = sequence.truth[at] as Box;
    const placement = { from: centreOf(own), to, zoom: flags.size / sizeOf(own) };
    const truth = visibleBox(sequence, index);
    const picture = pasted(backdrop.data, pictures[index], placement);
    return { picture, truth: truth && placedBox(truth, placement) };
  };

  const first = staged(0, centreOf({ x: 0, y: 0, ...SCREEN }));
  const { picture: start, truth: box } = first(0);
  const lead = await engine.track({ ...start, time: 0 }, box as Box);
  for (let i = 1; i < back; i++) await update(lead, i < FOLLOWED ? first(i).picture : backdrop, i);
  const snapshot = await lead.snapshot();
  await lead.close();

  const outcomes = [];
  for (let count = 0; count < flags.returns; count++) {
    const [x, y] = [SCREEN.width, SCREEN.height].map((side) =>
      random.between(2 * flags.size, side - 2 * flags.size),
    );
    const [shown, tracker] = [staged(back, { x, y }), await engine.restore(snapshot)];
    const outcome = { frames: Infinity, mistaken: false };
    for (let i = 0; i < flags.patience && outcome.frames === Infinity; i++) {
      const { picture, truth } = shown(back + i);
      const { claimed, right } = await update(tracker, picture, back + i, truth);
      if (right) outcome.frames = i + 1;
      else if (claimed) outcome.mistaken = true;
    }
    await tracker.close();
    outcomes.push(outcome);
  }
  return outcomes;
}

/** Neighbours in a data set often show the same target. */
const backdropOf = (i: number) => sequences[(i + (sequences.length >> 1)) % sequences.length];
const all = [];
for (const [i, sequence] of sequences.entries()) {
  const outcomes = await trials(sequence, backdropOf(i), new Random(i));
  const cells = outcomes.map(({ frames, mistaken }) =>
    `${frames === Infinity ? '-' : frames}${mistaken ? '*' : ''}`.padStart(5),
  );
  console.log(sequence.name.padEnd(22) + (cells.join('') || 'too short, or hidden'));
  all.push(...outcomes);
}
await engine.close();

const frames = all.map((one) => one.frames).sort((a, b) => a - b || 0);
const [usual, lost] = [milliseconds.tracking, milliseconds.lost];
console.log(`
Found within ${flags.patience} frames: ${frames.filter(Number.isFinite).length} of ${all.length}
Median of all: ${frames[frames.length >> 1]} frames
Another object claimed first (*): ${all.filter(({ mistaken }) => mistaken).length}
Median ms of a frame: ${quantile(usual, 0.5).toFixed(1)} while tracking, ${quantile(lost, 0.5).toFixed(1)} while lost
Mean ms: ${mean(usual).toFixed(1)} and ${mean(lost).toFixed(1)}`);
