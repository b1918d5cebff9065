// Times the paths other than tracking, each on a usual input and on one about ten times as large.
//
//   npm run build:lib && npx tsx bench/scaling.ts [PART...] [--model fast]
import { cpus } from 'node:os';
import { Argument, Command } from 'commander';
import { addEngineOptions, engineOptions, type EngineFlags } from '../lib/cli/options.js';
import { withTemporaryFolder } from '../lib/support/files.js';
import * as built from './built.js';
import { timeDetect, timeGray16 } from './scaling/engine.js';
import { timeExports } from './scaling/exports.js';
import { timePicker, timeReview } from './scaling/pages.js';
import { Workspace, type Part } from './scaling/part.js';
import { timeRendering, timeSeeking } from './scaling/video.js';
import { startTable, timeBaseline } from './timing.js';

const PARTS: Record<string, Part> = {
  detect: timeDetect,
  gray16: timeGray16,
  export: timeExports,
  seek: timeSeeking,
  render: timeRendering,
  picker: timePicker,
  review: timeReview,
};

const command = addEngineOptions(new Command('scaling'))
  .addArgument(new Argument('[parts...]', 'all unless given').choices(Object.keys(PARTS)))
  .option('--baseline <script>', 'prints B', '../shared/tools/baseline.py')
  .parse();
const flags = command.opts<EngineFlags & { baseline: string }>();
await using engine = await built.Engine.open({
  ...engineOptions(flags),
  threads: flags.threads ?? 2,
});
const { threads } = engine.info;
const baseline = timeBaseline(flags.baseline, threads);
console.log(`${cpus()[0].model.trim()}, ${threads} threads; B = ${baseline ?? 'unknown'} ms\n`);
const print = startTable(baseline);
await withTemporaryFolder('VIDEO_FAILED', async (folder) => {
  const workspace = new Workspace(engine, folder);
  for (const name of command.args.length > 0 ? command.args : Object.keys(PARTS)) {
    for await (const timing of PARTS[name](workspace)) print(timing);
  }
});
