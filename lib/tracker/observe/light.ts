import { SETTINGS } from '../settings.js';

/** How a camera renders a whole frame, in levels of 255. */
export interface Light {
  mean: number;
  /** The deviation of the brightness. Negative after an odd number of flips of polarity. */
  contrast: number;
  /** The mean difference between the colours, as a share of that deviation. */
  saturation: number;
}

/** Saturation that a monochrome picture's noise and tint do not reach. */
const TRACE = 0.03;
/** One pixel in this many is enough, and no side is a multiple of it. */
const STEP = 5;

/** Of a planar RGB picture. */
export function lightOf(pixels: Float32Array): Light {
  const area = pixels.length / 3;
  let [count, total, squares, colour] = [0, 0, 0, 0];
  for (let at = 0; at < area; at += STEP, count++) {
    const green = pixels[area + at];
    total += green;
    squares += green * green;
    colour += Math.abs(pixels[at] - green) + Math.abs(pixels[2 * area + at] - green);
  }
  const mean = total / count;
  const contrast = Math.sqrt(Math.max(squares / count - mean * mean, 1));
  return { mean, contrast, saturation: colour / count / contrast };
}

/** Whether the camera has switched its mode, its polarity or its exposure between two frames. */
export function hasSwitched(before: Light, after: Light): boolean {
  const colour = (after.saturation + TRACE) / (before.saturation + TRACE);
  return [after.contrast / before.contrast, colour].some(
    (ratio) => ratio > SETTINGS.lightRatio || ratio < 1 / SETTINGS.lightRatio,
  );
}

/** From a planar RGB picture in one light to interleaved RGB in another. No colour is added. */
export function relit(pixels: Uint8Array, from: Light, to: Light): Uint8ClampedArray {
  const area = pixels.length / 3;
  const gain = to.contrast / from.contrast;
  const colour = Math.min((to.saturation + TRACE) / (from.saturation + TRACE), 1);
  const result = new Uint8ClampedArray(pixels.length);
  for (let at = 0; at < area; at++) {
    const grey = 0.299 * pixels[at] + 0.587 * pixels[area + at] + 0.114 * pixels[2 * area + at];
    for (let plane = 0; plane < 3; plane++) {
      const value = grey + colour * (pixels[plane * area + at] - grey);
      result[3 * at + plane] = to.mean + gain * (value - from.mean);
    }
  }
  return result;
}
