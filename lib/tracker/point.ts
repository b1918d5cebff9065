import { boxAround, overlap, type Box, type Point } from '../support/box.js';
import { Patch } from './patch.js';
import type { Start } from './start.js';

/** The sizes tried, in pixels: from the smallest, each this many times the last. */
const [SMALLEST, GROWTH] = [12, 1.5];
/** Keeps a box's weight positive, whatever scale its head's quality has. */
const LEAST_WEIGHT = 0.01;

/** The box of the object at a point: the one that the box head agrees on across the most sizes. */
export async function objectAt(point: Point, start: Start): Promise<Box> {
  const { frame, appearance, config, random, turn } = start;
  const found: { box: Box; weight: number }[] = [];
  for (let size = SMALLEST; size < Math.min(frame.width, frame.height) / 2; size *= GROWTH) {
    const patch = Patch.around(boxAround(point, size, size), config.tracker);
    const square = patch.boxInPatch(boxAround(point, size, size));
    await turn(async () => {
      await appearance.look(frame, patch);
      // Told nothing, the head boxes whatever object is there; told of that, it does better.
      const rough = await appearance.estimate(square, appearance.blankDescription(), random);
      const looks = rough && (await appearance.describe(rough.box));
      const fine = looks && (await appearance.estimate(square, looks.description, random));
      if (fine)
        found.push({
          box: patch.boxInFrame(fine.box),
          weight: Math.max(fine.quality, LEAST_WEIGHT),
        });
    });
  }
  const support = found.map(({ box, weight }) =>
    found.reduce((sum, other) => sum + weight * other.weight * overlap(box, other.box) ** 2, 0),
  );
  return found[support.indexOf(Math.max(...support))]?.box ?? boxAround(point, SMALLEST, SMALLEST);
}
