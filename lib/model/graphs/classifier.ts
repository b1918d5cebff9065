import { Arithmetic, Graph, type BuiltGraph } from '../../graph/index.js';
import type { Weights } from '../weights.js';
import { Correlation, FILTER_SIDE, SCORE_STRIDE, TAPS } from './correlation.js';
import { Module, unitCells } from './module.js';
import { channelsLast, precisePool } from './pooling.js';

/** A sample has `side`² cells of `channels` values. */
export interface SampleShape {
  side: number;
  channels: number;
}

/**
 * From `raw` features, a channel `mask` and the `filter` to the `sample` and its `scores`. Features
 * are normalised here, `cellwise` first if asked, because their sums of squares would overflow FP16.
 */
export function scoreGraph({ side, channels }: SampleShape, cellwise = false): Promise<BuiltGraph> {
  const graph = new Graph('score');
  const given = graph.input('raw', [1, channels, side, side]);
  const raw = (cellwise ? unitCells(given) : given).reshape(channels, -1);
  const length = raw.sumOfSquares().add(1e-5).apply('Sqrt');
  const gains = graph
    .input('mask', [channels], [0, 1])
    .mul(side / FILTER_SIDE)
    .div(length);
  const sample = raw.transpose(1, 0).mul(gains);
  const scores = new Correlation(sample, side).scores(graph.input('filter', [TAPS, channels]));
  return graph.build({ sample, scores });
}

/** The `next` filter: the `filter` so far, plus a `share` of what a `sample` and its `box` suggest. */
export function startGraph(
  initializer: Weights,
  { side, channels }: SampleShape,
): Promise<BuiltGraph> {
  const graph = new Graph('start');
  const net = new Module(initializer, new Arithmetic());
  const sample = graph.input('sample', [1, side, side, channels]).transpose(0, 3, 1, 2);
  const map = channelsLast(net.conv(sample, initializer.kernel('filter_conv')));
  const pooled = precisePool(map, graph.input('box', [1, 4], [20, 60]), FILTER_SIDE, SCORE_STRIDE);
  const suggestion = pooled.values.reshape(TAPS, channels).mul(graph.input('share', [1], [0, 1]));
  return graph.build({ next: graph.input('filter', [TAPS, channels]).add(suggestion) });
}
