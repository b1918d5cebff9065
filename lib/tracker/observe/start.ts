import type { LimitFunction } from 'p-limit';
import type { HeldFrame } from '../../runtime/index.js';
import { shifted, type Box } from '../../support/box.js';
import type { Random } from '../../support/random.js';
import { descriptorOf, type Descriptor } from '../associate/observation.js';
import type { Appearance } from './appearance.js';
import { AUGMENTATIONS, firstViews } from './augment.js';
import type { Described } from './box-head.js';
import { coloursOf } from './colours.js';
import { pairsWith, startDescription, type Description, type Pair } from './description.js';
import type { Detection } from './detections.js';
import { startMemory, type Memory } from './memory.js';
import { Patch } from './patch.js';
import { presenceTerms, type PresenceTerms } from './presence.js';

/** The first views are only shifted, so the given box is exact in them. */
const PLAIN_VIEWS = 5;

/** What a start needs. It takes a `turn` on the engine for each crop, so that other targets go on. */
export interface Start {
  frame: HeldFrame;
  appearance: Appearance;
  random: Random;
  turn: LimitFunction;
}

export interface FirstFrame {
  description: Description;
  memory: Memory;
  /** Of the plain view first. */
  descriptors: Descriptor[];
  /** The plain view's pixels, and the target's box in them. */
  exemplar: { pixels: Uint8Array; box: Box };
  presence: PresenceTerms;
}

/** Learns the first filter and the target's description from the first frame. */
export async function learnFirstFrame(
  box: Box,
  { frame, appearance, random, turn }: Start,
): Promise<FirstFrame> {
  const { settings, head } = appearance;
  const patch = Patch.around(box, settings);
  const centred = patch.boxInPatch(box);
  const augmentation = AUGMENTATIONS[settings.augmentation];
  const [plain, ...views] = firstViews(patch, augmentation, random);
  const count = 1 + views.length + augmentation.dropouts;
  const [pairs, detected]: Pair[][] = [[], []];
  const described: Described[] = [];
  const compare = async (given: Box, detections: Detection[]): Promise<void> => {
    detected.push(...pairsWith(given, detections));
    const estimate = await appearance.estimate(given, {
      description: described[0].description,
      random,
    });
    if (estimate) pairs.push({ given, drawn: estimate.box });
  };

  const first = await turn(async () => {
    const { detections } = await appearance.scan(frame, plain);
    await appearance.seed(0, centred, 1 / count);
    described.push(...(await head.describe([centred])));
    for (let extra = views.length + 1; extra < count; extra++) {
      await appearance.seed(extra, centred, 1 / count, random);
    }
    if (head.dense) await compare(centred, detections);
    const pixels = await appearance.pixels();
    const presence = await presenceTerms(appearance, detections, centred, random, pixels);
    return { presence, exemplar: { pixels, box: centred } };
  });
  for (const [index, view] of views.entries()) {
    await turn(async () => {
      const own = shifted(centred, view.shift);
      const { detections } = await appearance.scan(frame, view);
      await appearance.seed(index + 1, own, 1 / count);
      if (!head.dense) return;
      if (index + 1 < PLAIN_VIEWS) await compare(own, detections);
      else described.push(...(await head.describe([own])));
    });
  }
  const memory = startMemory(settings.memory.capacity, count);
  await appearance.learn(memory.weights, settings.steps.first);
  const description = startDescription(described[0].description, pairs, detected);
  const colours = coloursOf(frame, box);
  const descriptors = described.map((one) => descriptorOf({ ...one, colours }));
  return { ...first, memory, description, descriptors };
}
