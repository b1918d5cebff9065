import { boxAround, overlap, type Box, type Point } from '../support/box.js';
import { Patch } from './patch.js';
import type { Estimate } from './refine.js';
import type { Start } from './start.js';
import { T } from './tune.js';

/** The sizes tried, in pixels: from the smallest, each this many times the last. */
const [SMALLEST, GROWTH] = [12, 1.5];

/** The box of the object at a point: the one that the box head agrees on across the most sizes. */
export async function objectAt(point: Point, { frame, appearance, config, random, turn }: Start): Promise<Box> {
  const found: Estimate[] = [];
  for (let size = SMALLEST; size < Math.min(frame.width, frame.height) / 2; size *= GROWTH) {
    const patch = Patch.around(boxAround(point, size, size), config.tracker);
    const square = patch.boxInPatch(boxAround(point, size, size));
    await turn(async () => {
      await appearance.look(frame, patch);
      let estimate: Estimate | undefined = { box: square, quality: 0 };
      for (let i = 0; i < T.rounds && estimate; i++) {
        const description: Float32Array = (await appearance.describe(estimate.box)).map((v) => i === 0 ? v * T.blank : v);
        estimate = await appearance.estimate(square, description, random);
      }
      if (estimate) found.push({ box: patch.boxInFrame(estimate.box), quality: estimate.quality });
    });
  }
  const support = found.map(({ box, quality }) => quality ** T.pq * found.reduce((s, o) => s + o.quality ** T.pq * overlap(box, o.box) ** 2, 0));
  return found[support.indexOf(Math.max(...support))]?.box ?? boxAround(point, SMALLEST, SMALLEST);
}
