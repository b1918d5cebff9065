// Compares models' heads for small objects: each alone over whole pictures, by its average precision
// on objects under 16 px and its time. `@ZOOM` enlarges the pictures. The first model is the baseline.
//
//   npx tsx bench/small-objects.ts annotations.json IMAGES plain.safetensors default default@1.5 --kind …
import { join } from 'node:path';
import { Command } from 'commander';
import { integer } from '../lib/cli/options.js';
import { addDetectionOptions, type ObjectFlags } from '../lib/cli/score-objects.js';
import { averagePrecision, SIZES } from '../lib/eval/detection/average-precision.js';
import { ImageMatcher, type Verdict } from '../lib/eval/detection/matching.js';
import { readCoco } from '../lib/eval/index.js';
import { pairedInterval } from '../lib/eval/metrics/statistics.js';
import { Network, readModelFile } from '../lib/model/index.js';
import { Runtime } from '../lib/runtime/index.js';
import { mean, sum } from '../lib/support/numbers.js';
import { detectInTiles, finestHead, levelOf } from '../lib/tracker/observe/tiles.js';
import { readPicture } from './pictures.js';

const MIN_SCORE = 0.05;

const command = addDetectionOptions(new Command('small-objects'))
  .arguments('<annotations> <images> <models...>')
  .option('--every <count>', 'take one picture in so many', integer(1), 1)
  .option('--threads <count>', 'threads for the CPU back end', integer(1))
  .parse();
const flags = command.opts<ObjectFlags & { every: number; threads?: number }>();
const [annotations, folder, ...models] = command.args;
const dataset = await readCoco(annotations, { kinds: flags.kind });
const images = dataset.images.filter((_, i) => i % flags.every === 0);
const kinds = [...new Set(dataset.kindOf.values())].filter((kind) => kind !== undefined);

/** For one picture and one kind: the small objects, and the detections that count at an IoU of 0.5. */
interface Tally {
  objects: number;
  verdicts: Verdict[];
}

/** The tallies by kind and then by picture, and the processor's milliseconds for a million pixels. */
async function measure(model: string, zoom: number) {
  const runtime = await Runtime.open({ backend: 'cpu', threads: flags.threads });
  const network = await Network.load(runtime, await readModelFile(model), {});
  const tallies = kinds.map((): Tally[] => []);
  const costs = [];
  for (const { file = '', objects } of images) {
    const picture = await readPicture(join(folder, file));
    const { width, height } = picture;
    const tiles = levelOf({ x: 0, y: 0, width, height }, picture, finestHead(network.heads), zoom);
    await network.tile(tiles[0]);
    const began = process.cpuUsage();
    const found = await runtime.holding(picture, (frame) =>
      detectInTiles(network, frame, tiles, MIN_SCORE),
    );
    costs.push((1e3 * sum(Object.values(process.cpuUsage(began)) as number[])) / (width * height));
    for (const [k, name] of kinds.entries()) {
      const matcher = new ImageMatcher(
        found.filter(({ kind }) => kind === name).slice(0, flags.maxDetections ?? 100),
        objects.filter(({ kind = name }) => kind === name),
      );
      const verdicts = matcher.verdicts(0.5, SIZES.tiny);
      tallies[k].push({ objects: matcher.count(SIZES.tiny), verdicts });
    }
  }
  await runtime.close();
  return { tallies, cost: mean(costs) };
}

function precisionOf(tallies: readonly Tally[]): number {
  const verdicts = Array<Verdict>().concat(...tallies.map((one) => one.verdicts));
  return 100 * averagePrecision(verdicts, sum(tallies.map(({ objects }) => objects))).ap;
}

const signed = (value: number) => `${value < 0 ? '' : '+'}${value.toFixed(1)}`;
let baseline: Tally[][] | undefined;
for (const name of models) {
  const [, model, zoom = 1] = /^(.+?)(?:@([\d.]+))?$/.exec(name) ?? [];
  const { tallies, cost } = await measure(model, Number(zoom));
  console.log(`${name}: ${cost.toFixed(0)} ms of processor time for a million pixels`);
  for (const [k, own] of tallies.entries()) {
    const lead = baseline && pairedInterval(baseline[k], own, precisionOf);
    const objects = sum(own.map((one) => one.objects));
    console.log(
      `  ${kinds[k]}, ${objects} in ${own.length} pictures: ${precisionOf(own).toFixed(1)}` +
        (lead ? `, ${signed(lead.difference)} (${signed(lead.low)} to ${signed(lead.high)})` : ''),
    );
  }
  baseline ??= tallies;
}
