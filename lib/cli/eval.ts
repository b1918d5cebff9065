import { type Command, InvalidArgumentError } from 'commander';
import { messageOf } from '../support/errors.js';
import { addEngineOptions, type EngineFlags, openEngine, integer } from './options.js';
import { say, showProgress } from './progress.js';
import { addScoreOptions, datasetFrom, printScores, type ScoreFlags } from './score.js';

interface Flags extends EngineFlags, ScoreFlags {
  out?: string;
  tracker?: Record<string, unknown>;
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new InvalidArgumentError(`Expected a JSON object: ${messageOf(error)}.`);
  }
}

async function run(path: string, flags: Flags): Promise<void> {
  const dataset = await datasetFrom(path, flags);
  const { evaluate } = await import('../eval/index.js');
  const engine = await openEngine(flags);
  const { out, tracker, seeds, starts } = flags;
  const options = { engine, out, tracker, seeds, starts, onProgress: showProgress };
  const { folder, made, resumed } = await evaluate(dataset, options).finally(() => engine.close());
  say(`Results are in ${folder} (runs made: ${made}, already there: ${resumed})`);
  if (dataset.sequences.some(({ withheld }) => withheld)) {
    say("The annotations are withheld: zip that folder and send it to the benchmark's server.");
  } else {
    await printScores(dataset, [folder], flags);
  }
}

export function register(program: Command): void {
  const command = program
    .command('eval')
    .description('run the tracker over a data set, then score it')
    .argument('<dataset>', "the data set's folder")
    .option('--out <folder>', 'for the results, and to resume; under out/ unless given')
    .option('--seeds <count>', 'runs of each sequence, each with its own seed', integer(1), 1)
    .option('--starts <count>', 'frames to start each sequence from', integer(1), 1)
    .option('--tracker <json>', 'options for engine.track', parseJson);
  addEngineOptions(addScoreOptions(command)).action(run);
}
