import type { Value } from '../../graph/index.js';

export const FILTER_SIDE = 4;
export const TAPS = FILTER_SIDE ** 2;
/** Pixels of the patch between two score cells. */
export const SCORE_STRIDE = 16;

/**
 * Correlation of N samples with a 4×4 filter, and its transpose. TensorRT 8.5 cannot take a
 * convolution's weights as an input, so a matrix product makes one map for each tap of the filter,
 * and a constant one-hot convolution shifts and sums them.
 */
export class Correlation {
  /** `samples` holds the samples' cells as rows: [N · side², C]. */
  constructor(
    private readonly samples: Value,
    private readonly side: number,
  ) {}

  /** From a filter [16, C] to scores [N, 1, side + 1, side + 1]. */
  scores(filter: Value): Value {
    const taps = this.samples.matmul(filter.transpose(1, 0));
    const maps = taps.reshape(-1, this.side, this.side, TAPS).transpose(0, 3, 1, 2);
    return maps.conv(this.#oneHot([1, TAPS], (tap) => tap), undefined, { padding: 2 });
  }

  /** From maps shaped as the scores to a filter's shape. */
  adjoint(errors: Value): Value {
    const flipped = this.#oneHot([TAPS, 1], (tap) => TAPS - 1 - tap);
    const taps = errors.conv(flipped, undefined, { padding: 1 }).transpose(1, 0, 2, 3);
    return taps.reshape(TAPS, -1).matmul(this.samples);
  }

  #oneHot(channels: number[], placeOf: (tap: number) => number): Value {
    const values = new Float32Array(TAPS * TAPS);
    for (let tap = 0; tap < TAPS; tap++) values[tap * TAPS + placeOf(tap)] = 1;
    return this.samples.graph.constant([...channels, FILTER_SIDE, FILTER_SIDE], values);
  }
}
