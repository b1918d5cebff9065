import { Graph, type BuiltGraph, type Shape, type Value } from '../../graph/index.js';
import type { Box } from '../../support/box.js';
import type { Weights } from '../weights.js';
import { BINS, DENSE_STRIDE, embeddingOf } from './dense-head.js';
import { unitCells } from './module.js';
import { binWeights, channelsLast, poolBins } from './pooling.js';
import { signaturesOf } from './signature.js';

/** The boxes that one run of `describe` takes, and of `describeFew`, which is enough for most frames. */
export const [DESCRIBED, FEW_DESCRIBED] = [8, 2];
/** A texture is pooled over this many level stripes of these middle shares of a box's sides. */
const [STRIPES, MIDDLE_WIDTH, MIDDLE_HEIGHT] = [4, 0.6, 0.9];
/** Bins of one box: its parts' rows and columns, its stripes, and their one column. */
const ALL_BINS = 2 * BINS + STRIPES + 1;

/** The `bins` input for some boxes in a patch of `side` pixels. Working it out takes a graph 80 operators. */
export function binsOf(boxes: Box[], side: number): Float32Array {
  const cells = side / DENSE_STRIDE;
  const values = new Float32Array(boxes.length * ALL_BINS * cells);
  let end = 0;
  const add = (start: number, length: number, bins: number, share = 1): void => {
    const from = start + (length * (1 - share)) / 2;
    const weights = values.subarray(end, (end += bins * cells));
    binWeights(from / DENSE_STRIDE, (share * length) / DENSE_STRIDE, bins, weights);
  };
  for (const { x, y, width, height } of boxes) {
    add(y, height, BINS);
    add(x, width, BINS);
    add(y, height, STRIPES, MIDDLE_HEIGHT);
    add(x, width, 1, MIDDLE_WIDTH);
  }
  return values;
}

/**
 * From a patch's maps and the `bins` of `count` boxes to each object's `descriptions`, the 5×5 parts
 * that the box head knows it by, its `signatures` and, with a detector, its `textures`.
 */
export function denseDescribeGraph(
  weights: Weights,
  maps: Record<string, Shape>,
  count: number,
): Promise<BuiltGraph> {
  const graph = new Graph(count === DESCRIBED ? 'describe' : 'describeFew');
  const input = (name: string): Value => graph.input(name, maps[name], [0, 1]);
  const fine = input('fine');
  const bins = graph.input('bins', [count, 1, ALL_BINS, fine.shape[2]], [0, 0.1]);
  let used = 0;
  const [rows, columns, stripes, middle] = [BINS, BINS, STRIPES, 1].map((length) =>
    bins.slice(2, used, (used += length)),
  );
  const all = embeddingOf(weights, fine).concat(
    1,
    fine,
    ...('shallow' in maps ? [input('shallow')] : []),
  );
  const parts = poolBins(channelsLast(all), rows, columns).values.reshape(count, BINS ** 2, -1);
  const [split, end] = [fine.shape[1], parts.shape[2]];
  const outputs: Record<string, Value> = {
    descriptions: parts.slice(2, 0, split),
    signatures: signaturesOf(weights.within('identity'), parts.slice(2, split, end)),
  };
  if ('whitened' in maps) {
    const { values } = poolBins(channelsLast(input('whitened')), stripes, middle);
    outputs.textures = unitCells(values.reshape(count, -1));
  }
  return graph.build(outputs);
}
