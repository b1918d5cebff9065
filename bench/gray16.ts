// Tracks annotated clips as 8-bit grey and as raw thermal counts, and prints the success of each.
// docs/thermal.md gives the method.
//
//   npx tsx bench/gray16.ts DATASET --only uav123-truck2 --threads 1
import { Command } from 'commander';
import { addEngineOptions, type EngineFlags, engineOptions } from '../lib/cli/options.js';
import { openDataset, readFrames, scoreOnePass, type Step } from '../lib/eval/index.js';
import { visibleBox } from '../lib/eval/sequence.js';
import { Engine, type FrameInput, type Tracker } from '../lib/index.js';
import { plainFrames } from '../lib/video/index.js';
import { blackOf, copyOf, type Picture, whiteOf } from './disturbances/pixels.js';

const LOWEST = 7000;
/** One pixel in this many is dead, and they are black and white in turn. */
const DEAD = 997;
/** Counts above the scene of an object that slides in, a third of the way through, over a tenth of the view. */
const HOT = 20_000;

function counts(picture: Picture, span: number, progress?: number): FrameInput {
  const { width, height, data } = picture;
  const [black, white] = [blackOf(picture), whiteOf(picture)];
  const raw = new Uint16Array(width * height);
  for (let i = 0; i < raw.length; i++)
    raw[i] = LOWEST + (span * (data[i] - black)) / (white - black) + 0.5;
  if (progress !== undefined) {
    const reach = Math.round((Math.min(Math.max(6 * progress - 2, 0), 1) * width) / 2);
    for (let y = 0; y < height / 5; y++) for (let x = 0; x < reach; x++) raw[y * width + x] += HOT;
    for (let i = 0; i < raw.length; i += DEAD) raw[i] = i % 2 ? 0 : 65_535;
  }
  return { data: new Uint8Array(raw.buffer), width, height, format: 'gray16' };
}

const FORMS: Record<string, (picture: Picture, progress: number) => FrameInput> = {
  '8-bit colour': (picture) => picture,
  '8-bit grey': (picture) => ({ ...picture, format: 'gray', stride: picture.width }),
  '1200 counts': (picture) => counts(picture, 1200),
  '300 counts': (picture) => counts(picture, 300),
  '300, dead and hot': (picture, progress) => counts(picture, 300, progress),
};

const command = addEngineOptions(new Command('gray16'))
  .argument('<dataset>', 'a folder of annotated clips')
  .option('--only <names>', 'clips to run; * stands for any text', (text) => text.split(','))
  .parse();
const flags = command.opts<EngineFlags & { only?: string[] }>();
const { sequences } = await openDataset(command.args[0], { only: flags.only });
const engine = await Engine.open(engineOptions(flags));

for (const sequence of sequences) {
  const box = visibleBox(sequence, 0);
  if (!box) continue;
  for (const [name, formOf] of Object.entries(FORMS)) {
    const steps: Step[] = [];
    let tracker: Tracker | undefined;
    for await (const frame of readFrames(sequence, { engine: plainFrames })) {
      const input = {
        ...formOf(copyOf(frame), steps.length / sequence.truth.length),
        time: frame.time,
      };
      if (tracker) await tracker.update(input);
      else tracker = await engine.track(input, box);
      steps.push(tracker.result);
    }
    await tracker?.close();
    const { success } = scoreOnePass([{ sequence, runs: [{ steps }] }]);
    console.log(`${sequence.name.padEnd(22)}${name.padEnd(20)}${(100 * success).toFixed(1)}`);
  }
}
await engine.close();
