import { Arithmetic, Graph, type BuiltGraph, type Shape, type Value } from '../../graph/index.js';
import type { Weights } from '../weights.js';
import { Module, unitCells } from './module.js';
import { channelsLast, precisePool } from './pooling.js';
import { signatureOf } from './signature.js';

export const DENSE_STRIDE = 8;
/** The head reads a window of this many cells around the target, as large as its training crops. */
export const DENSE_WINDOW = 16;
const BINS = 5;
const DILATIONS = [1, 2, 4, 1];
/** Pixels for each unit of a predicted distance. */
const REACH = 32;

/** `corner` is the column and row of the fused map at which the window begins. */
function open(name: string, weights: Weights, maps: Record<string, Shape>) {
  const graph = new Graph(name);
  const net = new Module(weights.within('box_head'), new Arithmetic());
  const side = Math.min(DENSE_WINDOW, maps.fine[2]);
  const steps = graph.constant([side], [...Array(side).keys()]);
  const slack = maps.fine[2] - side;
  const [left, top] = graph.input('corner', [2], [Math.min(1, slack), slack]).split(0, 2);
  const [rows, columns] = [steps.add(top), steps.add(left)];
  const window = (map: string): Value =>
    graph.input(map, maps[map], [0, 1]).lookUp(rows, 2).lookUp(columns, 3);
  const fine = window('fine');
  const embedding = unitCells(net.conv(fine, net.weights.kernel('embed')));
  return { graph, net, fine, embedding, window };
}

/**
 * From a patch's maps and an object's `box` in the window to its `description`, the 5×5 parts that
 * the box head knows it by, and its `signature`.
 */
export function denseDescribeGraph(
  weights: Weights,
  maps: Record<string, Shape>,
): Promise<BuiltGraph> {
  const { graph, fine, embedding, window } = open('describe', weights, maps);
  const box = graph.input('box', [1, 4], [20, 60]);
  const parts = (map: Value): Value =>
    precisePool(channelsLast(map), box, BINS, DENSE_STRIDE).values.reshape(BINS * BINS, -1);
  const looks = 'shallow' in maps ? fine.concat(1, window('shallow')) : fine;
  return graph.build({
    description: parts(embedding).reshape(-1),
    signature: signatureOf(weights.within('identity'), parts(looks)),
  });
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
