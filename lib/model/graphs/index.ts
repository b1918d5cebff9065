import type { GraphSource } from '../../runtime/index.js';
import {
  Arithmetic,
  Graph,
  SignedInt8,
  UnsignedInt8,
  type BuiltGraph,
  type Ranges,
} from '../../graph/index.js';
import type { ModelConfig } from '../config.js';
import type { Weights } from '../weights.js';
import { scoreGraph, startGraph } from './classifier.js';
import { denseDescribeGraph, regressGraph } from './dense-head.js';
import { TILE } from './detector.js';
import { featuresGraph } from './features.js';
import { iouDescribeGraph, refineGraph } from './iou-net.js';
import { learnGraph } from './optimizer.js';

export type Precision = GraphSource['precision'];

/** What the `features` graph is built for. The other graphs are always FP32. */
export type FeatureForm =
  { precision: 'fp32' | 'fp16' } | { precision: 'int8'; ranges: Ranges; form: 'signed' | 7 | 8 };

export type GraphName = 'features' | 'score' | 'start' | 'learn' | 'describe' | 'box';

function arithmeticFor(features: FeatureForm): Arithmetic {
  if (features.precision !== 'int8') return new Arithmetic();
  const { ranges, form } = features;
  return form === 'signed' ? new SignedInt8(ranges) : new UnsignedInt8(ranges, form);
}

/**
 * Every graph of a model, the quickest to build first. Tensors of one name in different graphs are
 * one tensor. Weights that do not fit throw at once.
 */
export function buildGraphs(
  config: ModelConfig,
  weights: Weights,
  form: FeatureForm,
): Record<GraphName, Promise<GraphSource>> {
  const { graph, maps } = featuresGraph(config, weights, arithmeticFor(form));
  const shapes = Object.fromEntries(Object.entries(maps).map(([name, { shape }]) => [name, shape]));
  const sample = { channels: shapes.raw[1], side: shapes.raw[2] };
  const optimizer = weights.within('classifier.filter_optimizer');
  const dense = config.box === 'dense';
  const { capacity } = config.tracker.memory;
  const light = async (built: Promise<BuiltGraph>): Promise<GraphSource> => {
    return { ...(await built), precision: 'fp32', heavy: false };
  };
  return {
    learn: light(learnGraph(optimizer, config.optimizer, sample, capacity)),
    score: light(scoreGraph(sample, config.classifier === 'projection')),
    start: light(startGraph(weights.within('classifier.filter_initializer'), sample)),
    describe: light((dense ? denseDescribeGraph : iouDescribeGraph)(weights, shapes)),
    box: light((dense ? regressGraph : refineGraph)(weights, shapes)),
    features: graph
      .build(maps)
      .then((built) => ({ ...built, precision: form.precision, heavy: true })),
  };
}

/** From a `patch` that is one tile of a frame to both of the detector's heads, if there is one. */
export async function buildTileGraph(
  config: ModelConfig,
  weights: Weights,
  form: FeatureForm,
): Promise<GraphSource | undefined> {
  const graph = new Graph('tile');
  const { detector } = featuresGraph(config, weights, arithmeticFor(form), graph, TILE);
  if (!detector) return undefined;
  const { kinds, sides } = detector.maps;
  const built = await graph.build({ kinds, sides, ...detector.small() });
  return { ...built, precision: form.precision, heavy: true };
}
