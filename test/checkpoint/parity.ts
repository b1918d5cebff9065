import { readFile } from 'node:fs/promises';
import { expect } from 'vitest';
import { Runtime, type RuntimeCommand, type Tensor } from '../../lib/runtime/index.js';
import { Network, readModelFile, SCORE_STRIDE, type Precision } from '../../lib/model/index.js';
import { parseSafetensors } from '../../lib/model/safetensors.js';
import { logistic } from '../../lib/support/numbers.js';
import { boxHeadOf } from '../../lib/tracker/observe/box-head.js';
import { part } from '../support/graphs.js';

type Values = Record<string, Float32Array>;

const write = (to: Tensor, values: ArrayLike<number>): RuntimeCommand => ({
  op: 'write',
  to,
  values,
});
const copy = (from: Tensor, to: Tensor, toOffset = 0): RuntimeCommand => ({
  op: 'copy',
  from,
  to,
  toOffset,
});

/** Does on the engine what outputs.py does in PyTorch, from the patches onwards. */
async function engineOutputs(network: Network, given: Values) {
  const { runtime, tensors, run, learn, config } = network;
  const read = async (from: Tensor, ...before: RuntimeCommand[]) =>
    (await runtime.submit([...before, { op: 'read', from }]))[0];
  const { capacity } = config.tracker.memory;
  const memory = {
    samples: runtime.createTensor(capacity * tensors.sample.length),
    centres: runtime.createTensor(capacity * 2),
    weights: runtime.createTensor(capacity),
  };
  const keep = copy(tensors.next, tensors.filter);
  const found: Values = {};
  for (const slot of [0, 1]) {
    const [x, y, width, height] = part(given.boxes, slot, 2);
    const centre = [x + width / 2, y + height / 2].map((pixels) => pixels / SCORE_STRIDE);
    found.start = await read(
      tensors.filter,
      write(tensors.patch, part(given.patches, slot, 2)),
      write(tensors.mask, new Float32Array(tensors.mask.length).fill(1)),
      write(tensors.box, [x, y, width, height]),
      write(tensors.share, [0.5]),
      ...[run.features, run.score, run.start, keep],
      copy(tensors.sample, memory.samples, slot * tensors.sample.length),
      { op: 'write', to: memory.centres, offset: 2 * slot, values: centre },
    );
    if (slot > 0) continue;
    const [left, top, across, down] = given.described;
    const box = { x: left, y: top, width: across, height: down };
    const [{ description, signature, texture }] = await boxHeadOf(network).describe([box]);
    await runtime.submit([write(tensors.description, description)]);
    Object.assign(found, { description }, signature.length > 0 && { signature });
    if (tensors.kinds) {
      const [kinds, sides] = [await read(tensors.kinds), await read(tensors.sides)];
      Object.assign(found, { texture, kinds, sides });
    }
    for (const head of network.heads) {
      const tile = await network.tile({ head, side: config.tracker.patchSize });
      await runtime.submit([
        write(tile.tensors.patch, part(given.patches, 0, 2)),
        { op: 'run', binding: tile.binding },
      ]);
      for (const name of ['kinds', 'sides'])
        found[`${head}.${name}`] = await read(tile.tensors[name]);
    }
  }
  const binding = learn.bind({ ...memory, filter: tensors.filter, next: tensors.next });
  const steps = Array.from({ length: given.steps[0] }, (): RuntimeCommand[] => [
    { op: 'run', binding },
    keep,
  ]);
  const learned = await read(tensors.filter, write(memory.weights, [0.5, 0.5]), ...steps.flat());
  found.change = learned.map((value, i) => value - found.start[i]);
  found.scores = await read(tensors.scores, run.score);
  found.sample = await read(tensors.sample);
  found.fine = await read(tensors.fine);
  if (config.box === 'dense') {
    const votes = await read(tensors.votes, run.box);
    const split = given.reach.length;
    return {
      ...found,
      reach: votes.subarray(0, split),
      chances: votes.subarray(split).map(logistic),
    };
  }
  found.quality = await read(tensors.quality, write(tensors.boxes, given.candidates), run.box);
  return { ...found, gradient: await read(tensors.gradient) };
}

/** For each stage, the length of the engine's error over the length of PyTorch's output. */
export async function parityErrors(model: string, outputs: string, precision: Precision = 'fp32') {
  const { tensors } = parseSafetensors(await readFile(outputs));
  const given = Object.fromEntries([...tensors].map(([name, { data }]) => [name, data]));
  const runtime = await Runtime.open({ backend: 'cpu', threads: 1 });
  try {
    const network = await Network.load(runtime, await readModelFile(model), { precision });
    const errors = Object.entries(await engineOutputs(network, given)).map(([name, found]) => {
      expect(found.length, name).toBe(given[name].length);
      const error = found.reduce((sum, value, i) => sum + (value - given[name][i]) ** 2, 0);
      return [name, Math.sqrt(error / given[name].reduce((sum, value) => sum + value ** 2, 0))];
    });
    return Object.fromEntries(errors) as Record<string, number>;
  } finally {
    await runtime.close();
  }
}

export async function expectParity(model: string, outputs: string) {
  const errors = await parityErrors(model, outputs);
  for (const [stage, error] of Object.entries(errors)) expect(error, stage).toBeLessThan(1e-3);
}
