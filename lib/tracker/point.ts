import type { HeldFrame } from '../engine/index.js';
import type { TrackerSettings } from '../model/index.js';
import { boxAround, overlap, type Box, type Point } from '../support/box.js';
import type { Random } from '../support/random.js';
import type { Appearance } from './appearance.js';
import { Patch } from './patch.js';
import { T } from './tune.js';

export async function objectAt(
  point: Point, frame: HeldFrame, appearance: Appearance, settings: TrackerSettings, random: Random,
  turn: <R>(job: () => Promise<R>) => Promise<R>,
): Promise<Box> {
  const found: { box: Box; quality: number }[] = [];
  for (let size = 12; size < Math.min(frame.width, frame.height) / 2; size *= 1.5) {
    const square = boxAround(point, size, size);
    const patch = Patch.around(square, settings);
    await turn(async () => {
      await appearance.look(frame, patch);
      let estimate = { box: patch.boxInPatch(square), quality: 0 };
      for (let i = 0; i < T.rounds; i++) {
        const description = (await appearance.describe(estimate.box)).map((v) => i === 0 ? v * T.blank : v);
        estimate = (await appearance.estimate(patch.boxInPatch(square), description, random)) ?? estimate;
      }
      found.push({ box: patch.boxInFrame(estimate.box), quality: estimate.quality });
    });
  }
  const support = found.map(({ box, quality }) => quality * found.reduce((s, o) => s + o.quality * overlap(box, o.box) ** 2, 0));
  return found[support.indexOf(Math.max(...support))]?.box ?? boxAround(point, 12, 12);
}
