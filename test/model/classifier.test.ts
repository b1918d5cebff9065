import { describe, test } from 'vitest';
import { Arithmetic, Graph } from '../../lib/graph/index.js';
import type { OptimizerConfig } from '../../lib/model/config.js';
import { scoreGraph, startGraph } from '../../lib/model/graphs/classifier.js';
import { Correlation } from '../../lib/model/graphs/correlation.js';
import { featureBlock } from '../../lib/model/graphs/features.js';
import { Module } from '../../lib/model/graphs/module.js';
import { learnGraph } from '../../lib/model/graphs/optimizer.js';
import { expectClose, part, transposed, useGraphs, vectors } from '../support/graphs.js';

const compile = useGraphs();
const SHAPE = { side: 18, channels: 8 };
const CELLS = 18 * 18;

test.for([
  ['r50', 'conv'],
  ['r18', 'block'],
] as const)('the %s feature block and its norm match the reference', async ([name, kind]) => {
  const { weights, get } = vectors('clf_features');
  const graph = new Graph('block');
  const input = graph.input('input', weights.get(`${name}.input`).shape);
  const net = new Module(weights.within(name), new Arithmetic());
  const block = await compile(graph.build({ raw: featureBlock(net, kind, input) }));
  const score = await compile(scoreGraph({ side: 9, channels: 8 }));
  const { raw } = await block({ input: get(`${name}.input`) });
  for (const i of [0, 1]) {
    const { sample } = await score({ raw: part(raw, i, 2), mask: Array(8).fill(1) });
    expectClose(transposed(sample, 81, 8), part(get(`${name}.output`), i, 2));
  }
});

test('the first filter matches the reference', async () => {
  const { weights, get } = vectors('initializer');
  const start = await compile(startGraph(weights, SHAPE));
  const samples = transposed(get('features'), 8, CELLS);
  let filter: Float32Array = new Float32Array(128);
  for (let i = 0; i < 5; i++) {
    const box = part(get('boxes'), i, 5);
    filter = (await start({ sample: part(samples, i, 5), box, share: [1 / 5], filter })).next;
  }
  expectClose(transposed(filter, 16, 8), get('filter'));
});

describe('steepest descent matches the reference, with empty slots in the memory', () => {
  const dimp: OptimizerConfig = { kind: 'dimp', binWidth: 0.1 };
  const prdimp: OptimizerConfig = {
    ...{ kind: 'prdimp', sigma: 0.9, damping: 0.05, leastRegulariser: 0.05 },
    ...{ normaliseLabel: true, labelThreshold: 0, labelShrink: 0, uniformWeight: 0 },
  };
  const options = { labelThreshold: 0.002, labelShrink: 0.05, uniformWeight: 0.1, extraLogit: 1.5 };

  test.for([
    ['dimp', 'untrained', 'untrained', dimp],
    ['dimp', 'weighted', 'learned', dimp],
    ['dimp', 'uniform', 'learned', dimp],
    ['dimp', 'from_zero', 'learned', dimp],
    ['prdimp', 'weighted', 'weighted', prdimp],
    ['prdimp', 'uniform_from_zero', 'uniform_from_zero', prdimp],
    ['prdimp', 'options', 'options', { ...prdimp, ...options }],
  ] as const)('%s, %s', async ([file, name, parameters, config]) => {
    const { weights: stored, get } = vectors(`${file}_optimizer`);
    const learn = await compile(learnGraph(stored.within(parameters), config, SHAPE, 7));
    const samples = transposed(get('features'), 8, CELLS);
    const weights = name.startsWith('un') ? Array(5).fill(1 / 5) : get('sample_weights');
    const centres = [0, 1, 2, 3, 4].flatMap((i) => {
      const [x, y, w, h] = part(get('boxes'), i, 5);
      return [(x + w / 2) / 16, (y + h / 2) / 16];
    });
    const iterates = transposed(get(`${name}.iterates`), 8, 16);
    let filter = part(iterates, 0, 6);
    for (let step = 1; step <= 5; step++) {
      filter = (await learn({ samples, weights, centres, filter })).next;
      expectClose(filter, part(iterates, step, 6));
    }

    const graph = new Graph('scores');
    const correlation = new Correlation(graph.input('samples', [5 * CELLS, 8]), 18);
    const score = await compile(
      graph.build({ scores: correlation.scores(graph.input('filter', [16, 8])) }),
    );
    expectClose((await score({ samples, filter })).scores, get(`${name}.scores`));
  });
});
