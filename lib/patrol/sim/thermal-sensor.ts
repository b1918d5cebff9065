import type { PlainFrame } from '../../runtime/index.js';
import { Random } from '../../support/random.js';
import { GRAINS, grainOf } from './sensor.js';

/** The count for no heat, and counts for each unit of it. */
const [COLDEST, GAIN] = [7000, 3];
/** Deviations in counts: from frame to frame, and from column to column. */
const [NOISE, STRIPES] = [4, 2];
/** Counts by which the whole picture wanders as the camera warms and cools. */
const DRIFT = 60;
const DEAD_SHARE = 0.0005;

/** An uncooled thermal camera's raw output: a few hundred counts of 65,536, with its usual faults. */
export class ThermalSensor {
  readonly #random: Random;
  readonly #grain: Int8Array;
  readonly #stripes: Int8Array;

  constructor(private readonly seed: number) {
    this.#random = new Random(seed);
    this.#grain = grainOf(this.#random, NOISE);
    this.#stripes = grainOf(this.#random, STRIPES);
  }

  /** `heat` has three bytes a pixel, all alike. */
  expose(heat: Uint8Array, time: number, width: number): Pick<PlainFrame, 'data' | 'format'> {
    const counts = new Uint16Array(heat.length / 3);
    const [grain, stripes] = [this.#grain, this.#stripes];
    const from = Math.floor(this.#random.between(0, GRAINS));
    const base = Math.round(COLDEST + DRIFT * Math.sin(time / 9));
    for (let row = 0; row < counts.length; row += width) {
      for (let column = 0, i = row; column < width; column++, i++) {
        counts[i] = base + GAIN * heat[3 * i] + stripes[column] + grain[(from + i) & (GRAINS - 1)];
      }
    }
    const dead = new Random(this.seed + 1);
    for (let i = 0; i < DEAD_SHARE * counts.length; i++) {
      counts[Math.floor(dead.between(0, counts.length))] = i % 2 ? 0 : 65_535;
    }
    return { data: new Uint8Array(counts.buffer), format: 'gray16' };
  }
}
