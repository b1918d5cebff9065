// Times each stage and each call, beside the reference DiMP-50's convolutions in the same run.
import { cpus } from 'node:os';
import { parseArgs } from 'node:util';
import type { EngineOptions } from '../lib/index.js';
import { film } from './footage.js';
import { timePaths } from './paths.js';
import { timeStages } from './stages.js';
import { printTimings, timeBaseline } from './timing.js';

const { values } = parseArgs({
  options: {
    model: { type: 'string' },
    precision: { type: 'string' },
    threads: { type: 'string', default: '2' },
    baseline: { type: 'string', default: '../shared/tools/baseline.py' },
  },
});
const threads = Number(values.threads);
const options = { model: values.model, precision: values.precision, threads } as EngineOptions;

const footage = film(1280, 720, 40);
const before = timeBaseline(values.baseline, threads);
const timings = [...(await timePaths(footage, options)), ...(await timeStages(footage, options))];
const after = timeBaseline(values.baseline, threads);

// The faster of the two gives the more modest ratios.
const baseline = before && after && Math.min(before, after);
const note = baseline
  ? `B = ${baseline} ms (${before} before, ${after} after)`
  : `no baseline: it needs ${values.baseline} and a Python with PyTorch (scripts/test.sh makes one)`;
console.log(`${cpus()[0].model}, ${threads} threads; ${note}\n`);
printTimings(timings, baseline);
