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
    if (this.night) return { data: exposeGrey(rgb, gain, grain, from), format: 'gray' };
    return { data: exposeColour(rgb, gain, grain, from), format: 'rgb' };
  }
}

/** Each level from `-MARGIN` on, brought between 0 and 255. Looking up is quicker than comparing. */
const MARGIN = 128;
const CLAMPED = new Uint8Array(Uint8ClampedArray.from({ length: 1024 }, (_, i) => i - MARGIN));

function exposeGrey(rgb: Uint8Array, gain: number, grain: Int8Array, from: number): Uint8Array {
  const [data, clamped, margin, mask] = [
    new Uint8Array(rgb.length / 3),
    CLAMPED,
    MARGIN,
    GRAINS - 1,
  ];
  for (let i = 0, at = 0, end = data.length; i < end; i++, at += 3) {
    const luma = 77 * rgb[at] + 150 * rgb[at + 1] + 29 * rgb[at + 2];
    data[i] = clamped[(Math.imul(luma, gain) >> 16) + grain[(from + i) & mask] + margin];
  }
  return data;
}

function exposeColour(rgb: Uint8Array, gain: number, grain: Int8Array, from: number): Uint8Array {
  const [clamped, mask] = [CLAMPED, GRAINS - 1];
  const lit = Int16Array.from({ length: 256 }, (_, level) => ((level * gain) >> 8) + MARGIN);
  for (let i = 0, end = rgb.length; i < end; i++)
    rgb[i] = clamped[lit[rgb[i]] + grain[(from + i) & mask]];
  return rgb;
}
