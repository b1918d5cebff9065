import type { GraphSource } from '../../engine/index.js';
import { Arithmetic, SignedInt8, UnsignedInt8, type Ranges } from '../../graph/index.js';
import type { ModelConfig } from '../config.js';
import type { Weights } from '../weights.js';
import { scoreGraph, startGraph } from './classifier.js';
import { denseDescribeGraph, regressGraph } from './dense-head.js';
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

/** Every graph of a model. Tensors of one name in different graphs are one tensor. */
export async function buildGraphs(
  config: ModelConfig,
  weights: Weights,
  form: FeatureForm,
): Promise<Record<GraphName, GraphSource>> {
  const { graph, maps } = featuresGraph(config, weights, arithmeticFor(form));
  const features = await graph.build(maps);
  const shapes = features.outputs;
  const sample = { channels: shapes.raw[1], side: shapes.raw[2] };
  const optimizer = weights.within('classifier.filter_optimizer');
  const dense = config.box === 'dense';
  const light = { precision: 'fp32', heavy: false } as const;
  const { capacity } = config.tracker.memory;
  return {
    features: { ...features, precision: form.precision, heavy: true },
    score: { ...light, ...(await scoreGraph(sample, config.classifier === 'projection')) },
    start: {
      ...light,
      ...(await startGraph(weights.within('classifier.filter_initializer'), sample)),
    },
    learn: { ...light, ...(await learnGraph(optimizer, config.optimizer, sample, capacity)) },
    describe: {
      ...light,
      ...(await (dense ? denseDescribeGraph : iouDescribeGraph)(weights, shapes)),
    },
    box: { ...light, ...(await (dense ? regressGraph : refineGraph)(weights, shapes)) },
  };
}
