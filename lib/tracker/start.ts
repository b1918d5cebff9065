import type { LimitFunction } from 'p-limit';
import type { HeldFrame } from '../runtime/index.js';
import type { ModelConfig } from '../model/index.js';
import { shifted, type Box } from '../support/box.js';
import type { Random } from '../support/random.js';
import type { Appearance, Looks } from './appearance.js';
import { AUGMENTATIONS, firstViews } from './augment.js';
import { offsetOf } from './description.js';
import { startGallery } from './gallery.js';
import { startMemory } from './memory.js';
import { Patch } from './patch.js';
import type { State } from './state.js';

/** The first views are only shifted, so the given box is exact in them. */
const PLAIN_VIEWS = 5;

/** What a start needs. It takes a `turn` on the engine for each look, so that other targets go on. */
export interface Start {
  frame: HeldFrame;
  appearance: Appearance;
  config: ModelConfig;
  random: Random;
  turn: LimitFunction;
}

/** Learns the first filter and the target's description from the first frame. */
export async function learnFirstFrame(
  box: Box,
  { frame, appearance, config, random, turn }: Start,
): Promise<Pick<State, 'description' | 'gallery' | 'memory'>> {
  const settings = config.tracker;
  const patch = Patch.around(box, settings);
  const centred = patch.boxInPatch(box);
  const augmentation = AUGMENTATIONS[settings.augmentation];
  const views = firstViews(patch, augmentation, random);
  const count = views.length + augmentation.dropouts;
  const pairs: { given: Box; drawn: Box }[] = [];
  const looks: Looks[] = [];
  for (const [slot, view] of views.entries()) {
    await turn(async () => {
      const own = shifted(centred, view.shift);
      await appearance.look(frame, view);
      await appearance.seed(slot, own, 1 / count);
      if (slot === 0 || (config.box === 'dense' && slot >= PLAIN_VIEWS)) {
        looks.push(await appearance.describe(own));
      }
      if (slot === 0) {
        for (let extra = views.length; extra < count; extra++) {
          await appearance.seed(extra, own, 1 / count, random);
        }
      }
      if (config.box === 'dense' && slot < PLAIN_VIEWS) {
        const estimate = await appearance.estimate(own, looks[0].description, random);
        if (estimate) pairs.push({ given: own, drawn: estimate.box });
      }
    });
  }
  const memory = startMemory(settings.memory.capacity, count);
  await appearance.learn(memory.weights, settings.steps.first);
  const given = Array.from(looks[0].description);
  const description = { given, recent: given, offset: offsetOf(pairs) };
  return { memory, description, gallery: startGallery(looks.map(({ signature }) => signature)) };
}
