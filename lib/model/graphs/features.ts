import { Graph, type Arithmetic, type Kernel, type Value } from '../../graph/index.js';
import type { ModelConfig } from '../config.js';
import type { Weights } from '../weights.js';
import { detectorMaps, hasDetector } from './detector.js';
import { iouFeatures } from './iou-net.js';
import { Module } from './module.js';
import { imagePyramid, lateralFusion, residualFusion } from './pyramid.js';
import { residualBlock, resnet } from './resnet.js';

const MEAN = [0.485, 0.456, 0.406].map((share) => 255 * share);
const GAIN = [0.229, 0.224, 0.225].map((deviation) => 1 / (255 * deviation));

/** A 1×1 kernel, as the 2×2 kernel of stride 2 that averages before it. */
function afterAveraging({ shape, weights, gain, bias }: Kernel): Kernel {
  const spread = new Float32Array(4 * weights.length).map((_, i) => weights[i >> 2] / 4);
  return { shape: [shape[0], shape[1], 2, 2], weights: spread, gain, bias };
}

function projection(net: Module, layer2: Value, layer3: Value, fused: Value): Value {
  const { weights } = net;
  const halving = { stride: 2 };
  return net.sum('sum', [
    net.result('layer3', net.conv(layer3, weights.kernel('layer3'))),
    net.result('layer2', net.conv(layer2, afterAveraging(weights.kernel('layer2')), halving)),
    net.result('fused', net.conv(fused, weights.kernel('fused'), halving)),
    net.result('mix', net.conv(net.rectified('hidden', layer3), weights.kernel('mix'))),
  ]);
}

/** DiMP's feature block, before its normalisation. */
export function featureBlock(net: Module, kind: 'conv' | 'block', layer3: Value): Value {
  if (kind === 'conv') return net.conv(layer3, net.weights.kernel('0'));
  return net.conv(residualBlock(net.within('0'), 'basic', layer3, 1), net.weights.kernel('1'));
}

/** A graph's input, a `patch` of RGB values, as the networks take it. */
export function normalisedPatch(graph: Graph, arithmetic: Arithmetic, side: number): Value {
  return arithmetic.normalise(graph.input('patch', [1, 3, side, side], [0, 255]), MEAN, GAIN);
}

export function backboneStages(net: Module, config: ModelConfig, image: Value): Value[] {
  return resnet(net.within('feature_extractor'), config.backbone, net.activation('image', image));
}

/** From a `patch` of RGB values to the maps that the classifier and the box head read, and the detector's. */
export function featuresGraph(
  config: ModelConfig,
  weights: Weights,
  arithmetic: Arithmetic,
): { graph: Graph; maps: Record<string, Value> } {
  const graph = new Graph('features');
  const net = new Module(weights, arithmetic);
  const image = normalisedPatch(graph, arithmetic, config.tracker.patchSize);
  const stages = backboneStages(net, config, image);

  const pyramid = net.within('pyramid');
  const levels = config.imagePyramid ? imagePyramid(pyramid, image) : undefined;
  const [layer2, layer3] =
    config.fusion === 'residual' ? residualFusion(pyramid, stages, levels) : stages.slice(1);
  const fused = config.fusion === 'lateral' ? lateralFusion(pyramid, stages, levels) : undefined;
  const fine = fused ?? layer2;

  const extractor = net.within('classifier.feature_extractor');
  const raw =
    config.classifier === 'projection'
      ? projection(extractor, layer2, layer3, fine)
      : featureBlock(extractor, config.classifier, layer3);
  const boxMaps =
    config.box === 'dense'
      ? { fine, ...(fused && levels && { shallow: levels[0] }) }
      : { fine, coarse: layer3, ...iouFeatures(net.within('bb_regressor'), fine, layer3) };
  // Named before the detector's layers are, so that each is charged with its own cost.
  const maps = { raw: extractor.result('out', raw), ...boxMaps };
  const detected = hasDetector(weights) && detectorMaps(net.within('detector'), stages);
  return { graph, maps: { ...maps, ...detected } };
}
