import type { PlainFrame } from './types.js';

const VALUES = 2 ** 16;
/** Pixels that are read, whatever the picture's size. */
const SAMPLES = 8192;
/** The histogram is cut into this many bands of equal population. The outer two are the tails. */
const BANDS = 64;
/** A band counts as at most this many times as wide as a usual one. */
const WIDEST = 4;
/** Grey levels that are kept for each tail. */
const HEADROOM = 32;
/** Grey levels to a count, so that the noise of a blank view is not stretched from black to white. */
const MOST_GAIN = 4;
const GOLDEN = (Math.sqrt(5) - 1) / 2;

const histogram = new Uint16Array(VALUES);
const levels = new Uint8Array(VALUES);

/** The values between the bands. A count is taken to fill its bin evenly, so they move smoothly. */
function bandEdges({ data, width, height, stride = 2 * width, offsets }: PlainFrame): number[] {
  const start = offsets?.[0] ?? 0;
  histogram.fill(0);
  // A Fibonacci lattice favours no row or column, as a dead one would need.
  for (
    let i = 0, across = 0;
    i < SAMPLES;
    i++, across += across < 1 - GOLDEN ? GOLDEN : GOLDEN - 1
  ) {
    const at = start + Math.floor((i * height) / SAMPLES) * stride + 2 * Math.floor(across * width);
    histogram[data[at] | (data[at + 1] << 8)]++;
  }
  const edges: number[] = [];
  for (let band = 1, value = 0, below = 0; band < BANDS; band++) {
    const rank = (band * SAMPLES) / BANDS;
    while (below + histogram[value] < rank) below += histogram[value++];
    edges.push(value - 0.5 + (rank - below) / histogram[value]);
  }
  return edges;
}

/** The mean of the middle half. */
function midmean(values: number[]): number {
  const quarter = values.length >> 2;
  const middle = Float64Array.from(values).sort().subarray(quarter, -quarter);
  return middle.reduce((sum, value) => sum + value) / middle.length;
}

/** Fills one tail. It leaves `edge` at the slope `gain`, and levels off at black or white. */
function fillTail(edge: number, level: number, gain: number, direction: 1 | -1): void {
  const room = direction > 0 ? 255 - level : level;
  let from = direction > 0 ? Math.ceil(edge) : 0;
  const [first, last] = direction > 0 ? [Math.round(level), 255] : [0, Math.round(level)];
  for (let grey = first; grey <= last; grey++) {
    // Where room·x / (room + x), for x = gain·distance, reaches the next grey.
    const rise = Math.max(direction * (grey + 0.5 - level), 0);
    const to = rise < room ? edge + (direction * rise * room) / (room - rise) / gain : VALUES;
    const end = Math.max(Math.ceil(to), from);
    levels.fill(grey, from, end);
    from = end;
  }
}

/**
 * The grey level for each value of a `gray16` picture. The table lasts until the next call.
 *
 * It is linear where the histogram is dense, and passes quickly over its gaps, so a hot object or
 * a cold sky takes few levels from the rest. It depends on this picture alone, and continuously.
 */
export function levelsOf(frame: PlainFrame): Uint8Array {
  const edges = bandEdges(frame);
  const widths = edges.slice(1).map((edge, i) => edge - edges[i]);
  const widest = Math.max(WIDEST * midmean(widths), 1);
  const shares = widths.map((width) => Math.min(width, widest));
  const total = shares.reduce((sum, share) => sum + share);
  const gain = Math.min((255 - 2 * HEADROOM) / total, MOST_GAIN);

  let level = (255 - gain * total) / 2;
  fillTail(edges[0], level, gain, -1);
  shares.forEach((share, i) => {
    const slope = (gain * share) / widths[i];
    for (let value = Math.ceil(edges[i]); value < edges[i + 1]; value++) {
      levels[value] = level + slope * (value - edges[i]) + 0.5;
    }
    level += gain * share;
  });
  fillTail(edges[widths.length], level, gain, 1);
  return levels;
}

/** A `gray16` picture as the tracker sees it, in `gray`. The pixels go to the start of `into`. */
export function toGray(
  frame: PlainFrame,
  into: Uint8Array = new Uint8Array(frame.width * frame.height),
): PlainFrame {
  const { data, width, height, stride = 2 * width, offsets } = frame;
  const table = levelsOf(frame);
  for (let y = 0, to = 0; y < height; y++) {
    let at = (offsets?.[0] ?? 0) + y * stride;
    for (let x = 0; x < width; x++, at += 2) into[to++] = table[data[at] | (data[at + 1] << 8)];
  }
  return { data: into, width, height, format: 'gray' };
}
