import { type Command, InvalidArgumentError, Option } from 'commander';
import type { Dataset, DatasetOptions, ScoreOptions } from '../eval/index.js';
import { CONVENTIONS, PROTOCOLS } from '../eval/rules.js';
import { integer } from './options.js';
import { endProgress, say, showProgress } from './progress.js';
import {
  addDetectionOptions,
  type ObjectFlags,
  printDetectionScores,
  printObjectScores,
} from './score-objects.js';

export interface ScoreFlags extends DatasetOptions, ScoreOptions {
  json?: boolean;
  perSequence?: boolean;
  report?: string;
  strips?: number;
}

export function addPatterns(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(',').map((pattern) => pattern.trim())];
}

function parseShard(text: string): DatasetOptions['shard'] {
  const [index, count] = /^(\d+)\/(\d+)$/.exec(text)?.slice(1).map(Number) ?? [];
  if (index >= 1 && index <= count) return { index, count };
  throw new InvalidArgumentError('Expected a part and a count, from 1/8 to 8/8 for example.');
}

/** Adds the options that choose sequences, rules and output. */
export function addScoreOptions(command: Command): Command {
  const protocol = new Option('--protocol <name>', "the data set's own unless given");
  const convention = new Option(
    '--convention <name>',
    'rules for frames without a target; got10k unless given',
  );
  return command
    .option('--subset <name>', 'a part of the data set, such as UAV20L or test')
    .option('--only <patterns>', 'sequences to keep, such as "car*,bike1"', addPatterns)
    .option('--except <patterns>', 'sequences to leave out', addPatterns)
    .option('--shard <part/count>', 'one share of the sequences, such as 2/8', parseShard)
    .option('--frame-rate <fps>', "of image sequences; the data set's own unless given", Number)
    .option(
      '--displayed-pixels',
      'boxes refer to a video as players stretch it, not as it is stored',
    )
    .addOption(protocol.choices(PROTOCOLS))
    .addOption(convention.choices(CONVENTIONS))
    .option('--per-sequence', 'print a row for each sequence too')
    .option('--json', 'print every figure as JSON, in shares from 0 to 1')
    .option('--report <file>', 'write a self-contained HTML report')
    .option(
      '--strips <count>',
      'sequences shown as frames in the report; 12 unless given',
      integer(0),
    );
}

export async function datasetFrom(path: string, flags: ScoreFlags): Promise<Dataset> {
  const { openDataset } = await import('../eval/index.js');
  const { checkReportPath } = await import('../eval/report/write.js');
  const { subset, only, except, shard, protocol, convention, frameRate, displayedPixels } = flags;
  const selection = { subset, only, except, shard };
  const dataset = await openDataset(path, {
    ...selection,
    protocol,
    convention,
    frameRate,
    displayedPixels,
  });
  dataset.notices?.forEach((notice) => say(notice));
  if (flags.report) await checkReportPath(flags.report);
  return dataset;
}

export async function printScores(dataset: Dataset, folders: string[], flags: ScoreFlags) {
  const { formatJson, formatScores, score, writeReport } = await import('../eval/index.js');
  const { seeds, starts, json, perSequence, report, strips } = flags;
  const scores = await score(dataset, folders, { seeds, starts });
  endProgress();
  process.stdout.write(json ? formatJson(scores) : formatScores(dataset, scores, { perSequence }));
  if (!report) return;
  await writeReport(report, dataset, scores, { strips, onProgress: showProgress });
  say(`Wrote ${report}`);
}

/** An option that did nothing would silently leave a figure other than the one asked for. */
function refuseOptions(command: Command, task: string, applies: (name: string) => boolean): void {
  const stray = command.options.find((option) => {
    const name = option.attributeName();
    return command.getOptionValue(name) !== undefined && !applies(name);
  });
  if (stray) throw new RangeError(`${stray.long} does not apply to ${task}`);
}

async function run(
  path: string,
  results: string[],
  flags: ScoreFlags & ObjectFlags,
  command: Command,
) {
  const { holdsObjectResults } = await import('../eval/objects/mot-results.js');
  const forDetection = (name: string) => name === 'kind' || name === 'maxDetections';
  if (/\.json$/i.test(path)) {
    refuseOptions(command, 'detections', (name) => name === 'json' || forDetection(name));
    await printDetectionScores(path, results, flags);
  } else if (await holdsObjectResults(path, results[0])) {
    const usable = ['json', 'subset', 'only', 'except', 'shard', 'perSequence'];
    refuseOptions(command, 'results of many objects', (name) => usable.includes(name));
    await printObjectScores(path, results, flags);
  } else {
    refuseOptions(command, 'results of one target', (name) => !forDetection(name));
    await printScores(await datasetFrom(path, flags), results, flags);
  }
}

export function register(program: Command): void {
  const command = program
    .command('score')
    .description("score a tracker's or a detector's results against a data set's annotations")
    .argument(
      '<dataset>',
      "the data set's folder, or a file of COCO annotations; no frames are needed",
    )
    .argument(
      '<results...>',
      'a folder for each tracker, or a file of COCO results for each detector',
    )
    .option('--seeds <count>', 'seeds to count; all that are there unless given', integer(1))
    .option(
      '--starts <count>',
      'starts to count; all that every folder has unless given',
      integer(1),
    );
  addDetectionOptions(addScoreOptions(command)).action(run);
}
