import { type Box, clamp, type Extent, overlap } from '../../support/box.js';
import type { Trial } from './run.js';
import { mean } from '../../support/numbers.js';

/** GOT-10k's figures, pooled over frames, sequences and runs. */
export interface PooledOverlap {
  /** Average overlap. */
  ao: number;
  /** The shares of frames whose overlap is above 0.5 and above 0.75. */
  sr50: number;
  sr75: number;
  /** How many frames were counted. */
  counted: number;
}

/** As the benchmark does it: a box that starts outside the picture is moved in, not cut. */
function clip(box: Box, size: Extent | undefined): Box {
  if (!size) return box;
  const [x, y] = [clamp(box.x, 0, size.width), clamp(box.y, 0, size.height)];
  const width = clamp(box.width, 0, size.width - x);
  return { x, y, width, height: clamp(box.height, 0, size.height - y) };
}

export function pooledOverlap(trials: readonly Trial[]): PooledOverlap {
  const overlaps = trials.flatMap(({ sequence: { truth, hidden, frameSize }, runs }) =>
    runs.flatMap(({ start = 0, steps }) =>
      steps.flatMap(({ box }, i) => {
        const target = truth[start + i];
        if (i === 0 || !target || hidden?.[start + i]) return [];
        return box ? overlap(clip(box, frameSize), clip(target, frameSize)) : 0;
      }),
    ),
  );
  const rate = (threshold: number) => mean(overlaps.map((value) => Number(value > threshold)));
  return { ao: mean(overlaps), sr50: rate(0.5), sr75: rate(0.75), counted: overlaps.length };
}
