import type { PlainFrame } from '../../runtime/index.js';
import { Random } from '../../support/random.js';

export const GRAINS = 2 ** 16;
/** The deviation of the noise, in levels of 255. */
const NOISE = { day: 1.5, night: 7 };

/** A stock of normal noise, from which each frame takes a run. */
export function grainOf(random: Random, deviation: number): Int8Array {
  const normal = () =>
    Math.sqrt(-2 * Math.log(1 - random.uniform())) * Math.cos(2 * Math.PI * random.uniform());
  return Int8Array.from({ length: GRAINS }, () => Math.round(normal() * deviation));
}

/** Passing clouds and a sensor's noise. At night the picture is grey, dim and much noisier. */
export class Sensor {
  readonly #random: Random;
  readonly #grain: Int8Array;
  readonly #phase: number;

  constructor(
    seed: number,
    private readonly night: boolean,
  ) {
    const random = (this.#random = new Random(seed));
    this.#grain = grainOf(random, NOISE[night ? 'night' : 'day']);
    this.#phase = random.between(0, 2 * Math.PI);
  }

  expose(rgb: Uint8Array, time: number): Pick<PlainFrame, 'data' | 'format'> {
    const clouds =
      0.22 * Math.sin(this.#phase + time / 6) + 0.1 * Math.sin(2 * this.#phase + time / 1.7);
    const gain = Math.round(256 * (1.1 + clouds) * (this.night ? 0.5 : 1));
    const grain = this.#grain;
    const from = Math.floor(this.#random.between(0, GRAINS));
    if (this.night) {
      const data = new Uint8ClampedArray(rgb.length / 3);
      for (let i = 0, at = 0; i < data.length; i++, at += 3) {
        const luma = 77 * rgb[at] + 150 * rgb[at + 1] + 29 * rgb[at + 2];
        data[i] = ((luma * gain) >> 16) + grain[(from + i) & (GRAINS - 1)];
      }
      return { data, format: 'gray' };
    }
    const data = new Uint8ClampedArray(rgb.buffer);
    for (let i = 0; i < data.length; i++)
      data[i] = ((data[i] * gain) >> 8) + grain[(from + i) & (GRAINS - 1)];
    return { data, format: 'rgb' };
  }
}
