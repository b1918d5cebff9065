import { stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import { type Command, Option } from 'commander';
import type { Frame } from '../runtime/index.js';
import { SETTINGS, type SettingsName } from '../model/checkpoint/settings.js';
import type { Cost } from '../model/info.js';
import { integer, MODEL } from './options.js';
import { say, showProgress as onProgress } from './progress.js';
import { addPatterns } from './score.js';

const OUT = ['--out <file>', 'the model file to write'] as const;

export function register(program: Command): void {
  const model = program
    .command('model')
    .description('fetch, import, calibrate, fit and describe models');
  model
    .command('pull')
    .description("fetch a model's backbone ahead, for use without a network")
    .option(...MODEL)
    .option('--from <folder>', "a folder that holds the backbone's file, in place of the hub")
    .action(pull);
  const settings = new Option(
    '--settings <name>',
    "the tracker's settings; the checkpoint's own unless given",
  );
  model
    .command('import')
    .description('convert a DiMP, PrDiMP or SuperDiMP checkpoint')
    .argument('<checkpoint>', 'a .pth or .pth.tar file')
    .requiredOption(...OUT)
    .addOption(settings.choices(Object.keys(SETTINGS)))
    .action(convert);
  model
    .command('calibrate')
    .description("measure a model's INT8 scales on some footage")
    .argument('<source...>', 'videos, folders of images, cameras or streams')
    .requiredOption(...OUT)
    .option(...MODEL)
    .option(
      '--frames <count>',
      'how many to take, from all sources together',
      integer(1, 2000),
      100,
    )
    .option('--threads <count>', 'threads to measure with', integer(1))
    .action(calibrate);
  model
    .command('fit')
    .description("fit a model's likelihood and confidence on annotated clips")
    .argument('<dataset...>', 'folders that `kestrel eval` reads')
    .requiredOption(...OUT)
    .option(...MODEL)
    .option('--only <patterns>', 'sequences to keep, such as "car*,bike1"', addPatterns)
    .option('--rounds <count>', 'times to record the clips and fit', integer(1, 20), 2)
    .option('--recordings <folder>', 'keeps them, to resume', 'out/recordings')
    .option('--threads <count>', 'clips to record at a time', integer(1))
    .action(fit);
  model
    .command('info')
    .description("print a model's layers, parameters and multiply-adds")
    .option(...MODEL)
    .addOption(
      new Option('--paper', "the paper's table: ResNet-50 without and with the pyramid").conflicts(
        'model',
      ),
    )
    .option('--json', 'print JSON')
    .action(info);
}

async function pull(flags: { model?: string; from?: string }): Promise<void> {
  const { cachePathOf, loadWeights, readModelFile } = await import('../model/index.js');
  const model = await readModelFile(flags.model);
  const { source } = model.config.backbone;
  await loadWeights(model, { from: flags.from, onProgress });
  say(
    source
      ? `${source.repository} is in ${cachePathOf(source)}`
      : `${model.path} holds its own backbone`,
  );
}

/** A slip of the hand must not put a model in place of the checkpoint or the footage. */
async function checkReplaceable(out: string): Promise<void> {
  const { readModelFile } = await import('../model/index.js');
  if (!(await stat(out).catch(() => undefined))?.size) return;
  await readModelFile(resolve(out)).catch(() => {
    throw new RangeError(`--out: ${out} exists and is not a model, so it is left as it is`);
  });
}

async function convert(
  path: string,
  flags: { out: string; settings?: SettingsName },
): Promise<void> {
  const { writeModelFile } = await import('../model/index.js');
  const { importCheckpoint } = await import('../model/checkpoint/index.js');
  await checkReplaceable(flags.out);
  const checkpoint = await importCheckpoint(path, flags.settings);
  await writeModelFile(flags.out, checkpoint);
  const others = checkpoint.choices.filter((name) => name !== checkpoint.settings).join(' or ');
  say(
    `Wrote ${flags.out} with the ${checkpoint.settings} settings${others && `; --settings also takes ${others}`}`,
  );
}

async function calibrate(
  sources: string[],
  flags: { out: string; model?: string; frames: number; threads?: number },
): Promise<void> {
  const { Runtime } = await import('../runtime/index.js');
  const { measureRanges, readModelFile, writeModelFile } = await import('../model/index.js');
  const { checkSource } = await import('../video/index.js');
  const { sampleFrames } = await import('../video/sample.js');
  await checkReplaceable(flags.out);
  for (const source of sources) await checkSource(source);
  const model = await readModelFile(flags.model);
  const runtime = await Runtime.open({ backend: 'cpu', threads: flags.threads });
  async function* frames(): AsyncGenerator<Frame> {
    for (const source of sources)
      yield* sampleFrames(source, Math.ceil(flags.frames / sources.length), runtime);
  }
  const ranges = await measureRanges(runtime, model, frames(), { onProgress }).finally(() =>
    runtime.close(),
  );
  await writeModelFile(flags.out, { ...model, ranges });
  say(`Wrote ${flags.out} with ${Object.keys(ranges).length} INT8 scales`);
}

interface FitFlags {
  out: string;
  model?: string;
  only?: string[];
  rounds: number;
  recordings: string;
  threads?: number;
}

async function fit(paths: string[], flags: FitFlags): Promise<void> {
  const { readModelFile, writeModelFile } = await import('../model/index.js');
  const { fitModel, openSequences } = await import('../fit/index.js');
  await checkReplaceable(flags.out);
  const sequences = await openSequences(paths, flags.only);
  const model = await readModelFile(flags.model);
  const { recordings: folder, rounds, threads } = flags;
  const likelihood = await fitModel(model, sequences, { folder, rounds, threads, onProgress });
  const ancestors = [...(model.ancestors ?? []), model.fingerprint];
  await writeModelFile(flags.out, { ...model, ancestors, config: { ...model.config, likelihood } });
  say(`Wrote ${flags.out} with a likelihood fitted on ${sequences.length} sequences`);
}

function table(costs: Cost[]): string {
  const rows = costs.map(({ name, parameters, multiplyAdds }) => [
    name,
    `${(parameters / 1e6).toFixed(3)} M`,
    multiplyAdds > 0 ? `${(multiplyAdds / 1e9).toFixed(3)} G` : '-',
  ]);
  return [['', 'Parameters', 'Multiply-adds'], ...rows]
    .map(
      ([name, ...figures]) => name.padEnd(30) + figures.map((text) => text.padStart(15)).join(''),
    )
    .join('\n');
}

async function info(flags: { model?: string; paper?: boolean; json?: boolean }): Promise<void> {
  const { hasDetector, readModelFile } = await import('../model/index.js');
  const { layerCosts, paperCosts, totalOf } = await import('../model/info.js');
  const print = (data: unknown, ...lines: string[]): void => {
    console.log(flags.json ? JSON.stringify(data) : lines.join('\n'));
  };
  if (flags.paper) {
    const costs = paperCosts();
    return print(costs, table(costs));
  }
  const model = await readModelFile(flags.model);
  const { path, fingerprint, config } = model;
  const [layers, calibrated] = [layerCosts(model), Boolean(model.ranges)];
  const total = totalOf('total', layers);
  const { patchSize } = config.tracker;
  const detects = hasDetector(model.tensors);
  print(
    { path, fingerprint, calibrated, config, layers, total },
    `${path} (${fingerprint})`,
    `Backbone: ${config.backbone.source?.repository ?? 'its own'}. Patch: ${patchSize}×${patchSize}. ` +
      `INT8 scales: ${calibrated ? 'yes' : 'no'}.`,
    `Fusion: ${config.fusion}. Optimizer: ${config.optimizer.kind}. Box head: ${config.box}.`,
    `Detector: ${detects ? 'yes' : 'no'}. Likelihood: ${config.likelihood ? 'its own' : 'not fitted'}.`,
    table([...layers, total]),
  );
}
