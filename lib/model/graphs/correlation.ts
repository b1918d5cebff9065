import type { Value } from '../../graph/index.js';

export const FILTER_SIDE = 4;
export const TAPS = FILTER_SIDE ** 2;
/** Pixels of the patch between two score cells. */
export const SCORE_STRIDE = 16;

/**
 * Correlation of N samples with a 4×4 filter, and its transpose. TensorRT 8.5 cannot take a
 * convolution's weights as an input, so one matrix product applies each tap of the filter to each
 * cell, and two more, by constant matrices of ones, shift and sum the taps along each axis.
 */
export class Correlation {
  /** From a cell's column and tap to the tap's row and the score's column. */
  readonly #across: Value;
  /** From a cell's row and a tap's row to the score's row. */
  readonly #down: Value;

  /** `samples` holds the samples' cells as rows: [N · side², C]. */
  constructor(
    private readonly samples: Value,
    private readonly side: number,
  ) {
    const scores = side + 1;
    const across = new Float32Array(side * TAPS * FILTER_SIDE * scores);
    const down = new Float32Array(scores * side * FILTER_SIDE);
    for (let cell = 0; cell < side; cell++) {
      for (let tap = 0; tap < FILTER_SIDE; tap++) {
        const score = cell - tap + FILTER_SIDE / 2;
        if (score < 0 || score >= scores) continue;
        down[(score * side + cell) * FILTER_SIDE + tap] = 1;
        for (let row = 0; row < FILTER_SIDE; row++) {
          across[((cell * TAPS + row * FILTER_SIDE + tap) * FILTER_SIDE + row) * scores + score] =
            1;
        }
      }
    }
    this.#across = samples.graph.constant([side * TAPS, FILTER_SIDE * scores], across);
    this.#down = samples.graph.constant([scores, side * FILTER_SIDE], down);
  }

  /** From a filter [16, C] to scores [N, 1, side + 1, side + 1]. */
  scores(filter: Value): Value {
    const { samples, side } = this;
    const taps = samples.matmul(filter.transpose(1, 0)).reshape(-1, side * TAPS);
    return this.#down.matmul(
      taps.matmul(this.#across).reshape(-1, 1, side * FILTER_SIDE, side + 1),
    );
  }

  /** From maps shaped as the scores to a filter's shape. */
  adjoint(errors: Value): Value {
    const rows = this.#down.transpose(1, 0).matmul(errors).reshape(-1, this.#across.shape[1]);
    const taps = rows.matmul(this.#across.transpose(1, 0)).reshape(-1, TAPS);
    return taps.transpose(1, 0).matmul(this.samples);
  }
}
