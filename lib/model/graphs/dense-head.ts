import { Arithmetic, Graph, type BuiltGraph, type Shape, type Value } from '../../graph/index.js';
import type { Weights } from '../weights.js';
import { Module, unitCells } from './module.js';
import { channelsLast, precisePool } from './pooling.js';
import { signaturesOf } from './signature.js';

export const DENSE_STRIDE = 8;
/** The boxes that one run describes. */
export const DESCRIBED = 8;
const BINS = 5;
const DILATIONS = [1, 2, 4, 1];
/** Pixels for each unit of a predicted distance. */
const REACH = 32;
/** A texture is pooled over this many level stripes of the middle of a box. */
const STRIPES = 4;
/** From x, y, width and height to those of that middle: 60% of the width, 90% of the height. */
const MIDDLE = [1, 0, 0, 0, 0, 1, 0, 0, 0.2, 0, 0.6, 0, 0, 0.05, 0, 0.9];

function open(name: string, weights: Weights, maps: Record<string, Shape>) {
  const graph = new Graph(name);
  const net = new Module(weights.within('box_head'), new Arithmetic());
  const fine = graph.input('fine', maps.fine, [0, 1]);
  const embedding = unitCells(net.conv(fine, net.weights.kernel('embed')));
  return { graph, net, fine, embedding };
}

/**
 * From a patch's maps and some `boxes` to each object's `descriptions`, the 5×5 parts that the box
 * head knows it by, its `signatures` and, with a detector, its `textures`.
 */
export function denseDescribeGraph(
  weights: Weights,
  maps: Record<string, Shape>,
): Promise<BuiltGraph> {
  const { graph, fine, embedding } = open('describe', weights, maps);
  const boxes = graph.input('boxes', [DESCRIBED, 4], [20, 60]);
  const input = (name: string): Value => graph.input(name, maps[name], [0, 1]);
  const looks = 'shallow' in maps ? fine.concat(1, input('shallow')) : fine;
  const both = channelsLast(embedding.concat(1, looks));
  const parts = precisePool(both, boxes, BINS, DENSE_STRIDE).values.reshape(
    DESCRIBED,
    BINS ** 2,
    -1,
  );
  const [split, end] = [embedding.shape[1], parts.shape[2]];
  const outputs: Record<string, Value> = {
    descriptions: parts.slice(2, 0, split),
    signatures: signaturesOf(weights.within('identity'), parts.slice(2, split, end)),
  };
  if ('whitened' in maps) {
    const middles = boxes.matmul(graph.constant([4, 4], MIDDLE));
    const whitened = channelsLast(input('whitened'));
    const stripes = precisePool(whitened, middles, STRIPES, DENSE_STRIDE, 1).values;
    outputs.textures = unitCells(stripes.reshape(DESCRIBED, -1));
  }
  return graph.build(outputs);
}

/**
 * From a fused map and a `description` to five maps of `votes`: the pixels from each cell's centre
 * to the target's left, top, right and bottom, and that box's expected IoU.
 */
export function regressGraph(weights: Weights, maps: Record<string, Shape>): Promise<BuiltGraph> {
  const { graph, net, fine, embedding } = open('regress', weights, maps);
  const [, channels, height, width] = fine.shape;
  const parts = graph.input('description', [BINS * BINS, channels], [-0.1, 0.1]);
  const likeness = parts
    .mul(4)
    .matmul(embedding.reshape(channels, -1))
    .reshape(1, -1, height, width);
  const summary = parts
    .sum(0)
    .mul(8 / BINS ** 2)
    .reshape(1, channels, 1, 1);
  const gateKernel = { ...net.weights.kernel('gate'), shape: [channels, channels, 1, 1] };
  const gated = fine.mul(net.conv(summary, gateKernel).apply('Sigmoid'));
  const tower = DILATIONS.reduce(
    (x, dilation, i) => net.unit(`tower.${i}`, x, { dilation }).add(x).relu(),
    net.rectified('join', gated.concat(1, likeness)),
  );
  const output = net.conv(tower, net.weights.kernel('predict'));
  const quality = output.slice(1, 4, 5).apply('Sigmoid');
  return graph.build({ votes: output.slice(1, 0, 4).mul(REACH).concat(1, quality) });
}
