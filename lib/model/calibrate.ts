import type { Affine, FrameInput, Runtime } from '../runtime/index.js';
import { Observer, type Range, type Ranges, type Value } from '../graph/index.js';
import { KestrelError } from '../support/errors.js';
import { quantile } from '../support/numbers.js';
import type { OnProgress } from '../support/progress.js';
import { Random } from '../support/random.js';
import type { TrackerSettings } from './config.js';
import type { ModelFile } from './file.js';
import { BINS, DENSE_STRIDE, denseVotes, embeddingOf } from './graphs/dense-head.js';
import { featuresGraph } from './graphs/features.js';
import { channelsLast, precisePool } from './graphs/pooling.js';
import { loadWeights } from './hub.js';
import type { Weights } from './weights.js';

/** The side of the smallest square that is searched for a target, in pixels. */
const SMALLEST_VIEW = 40;
/** A tensor's range covers this share of the patches whole; rarer extremes are clipped. */
const COVERED = 0.75;

/** A square somewhere in the picture, of any size that a tracker might search. */
function randomView(width: number, height: number, side: number, random: Random): Affine {
  const widest = Math.max(Math.min(width, height), SMALLEST_VIEW);
  const extent = SMALLEST_VIEW * (widest / SMALLEST_VIEW) ** random.uniform();
  const [x, y] = [random.between(0, width - extent), random.between(0, height - extent)];
  return [extent / side, 0, x, 0, extent / side, y];
}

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

/** Measures the ranges from which INT8 scales are made, on `patches` random patches of each frame. */
export async function measureRanges(
  runtime: Runtime,
  model: ModelFile,
  frames: AsyncIterable<FrameInput> | Iterable<FrameInput>,
  { patches = 2, onProgress }: { patches?: number; onProgress?: OnProgress } = {},
): Promise<Ranges> {
  const observer = new Observer();
  const weights = await loadWeights(model, { onProgress });
  const { graph, maps, detector } = featuresGraph(model.config, weights, observer);
  detector?.small();
  if (model.config.box === 'dense') {
    denseVotes(
      weights,
      observer,
      maps.fine,
      centralParts(weights, maps.fine, model.config.tracker),
    );
  }
  const source = await graph.build({ extremes: observer.extremes() });
  const program = await runtime.compile({ ...source, precision: 'fp32', heavy: true });
  const side = model.config.tracker.patchSize;
  const patch = runtime.createTensor(3 * side * side);
  const extremes = runtime.createTensor(2 * observer.names.length);
  const binding = program.bind({ patch, extremes });

  const random = new Random(1);
  const seen: Float32Array[] = [];
  for await (const input of frames) {
    const frame = runtime.hold(input);
    const commands = Array.from(
      { length: patches },
      () =>
        [
          {
            op: 'crop',
            frame,
            to: patch,
            side,
            affine: randomView(frame.width, frame.height, side, random),
          },
          { op: 'run', binding },
          { op: 'read', from: extremes },
        ] as const,
    );
    seen.push(...(await runtime.submit(commands.flat()).finally(() => frame.release())));
    onProgress?.({ task: 'Calibrating', done: seen.length });
  }
  if (seen.length === 0)
    throw new KestrelError('DATA_INVALID', 'there is no frame to calibrate on');

  const column = (index: number): number[] => seen.map((row) => row[index]);
  const rangeOf = (i: number): Range => [
    quantile(column(2 * i), 1 - COVERED),
    quantile(column(2 * i + 1), COVERED),
  ];
  return Object.fromEntries(observer.names.map((name, i) => [name, rangeOf(i)]));
}
