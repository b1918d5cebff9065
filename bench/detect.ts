// Detects in every image of a COCO annotation file, and prints the results for `kestrel score`.
//
//   npx tsx bench/detect.ts annotations.json IMAGES > found.json
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Command } from 'commander';
import sharp from 'sharp';
import { addEngineOptions, openEngine, type EngineFlags } from '../lib/cli/options.js';

const command = addEngineOptions(new Command('detect')).arguments('<annotations> <images>').parse();
const [annotations, folder] = command.args;
const { images } = JSON.parse(await readFile(annotations, 'utf8')) as {
  images: { id: number; file_name: string }[];
};
const engine = await openEngine(command.opts<EngineFlags>());
const results = [];
for (const { id, file_name: name } of images) {
  const picture = sharp(join(folder, name)).removeAlpha().toColourspace('srgb').raw();
  const { data, info } = await picture.toBuffer({ resolveWithObject: true });
  const frame = { data, width: info.width, height: info.height, format: 'rgb' } as const;
  const found = await engine.detect(frame, { kinds: ['person', 'vehicle'], minScore: 0.08 });
  for (const { box, kind, score } of found) {
    results.push({ image_id: id, kind, score, bbox: [box.x, box.y, box.width, box.height] });
  }
}
await engine.close();
console.log(JSON.stringify(results));
