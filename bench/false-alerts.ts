// Counts the alerts for "a person anywhere" in videos, which should have none. docs/patrol-trials.md gives the method.
//
//   npx tsx bench/false-alerts.ts --pictures out/alerts VIDEO...
import { join } from 'node:path';
import { Command } from 'commander';
import { addEngineOptions, type EngineFlags, engineOptions } from '../lib/cli/options.js';
import { Engine } from '../lib/index.js';
import { markedJpeg } from '../lib/patrol/evidence/marks.js';
import { Patrol } from '../lib/patrol/index.js';
import { SimulatedClock } from '../lib/patrol/sim/clock.js';
import { writeAtomically } from '../lib/support/files.js';
import { plainFrames, readVideo } from '../lib/video/index.js';

const command = addEngineOptions(new Command('false-alerts'))
  .argument('<video...>')
  .option('--pictures <folder>', "where to write each alert's picture")
  .option('--min-confidence <share>', "in place of the rule's default", Number)
  .parse();
const flags = command.opts<EngineFlags & { pictures?: string; minConfidence?: number }>();
const rule = { name: 'Anyone', minConfidence: flags.minConfidence };

const engine = await Engine.open(engineOptions(flags));
let [alerts, seconds] = [0, 0];
for (const [number, video] of command.args.entries()) {
  const clock = new SimulatedClock();
  const patrol = new Patrol({ engine, clock, config: { watch: { rules: [rule] } } });
  const pictures: Promise<Buffer>[] = [];
  patrol.on(
    'incident',
    (change, _, view) => change === 'opened' && view && pictures.push(markedJpeg(view)),
  );
  async function* frames() {
    for await (const frame of readVideo(video, { engine: plainFrames })) {
      if (frame.time === undefined) throw new RangeError(`${video} has no frame times`);
      await clock.advance(frame.time - clock.now());
      yield frame;
      await patrol.idle();
    }
  }
  await patrol.run(frames());
  for (const [i, picture] of pictures.entries()) {
    if (flags.pictures)
      await writeAtomically(join(flags.pictures, `${number + 1}-${i + 1}.jpg`), await picture);
  }
  console.log(`${number + 1}. ${video}: ${pictures.length} in ${clock.now().toFixed()} s`);
  alerts += pictures.length;
  seconds += clock.now();
}
await engine.close();
console.log(`${alerts} alerts in ${(seconds / 60).toFixed(1)} minutes`);
