import { type Command, InvalidArgumentError } from 'commander';
import type { CocoOptions, DetectionOptions, MotOptions } from '../eval/index.js';
import { integer } from './options.js';

export interface ObjectFlags extends DetectionOptions, MotOptions {
  kind?: CocoOptions['kinds'];
  json?: boolean;
}

function addKind(text: string, earlier: CocoOptions['kinds'] = {}): CocoOptions['kinds'] {
  const [, kind, names = kind] = /^([^=,]+)(?:=(.+))?$/.exec(text) ?? [];
  if (!kind)
    throw new InvalidArgumentError('Expected a kind and its categories, as in vehicle=car,van.');
  return {
    ...earlier,
    [kind]: [...(earlier[kind] ?? []), ...names.split(',').map((name) => name.trim())],
  };
}

export function addDetectionOptions(command: Command): Command {
  return command
    .option(
      '--kind <kind=categories>',
      'for COCO: score categories as one kind, and ignore the rest; repeatable',
      addKind,
    )
    .option(
      '--max-detections <count>',
      'for COCO: of a kind in an image; 100 unless given',
      integer(1),
    );
}

/** Prints the average precision of files of COCO results. */
export async function printDetectionScores(path: string, files: string[], flags: ObjectFlags) {
  const { readCoco, readCocoResults, scoreDetections } = await import('../eval/index.js');
  const { formatDetectionScores } = await import('../eval/report/object-tables.js');
  const dataset = await readCoco(path, { kinds: flags.kind });
  const scores = [];
  for (const name of files) {
    const found = await readCocoResults(name, dataset);
    const images = dataset.images.map(({ objects }, i) => ({ objects, detections: found[i] }));
    scores.push({ name, ...scoreDetections(images, { maxDetections: flags.maxDetections }) });
  }
  process.stdout.write(flags.json ? `${JSON.stringify(scores)}\n` : formatDetectionScores(scores));
}

/** Prints HOTA, IDF1 and MOTA of MOTChallenge results. */
export async function printObjectScores(path: string, results: string[], flags: ObjectFlags) {
  const { readMotResults, scoreObjects } = await import('../eval/index.js');
  const { formatObjectScores } = await import('../eval/report/object-tables.js');
  const { subset, only, except, shard } = flags;
  const scores = [];
  for (const name of results) {
    const clips = await readMotResults(path, name, { subset, only, except, shard });
    scores.push({ name, ...scoreObjects(clips) });
  }
  process.stdout.write(flags.json ? `${JSON.stringify(scores)}\n` : formatObjectScores(scores));
}
