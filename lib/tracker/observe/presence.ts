import type { PRESENCE_TERMS } from '../../model/index.js';
import { clipped, overlap, type Box } from '../../support/box.js';
import type { Random } from '../../support/random.js';
import type { Appearance } from './appearance.js';
import type { Detection } from './detections.js';

export type PresenceTerms = Record<(typeof PRESENCE_TERMS)[number], number>;

/** The deviation of the colours in a box of a planar RGB square, in levels of 255. */
function deviationIn(pixels: Uint8Array, box: Box): number {
  const side = Math.sqrt(pixels.length / 3);
  const { x, y, width, height } = clipped(box, { width: side, height: side });
  let variance = 0;
  for (let plane = 0; plane < 3; plane++) {
    let [count, total, squares] = [0, 0, 0];
    for (let row = Math.floor(y); row < y + height; row++) {
      for (let column = Math.floor(x); column < x + width; column++, count++) {
        const value = pixels[(plane * side + row) * side + column];
        total += value;
        squares += value * value;
      }
    }
    variance += (squares / count - (total / count) ** 2) / 3;
  }
  return Math.sqrt(variance) || 0;
}

/** The signs that a box in the last crop holds an object, whichever that is. Its `pixels` are read unless given. */
export async function presenceTerms(
  appearance: Appearance,
  detections: Detection[],
  box: Box,
  random: Random,
  pixels?: Uint8Array,
): Promise<PresenceTerms> {
  const found = appearance.head.dense ? await appearance.estimate(box, { random }) : undefined;
  return {
    bias: 1,
    objectness: Math.max(0, ...detections.map((one) => one.score * overlap(one.box, box))),
    quality: found ? found.quality * overlap(found.box, box) : 0,
    contrast: Math.log1p(deviationIn(pixels ?? (await appearance.pixels()), box)),
  };
}
