// Detects in every image of a COCO annotation file, and prints the results for `kestrel score`.
//
//   npx tsx bench/detect.ts annotations.json IMAGES > found.json
import { join } from 'node:path';
import { Command } from 'commander';
import { addEngineOptions, openEngine, type EngineFlags } from '../lib/cli/options.js';
import { readCoco } from '../lib/eval/index.js';
import { quantile } from '../lib/support/numbers.js';
import { readPicture } from './pictures.js';

const command = addEngineOptions(new Command('detect')).arguments('<annotations> <images>').parse();
const [annotations, folder] = command.args;
const { images } = await readCoco(annotations);
const engine = await openEngine(command.opts<EngineFlags>());
const [results, milliseconds] = [Array<object>(), Array<number>()];
for (const { id, file = '' } of images) {
  const frame = await readPicture(join(folder, file));
  const began = performance.now();
  const found = await engine.detect(frame, { kinds: ['person', 'vehicle'], minScore: 0.05 });
  milliseconds.push(performance.now() - began);
  for (const { box, kind, score } of found) {
    results.push({ image_id: id, kind, score, bbox: [box.x, box.y, box.width, box.height] });
  }
}
await engine.close();
console.log(JSON.stringify(results));
console.error(`A median of ${quantile(milliseconds, 0.5).toFixed(0)} ms for an image`);
