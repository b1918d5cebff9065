// Writes a model that lacks the image pyramid's full-size level, to measure what that level gains.
//
//   npx tsx bench/without-proposer.ts default out/bare.safetensors
import { Command } from 'commander';
import { readModelFile, writeModelFile } from '../lib/model/index.js';

const [name, out] = new Command('without-proposer').arguments('<model> <out>').parse().args;
const model = await readModelFile(name);
const tensors = new Map([...model.tensors].filter(([key]) => !key.startsWith('proposer.')));
await writeModelFile(out, { ...model, tensors });
