import { expect, test } from 'vitest';
import { Arithmetic, Graph } from '../../lib/graph/index.js';
import { iouDescribeGraph, iouFeatures, refineGraph } from '../../lib/model/graphs/iou-net.js';
import { Module } from '../../lib/model/graphs/module.js';
import { channelsLast, precisePool } from '../../lib/model/graphs/pooling.js';
import { Weights } from '../../lib/model/weights.js';
import { refine } from '../../lib/tracker/observe/refine.js';
import { expectClose, part, transposed, useGraphs, vectors } from '../support/graphs.js';

const compile = useGraphs();

test('precise pooling and its gradient match the reference, outside the map and when empty', async () => {
  const { get } = vectors('prroi_pool');
  const graph = new Graph('pool');
  const pooled = precisePool(
    channelsLast(graph.input('map', [1, 3, 9, 11])),
    graph.input('boxes', [7, 4]),
    3,
    8,
  );
  const gradient = pooled.backward(graph.input('upstream', [7, 3, 3, 3]));
  const pool = await compile(graph.build({ values: pooled.values, gradient }));
  const result = await pool({
    map: get('features'),
    boxes: get('corners').map((value, i, all) => (i % 4 < 2 ? value : value - all[i - 2])),
    upstream: transposed(get('upstream'), 3, 9),
  });
  expectClose(transposed(result.values, 9, 3), get('output'));
  const byCorner = result.gradient.map((value, i, all) => (i % 4 < 2 ? value - all[i + 2] : value));
  expectClose(byCorner, get('grad_corners'));
});

const { tensors, weights, get } = vectors('iou_net');
const SHAPES = {
  fine: [1, 4, 36, 36],
  coarse: [1, 6, 18, 18],
  iouFine: [1, 6, 36, 36],
  iouCoarse: [1, 7, 18, 18],
};
const description = [...get('modulation3'), ...get('modulation4')];
const maps = { iouFine: get('iou_feat3'), iouCoarse: get('iou_feat4'), description };

test('the modulation matches the reference', async () => {
  const describe = await compile(iouDescribeGraph(weights, SHAPES));
  const result = await describe({
    fine: get('ref_layer2'),
    coarse: get('ref_layer3'),
    box: get('ref_box'),
  });
  expectClose(result.description, description);
});

test('the test features match the reference', async () => {
  const graph = new Graph('iou');
  const net = new Module(weights.within('bb_regressor'), new Arithmetic());
  const outputs = iouFeatures(
    net,
    graph.input('fine', SHAPES.fine),
    graph.input('coarse', SHAPES.coarse),
  );
  const features = await compile(graph.build(outputs));
  const result = await features({ fine: get('test_layer2'), coarse: get('test_layer3') });
  expectClose(result.iouFine, maps.iouFine);
  expectClose(result.iouCoarse, maps.iouCoarse);
});

test('the IoU and its gradient match the reference', async () => {
  const judge = await compile(refineGraph(weights, SHAPES));
  const { quality, gradient } = await judge({ ...maps, boxes: get('boxes') });
  expectClose(quality.subarray(0, 7), get('iou'));
  expectClose(gradient.subarray(0, 28), get('grad_boxes'));
});

test.for([
  { space: 'default', steps: 5, stepLength: 1 },
  { space: 'relative', steps: 10, stepLength: 0.0025 },
] as const)('refinement in the $space space matches the reference', async (settings) => {
  const head = weights.get('refine.iou_predictor.weight');
  const changed = new Weights(new Map(tensors).set('bb_regressor.iou_predictor.weight', head));
  const run = await compile(refineGraph(changed, SHAPES));
  const starts = get(`${settings.space}.start_boxes`);
  const asked: number[][] = [];
  const judge = async (boxes: number[]) => {
    asked.push(boxes);
    const { quality, gradient } = await run({ ...maps, boxes });
    return [quality, gradient];
  };
  const draws = [...get('refine.uniform')];
  const [x, y, width, height] = starts;
  const estimate = await refine({ x, y, width, height }, judge, settings, {
    uniform: () => draws.shift() ?? NaN,
  });

  expect(asked).toHaveLength(settings.steps);
  expectClose(asked[0], starts);
  const quality = get(`${settings.space}.end_iou`);
  const best = [...quality.keys()].sort((a, b) => quality[b] - quality[a]).slice(0, 3);
  const ends = best.map((i) => part(get(`${settings.space}.end_boxes`), i, 10));
  const mean = [0, 1, 2, 3].map((i) => (ends[0][i] + ends[1][i] + ends[2][i]) / 3);
  expectClose(Object.values(estimate?.box ?? {}), mean);
  const [, , rows, columns] = get(`${settings.space}.state`);
  const scale = get('refine.state_in')[8];
  expectClose([mean[3] * scale, mean[2] * scale], [rows, columns]);
});
