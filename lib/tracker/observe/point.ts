import { boxAround, centreOf, overlap, sizeOf, type Box, type Point } from '../../support/box.js';
import { sum } from '../../support/numbers.js';
import { SETTINGS } from '../settings.js';
import type { Detection } from './detections.js';
import { Patch } from './patch.js';
import type { Start } from './start.js';

/** The sizes tried, in pixels: from the smallest, each this many times the last. */
const [SMALLEST, GROWTH] = [12, 1.5];
/** Keeps a box's weight positive, whatever scale its head's quality has. */
const LEAST_WEIGHT = 0.01;

/** The box that the others, each by its score, agree with most. */
function consensus(found: Detection[]): Box | undefined {
  const support = found.map(({ box, score }) =>
    sum(found.map((other) => score * other.score * overlap(box, other.box) ** 2)),
  );
  return found[support.indexOf(Math.max(...support))]?.box;
}

/** From 1 at a box's centre, through 0.75 at its sides, to 0 at twice that distance. */
function centrality(box: Box, point: Point): number {
  const { x, y } = centreOf(box);
  return 1 - ((point.x - x) / box.width) ** 2 - ((point.y - y) / box.height) ** 2;
}

/**
 * The box of the object at a point, from crops of many sizes: the detector's if it is sure of one,
 * and otherwise the box head's.
 */
export async function objectAt(point: Point, start: Start): Promise<Box> {
  const { frame, appearance, random, turn } = start;
  const { head, settings } = appearance;
  const [detected, drawn]: Detection[][] = [[], []];
  for (let size = SMALLEST; size < Math.min(frame.width, frame.height) / 2; size *= GROWTH) {
    const patch = Patch.around(boxAround(point, size, size), settings);
    const square = patch.boxInPatch(boxAround(point, size, size));
    await turn(async () => {
      const { detections, estimate } = await appearance.scan(frame, patch, { random });
      for (const { box, score } of detections) {
        const central = centrality(box, centreOf(square));
        const fits =
          Math.abs(Math.log(sizeOf(box) / sizeOf(square))) < Math.log(SETTINGS.sizeRatio);
        if (fits && central > 0.6)
          detected.push({ box: patch.boxInFrame(box), score: score * central });
      }
      // Told nothing, the head boxes whatever object is there; told of that, it does better.
      const rough = await estimate(square);
      const [described] = await head.describe(rough ? [rough.box] : []);
      const fine =
        described &&
        (await appearance.estimate(square, { description: described.description, random }));
      if (fine)
        drawn.push({
          box: patch.boxInFrame(fine.box),
          score: Math.max(fine.quality, LEAST_WEIGHT),
        });
    });
  }
  const sure = detected.some(({ score }) => score > SETTINGS.sureObject);
  return consensus(sure ? detected : drawn) ?? boxAround(point, SMALLEST, SMALLEST);
}
