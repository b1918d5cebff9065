import type { Random } from '../../../support/random.js';

const SIDE = 256;

/** Smooth random values from -1 to 1 over the plane. */
export class Noise {
  readonly #lattice: Float32Array;

  constructor(random: Random) {
    this.#lattice = Float32Array.from({ length: SIDE * SIDE }, () => random.between(-1, 1));
  }

  /** Blobs about `size` pixels across. The lattice is turned, so that its rows do not show. */
  at(x: number, y: number, size: number): number {
    const u = (0.8 * x + 0.6 * y) / size + 7 * size;
    const v = (0.8 * y - 0.6 * x) / size + 3 * size;
    const column = Math.floor(u);
    const row = Math.floor(v);
    const across = ease(u - column);
    const upper = mix(this.#value(column, row), this.#value(column + 1, row), across);
    const lower = mix(this.#value(column, row + 1), this.#value(column + 1, row + 1), across);
    return mix(upper, lower, ease(v - row));
  }

  /** Blobs with finer ones on top, as in clouds or worn ground. */
  rough(x: number, y: number, size: number): number {
    return (
      0.6 * this.at(x, y, size) + 0.35 * this.at(y, x, size / 2.7) + 0.2 * this.at(x, y, size / 7)
    );
  }

  #value(column: number, row: number): number {
    return this.#lattice[(row & (SIDE - 1)) * SIDE + (column & (SIDE - 1))];
  }
}

function ease(t: number): number {
  return t * t * (3 - 2 * t);
}

export function mix(from: number, to: number, share: number): number {
  return from + (to - from) * share;
}

/** Rises smoothly from 0 to 1 as `value` goes from `from` to `to`. */
export function ramp(value: number, from: number, to: number): number {
  const t = (value - from) / (to - from);
  return t <= 0 ? 0 : t >= 1 ? 1 : ease(t);
}
