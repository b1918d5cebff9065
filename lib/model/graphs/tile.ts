import { Graph, type Arithmetic, type Value } from '../../graph/index.js';
import type { ModelConfig } from '../config.js';
import type { Weights } from '../weights.js';
import {
  detectorMap,
  predictions,
  proposerMap,
  smallMap,
  type Head,
  type Predictions,
} from './detector.js';
import { backboneStages, normalisedPatch } from './features.js';
import { Module } from './module.js';

/** A head, and the side in pixels of the patches that it runs on: a multiple of 16. */
export interface TileShape {
  head: Head;
  side: number;
}

/** From a `patch` of RGB values that is one tile of a frame to one head's predictions. */
export function tileGraph(
  config: ModelConfig,
  weights: Weights,
  arithmetic: Arithmetic,
  { head, side }: TileShape,
): { graph: Graph; maps: Predictions } {
  const graph = new Graph(`${head}${side}`);
  const net = new Module(weights, arithmetic);
  const image = normalisedPatch(graph, arithmetic, side);
  const proposed = (): Value => proposerMap(net.within('proposer'), image);
  const overBackbone = (): Value => {
    const stages = backboneStages(net, config, image);
    const detected = detectorMap(net.within('detector'), stages);
    if (head === 'detector') return detected;
    return smallMap(net.within('small'), stages[0], detected, proposed);
  };
  const map = head === 'proposer' ? proposed() : overBackbone();
  return { graph, maps: predictions(net.within(head), map) };
}
