import { setImmediate } from 'node:timers/promises';
import type { GraphSource, Int8Form } from '../../runtime/index.js';
import {
  Arithmetic,
  FusedInt8,
  SignedInt8,
  UnsignedInt8,
  type BuiltGraph,
  type Ranges,
  type Shape,
} from '../../graph/index.js';
import type { ModelConfig } from '../config.js';
import type { Weights } from '../weights.js';
import { scoreGraph, startGraph } from './classifier.js';
import { DENSE_HEAD_RANGE, regressGraph } from './dense-head.js';
import { denseDescribeGraph, DESCRIBED, FEW_DESCRIBED } from './describe.js';
import { featuresGraph } from './features.js';
import { iouDescribeGraph, refineGraph } from './iou-net.js';
import { learnGraph } from './optimizer.js';
import { tileGraph, type TileShape } from './tile.js';

export type Precision = GraphSource['precision'];

/** What the `features` graph is built for. The other graphs are FP32, but for the dense box head on a CPU. */
export type FeatureForm =
  { precision: 'fp32' | 'fp16' } | { precision: 'int8'; ranges: Ranges; form: Int8Form };

export type GraphName = 'features' | 'score' | 'start' | 'learn' | 'describe' | 'box';

function arithmeticFor(features: FeatureForm): Arithmetic {
  if (features.precision !== 'int8') return new Arithmetic();
  const { ranges, form } = features;
  if (form === 'signed') return new SignedInt8(ranges);
  return new (form.own ? FusedInt8 : UnsignedInt8)(ranges, form.weightBits);
}

async function light(built: Promise<BuiltGraph>): Promise<GraphSource> {
  return { ...(await built), precision: 'fp32', heavy: false };
}

/**
 * Beside INT8 features on a CPU, it takes the threads too, and is quantised if the model has its
 * ranges. On a GPU it is too small to gain, and as a light graph it may fall back to the CPU.
 */
function denseHeadGraph(
  weights: Weights,
  maps: Record<string, Shape>,
  form: FeatureForm,
): Promise<GraphSource> {
  if (form.precision !== 'int8' || form.form === 'signed')
    return light(regressGraph(weights, maps));
  const own = DENSE_HEAD_RANGE in form.ranges ? form : ({ precision: 'fp32' } as const);
  return regressGraph(weights, maps, arithmeticFor(own)).then((built) => {
    return { ...built, precision: own.precision, heavy: true };
  });
}

/**
 * Every graph of a model, the quickest to build first. Tensors of one name in different graphs are
 * one tensor. Weights that do not fit throw at once.
 */
export function buildGraphs(
  config: ModelConfig,
  weights: Weights,
  form: FeatureForm,
): Record<GraphName, Promise<GraphSource>> & { describeFew?: Promise<GraphSource> } {
  const { graph, maps } = featuresGraph(config, weights, arithmeticFor(form));
  const shapes = Object.fromEntries(Object.entries(maps).map(([name, { shape }]) => [name, shape]));
  const sample = { channels: shapes.raw[1], side: shapes.raw[2] };
  const optimizer = weights.within('classifier.filter_optimizer');
  const dense = config.box === 'dense';
  const { capacity } = config.tracker.memory;
  return {
    learn: light(learnGraph(optimizer, config.optimizer, sample, capacity)),
    score: light(scoreGraph(sample, config.classifier === 'projection')),
    start: light(startGraph(weights.within('classifier.filter_initializer'), sample)),
    ...(dense
      ? {
          describe: light(denseDescribeGraph(weights, shapes, DESCRIBED)),
          describeFew: light(denseDescribeGraph(weights, shapes, FEW_DESCRIBED)),
          box: denseHeadGraph(weights, shapes, form),
        }
      : {
          describe: light(iouDescribeGraph(weights, shapes)),
          box: light(refineGraph(weights, shapes)),
        }),
    // The others can go to be compiled before this one starts.
    features: setImmediate()
      .then(() => graph.build(maps))
      .then((built) => ({ ...built, precision: form.precision, heavy: true })),
  };
}

export async function buildTileGraph(
  config: ModelConfig,
  weights: Weights,
  form: FeatureForm,
  shape: TileShape,
): Promise<GraphSource> {
  const { graph, maps } = tileGraph(config, weights, arithmeticFor(form), shape);
  return { ...(await graph.build(maps)), precision: form.precision, heavy: true };
}
