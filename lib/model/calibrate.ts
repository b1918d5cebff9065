import type { Affine, FrameInput, HeldFrame, Runtime } from '../runtime/index.js';
import { Observer, type Graph, type Range, type Ranges, type Value } from '../graph/index.js';
import { KestrelError } from '../support/errors.js';
import { quantile } from '../support/numbers.js';
import type { OnProgress } from '../support/progress.js';
import { Random } from '../support/random.js';
import type { TrackerSettings } from './config.js';
import type { ModelFile } from './file.js';
import { BINS, DENSE_STRIDE, denseVotes, embeddingOf } from './graphs/dense-head.js';
import { headsOf } from './graphs/detector.js';
import { featuresGraph } from './graphs/features.js';
import { channelsLast, precisePool } from './graphs/pooling.js';
import { tileGraph } from './graphs/tile.js';
import { loadWeights } from './hub.js';
import type { Weights } from './weights.js';

/** The side of the smallest square that is searched for a target, in pixels. */
const SMALLEST_VIEW = 40;
/** A tensor's range covers this share of the patches whole; rarer extremes are clipped. */
const COVERED = 0.75;
/** The side of the tiles on which the heads for small objects are measured. */
const TILE = 256;

/** The side, in a picture's pixels, of a square to measure on. */
type Extents = (frame: HeldFrame, random: Random) => number;

/** Any size that a tracker might search. */
const cropExtents: Extents = ({ width, height }, random) => {
  const widest = Math.max(Math.min(width, height), SMALLEST_VIEW);
  return SMALLEST_VIEW * (widest / SMALLEST_VIEW) ** random.uniform();
};

/** About the picture's own scale. */
const tileExtents: Extents = (_, random) => TILE * 2 ** random.between(-0.6, 1);

/** The description of whatever is where a patch's target would be. */
function centralParts(
  weights: Weights,
  fine: Value,
  { patchSize, searchFactor }: TrackerSettings,
): Value {
  const size = patchSize / searchFactor;
  const box = fine.graph.constant(
    [1, 4],
    [(patchSize - size) / 2, (patchSize - size) / 2, size, size],
  );
  const embedding = channelsLast(embeddingOf(weights, fine));
  return precisePool(embedding, box, BINS, DENSE_STRIDE).values.reshape(BINS ** 2, -1);
}

/** Runs a graph on random squares of frames, and keeps the extremes of what its `observer` marked. */
async function openGauge(
  runtime: Runtime,
  { graph, observer, side }: { graph: Graph; observer: Observer; side: number },
  extents: Extents,
) {
  const source = await graph.build({ extremes: observer.extremes() });
  const program = await runtime.compile({ ...source, precision: 'fp32', heavy: true });
  const patch = runtime.createTensor(3 * side * side);
  const extremes = runtime.createTensor(2 * observer.names.length);
  const binding = program.bind({ patch, extremes });
  const random = new Random(1);
  const seen: Float32Array[] = [];
  const column = (index: number): number[] => seen.map((row) => row[index]);
  return {
    async measure(frame: HeldFrame): Promise<void> {
      const extent = extents(frame, random);
      const [x, y] = [frame.width, frame.height].map((room) => random.between(0, room - extent));
      const affine: Affine = [extent / side, 0, x, 0, extent / side, y];
      const [row] = await runtime.submit([
        { op: 'crop', frame, to: patch, side, affine },
        { op: 'run', binding },
        { op: 'read', from: extremes },
      ]);
      seen.push(row);
    },
    ranges: (): [string, Range][] =>
      observer.names.map((name, i) => [
        name,
        [quantile(column(2 * i), 1 - COVERED), quantile(column(2 * i + 1), COVERED)],
      ]),
  };
}

/** Measures the ranges from which INT8 scales are made, on `patches` random patches of each frame. */
export async function measureRanges(
  runtime: Runtime,
  model: ModelFile,
  frames: AsyncIterable<FrameInput> | Iterable<FrameInput>,
  { patches = 2, onProgress }: { patches?: number; onProgress?: OnProgress } = {},
): Promise<Ranges> {
  const { config } = model;
  const weights = await loadWeights(model, { onProgress });
  // Of the gauges that measure one tensor, the last counts.
  const gauges = [];
  for (const head of headsOf(weights).filter((name) => name !== 'detector')) {
    const observer = new Observer();
    const { graph } = tileGraph(config, weights, observer, { head, side: TILE });
    gauges.push(await openGauge(runtime, { graph, observer, side: TILE }, tileExtents));
  }
  const observer = new Observer();
  const { graph, maps } = featuresGraph(config, weights, observer);
  if (config.box === 'dense')
    denseVotes(weights, observer, maps.fine, centralParts(weights, maps.fine, config.tracker));
  const side = config.tracker.patchSize;
  gauges.push(await openGauge(runtime, { graph, observer, side }, cropExtents));

  let done = 0;
  for await (const input of frames) {
    const frame = runtime.hold(input);
    try {
      for (const gauge of gauges) for (let i = 0; i < patches; i++) await gauge.measure(frame);
    } finally {
      frame.release();
    }
    onProgress?.({ task: 'Calibrating', done: (done += patches) });
  }
  if (done === 0) throw new KestrelError('DATA_INVALID', 'there is no frame to calibrate on');
  return Object.fromEntries(gauges.flatMap((gauge) => gauge.ranges()));
}
