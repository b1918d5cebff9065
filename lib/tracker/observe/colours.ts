import { centreOf, type Box } from '../../support/box.js';
import type { Picture } from './exposure.js';

/** A box and its surroundings, `SPAN` times as wide and high, are sampled at this many points a side. */
const [POINTS, SPAN] = [20, 1.25];
/** The lattice of colours is folded into this many bins. An object fills few, so that little collides. */
export const BINS = 256;
/** The steps in those bins from one node of the lattice to the next, along brightness and redness. */
const [BRIGHTER, REDDER] = [43, 6];
/** The lattice's spacing: in the root of a brightness of up to 255, and in shares of that brightness. */
const [BRIGHTNESS_STEP, CHROMA_STEP] = [1.4, 0.09];
/** Levels that are added to a brightness, so that the noise of dark pixels is not taken for colour. */
const DARK = 20;

/** The histograms, one after another, into which the points count. */
const [UPPER, LOWER, AROUND] = [0, BINS, 2 * BINS];
const SAMPLES = Array.from({ length: POINTS ** 2 }, (_, index) => {
  const [u, v] = [index % POINTS, Math.floor(index / POINTS)].map(
    (i) => ((2 * i + 1) / POINTS - 1) * SPAN,
  );
  if (Math.max(Math.abs(u), Math.abs(v)) > 1) return { index, part: AROUND, weight: 1 };
  // A box's corners and flanks mostly show what is behind its object.
  return { index, part: v < 0 ? UPPER : LOWER, weight: 1 - (u / 0.8) ** 2 - (v / 1.05) ** 4 };
}).filter(({ weight }) => weight > 0);

const pixels = new Float32Array(3 * POINTS ** 2);
const counts = new Float64Array(3 * BINS);

const brightnessOf = (red: number, green: number, blue: number): number =>
  (red + 2 * green + blue) / 4;
/** A colour's place in the lattice, along each of its axes. */
const alongBrightness = (brightness: number): number => Math.sqrt(brightness) / BRIGHTNESS_STEP;
const alongChroma = (excess: number, brightness: number): number =>
  excess / ((brightness + DARK) * CHROMA_STEP);
const binOf = (y: number, r: number, b: number): number =>
  (y * BRIGHTER + r * REDDER + b) & (BINS - 1);

export function nearestBin(red: number, green: number, blue: number): number {
  const brightness = brightnessOf(red, green, blue);
  return binOf(
    Math.floor(alongBrightness(brightness) + 0.5),
    Math.floor(alongChroma(red - green, brightness) + 0.5),
    Math.floor(alongChroma(blue - (red + green) / 2, brightness) + 0.5),
  );
}

/** Shares a weight among the eight nodes around a colour, in the histogram that starts at `part`. */
function count(red: number, green: number, blue: number, part: number, weight: number): void {
  const brightness = brightnessOf(red, green, blue);
  const y = alongBrightness(brightness);
  const r = alongChroma(red - green, brightness);
  const b = alongChroma(blue - (red + green) / 2, brightness);
  const y0 = Math.floor(y);
  const r0 = Math.floor(r);
  const b0 = Math.floor(b);
  for (let i = 0; i < 2; i++) {
    for (let j = 0; j < 2; j++) {
      const share = weight * (i ? y - y0 : 1 - y + y0) * (j ? r - r0 : 1 - r + r0);
      counts[part + binOf(y0 + i, r0 + j, b0)] += share * (1 - b + b0);
      counts[part + binOf(y0 + i, r0 + j, b0 + 1)] += share * (b - b0);
    }
  }
}

/**
 * The colours of the upper and the lower half of the object in a box, as the roots of two histograms,
 * which together make a unit vector. A colour counts for less the more of it lies around the box.
 */
export function coloursOf(picture: Picture, box: Box): Float32Array {
  const [{ x, y }, width, height] = [centreOf(box), SPAN * box.width, SPAN * box.height];
  picture.crop(
    POINTS,
    [width / POINTS, 0, x - width / 2, 0, height / POINTS, y - height / 2],
    pixels,
  );
  counts.fill(0);
  for (const { index: i, part, weight } of SAMPLES)
    count(pixels[i], pixels[POINTS ** 2 + i], pixels[2 * POINTS ** 2 + i], part, weight);

  const colours = new Float32Array(2 * BINS);
  let [upper, lower] = [0, 0];
  for (let bin = 0; bin < BINS; bin++) {
    const inside = counts[UPPER + bin] + counts[LOWER + bin];
    if (inside === 0) continue;
    const own = (inside / (inside + counts[AROUND + bin])) ** 2;
    upper += colours[UPPER + bin] = own * counts[UPPER + bin];
    lower += colours[LOWER + bin] = own * counts[LOWER + bin];
  }
  for (let i = 0; i < colours.length; i++) {
    if (colours[i] > 0) colours[i] = Math.sqrt(colours[i] / (2 * (i < LOWER ? upper : lower)));
  }
  return colours;
}
