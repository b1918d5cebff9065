import type { HeldFrame } from '../../runtime/index.js';
import { clamp, type Box } from '../../support/box.js';
import type { Exemplar } from '../observe/learner.js';

/** A box is sampled at this many points a side, and described by the mean colours of its 3×3 parts. */
const [POINTS, PARTS] = [12, 3];
const sampled = new Float32Array(3 * POINTS ** 2);

/** `pixels` are a square of planar RGB. */
function coloursIn(pixels: ArrayLike<number>, { x, y, width, height }: Box): Float32Array {
  const side = Math.sqrt(pixels.length / 3);
  const at = (start: number, length: number, i: number): number =>
    clamp(Math.floor(start + ((i + 0.5) * length) / POINTS), 0, side - 1);
  const part = (i: number): number => Math.floor((i * PARTS) / POINTS);
  const colours = new Float32Array(3 * PARTS ** 2);
  for (let plane = 0; plane < 3; plane++) {
    for (let v = 0; v < POINTS; v++) {
      const row = (plane * side + at(y, height, v)) * side;
      for (let u = 0; u < POINTS; u++)
        colours[(plane * PARTS + part(v)) * PARTS + part(u)] += pixels[row + at(x, width, u)];
    }
  }
  return colours.map((total) => total * (PARTS / POINTS) ** 2);
}

/**
 * Gives the levels, of 255, by which the colours in a box of a frame differ from the nearest
 * exemplar's: 0 if there is none.
 */
export function colourDistance(frame: HeldFrame, exemplars: Exemplar[]): (box: Box) => number {
  const known = exemplars.map(({ pixels, box }) => coloursIn(pixels, box));
  return ({ x, y, width, height }) => {
    if (known.length === 0) return 0;
    frame.crop(POINTS, [width / POINTS, 0, x, 0, height / POINTS, y], sampled);
    const seen = coloursIn(sampled, { x: 0, y: 0, width: POINTS, height: POINTS });
    const squares = known.map((own) => own.reduce((all, v, i) => all + (v - seen[i]) ** 2, 0));
    return Math.sqrt(Math.min(...squares) / seen.length);
  };
}
