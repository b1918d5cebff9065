import type { Value } from '../../graph/index.js';
import { clamp } from '../../support/box.js';

function ramp(length: number, step = 1): number[] {
  return Array.from({ length }, (_, i) => i * step);
}

/** One axis of precise pooling, for K boxes: how much each cell counts in each bin. */
class Bins {
  /** [K, bins, cells] */
  readonly weights: Value;
  /** Cells from each cell to each bin edge, within ±1: [K, bins + 1, cells]. */
  readonly #offsets: Value;
  readonly #edgeShares: Value;
  /** Bins to a cell, or 0 for an empty box. */
  readonly #density: Value;

  constructor(
    start: Value,
    length: Value,
    private readonly bins: number,
    cells: number,
  ) {
    const { graph } = start;
    this.#edgeShares = graph.constant([bins + 1, 1], ramp(bins + 1, 1 / bins));
    const edges = start.add(length.mul(this.#edgeShares));
    this.#offsets = edges.sub(graph.constant([cells], ramp(cells))).clip(-1, 1);
    this.#density = length.apply('Sign').relu().mul(bins).div(length.max(1e-6));
    this.weights = this.#across(
      this.#offsets.sub(this.#offsets.mul(this.#offsets.apply('Abs')).mul(0.5)),
    );
  }

  /** Turns a gradient in `weights` into those in the boxes' start and length, each [K, 1, 1]. */
  backward(gradient: Value): [start: Value, length: Value] {
    const hat = this.#offsets.apply('Abs').apply('Neg').add(1);
    const thinning = this.weights.mul(this.#density).div(this.bins);
    const byLength = this.#across(hat.mul(this.#edgeShares)).sub(thinning);
    return [gradient.mul(this.#across(hat)).sum(1, 2), gradient.mul(byLength).sum(1, 2)];
  }

  /** A quantity's change from each bin's first edge to its last, over the bin's width. */
  #across(atEdges: Value): Value {
    const change = atEdges.slice(1, 1, this.bins + 1).sub(atEdges.slice(1, 0, this.bins));
    return change.mul(this.#density);
  }
}

/** Fills in the same `weights`, [bins, cells], for one span that is known outside the graph. */
export function binWeights(
  start: number,
  length: number,
  bins: number,
  weights: Float32Array,
): void {
  if (!(length > 0)) return;
  const cells = weights.length / bins;
  const integral = (edge: number, cell: number): number => {
    const offset = clamp(start + (length * edge) / bins - cell, -1, 1);
    return offset - (offset * Math.abs(offset)) / 2;
  };
  for (let bin = 0; bin < bins; bin++) {
    for (let cell = 0; cell < cells; cell++) {
      weights[bin * cells + cell] =
        ((integral(bin + 1, cell) - integral(bin, cell)) * bins) / length;
    }
  }
}

/** Pools a map [H, W, C] with the weights of K boxes' `rows`, [K, …, H], and `columns`, [K, …, W]. */
export function poolBins(
  map: Value,
  rows: Value,
  columns: Value,
): Record<'values' | 'flat' | 'byRow' | 'columnWeights', Value> {
  const [height, width, channels] = map.shape;
  const [count] = rows.shape;
  const flat = map.reshape(height, -1);
  const byRow = rows.matmul(flat).reshape(count, -1, width, channels);
  const columnWeights = columns.reshape(count, 1, -1, width);
  return { values: columnWeights.matmul(byRow), flat, byRow, columnWeights };
}

export interface Pooled {
  /** [K, bins, bins, C] */
  values: Value;
  /** Turns a gradient in `values` into the gradient in the boxes, [K, 4]. */
  backward(gradient: Value): Value;
}

/** A map [1, C, H, W] with its channels last: [H, W, C]. */
export function channelsLast(map: Value): Value {
  return map.transpose(0, 2, 3, 1).reshape(map.shape[2], map.shape[3], map.shape[1]);
}

/**
 * The exact mean of a map's bilinear interpolant over each bin of each box, as two matrix products.
 * `map` is [H, W, C] and `boxes` is [K, 4], as x, y, width and height in pixels.
 */
export function precisePool(map: Value, boxes: Value, bins: number, stride: number): Pooled {
  const [height, width] = map.shape;
  const count = boxes.shape[0];
  const [x, y, w, h] = boxes.div(stride).reshape(count, 4, 1).split(1, 4);
  const rows = new Bins(y, h, bins, height);
  const columns = new Bins(x, w, bins, width);
  const { values, flat, byRow, columnWeights } = poolBins(map, rows.weights, columns.weights);
  return {
    values,
    backward(gradient) {
      const inColumns = gradient.matmul(byRow.transpose(0, 1, 3, 2)).sum(1);
      const inByRow = columnWeights.transpose(0, 1, 3, 2).matmul(gradient);
      const inRows = inByRow.reshape(count * bins, -1).matmul(flat.transpose(1, 0));
      const [inX, inW] = columns.backward(inColumns.reshape(count, bins, width));
      const [inY, inH] = rows.backward(inRows.reshape(count, bins, height));
      return inX.concat(1, inY, inW, inH).reshape(count, 4).div(stride);
    },
  };
}
