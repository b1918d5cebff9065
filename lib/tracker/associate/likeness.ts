import type { LIKENESS_TERMS } from '../../model/index.js';
import { clamp, type Extent } from '../../support/box.js';
import { SETTINGS } from '../settings.js';
import type { Gallery } from './gallery.js';
import { growthOf } from './kalman.js';
import { colourDistance, cosine, similarity, type Observation } from './observation.js';

export type LikenessTerms = Record<(typeof LIKENESS_TERMS)[number], number>;

/** A colour distance this far above the usual one may come from a shadow, so more counts for no more. */
const RELIT = 2;

/** Where a vector lies on the line from the scene's mean, at -1, to the target's, at 0. */
function contrast(seen: Float32Array, target: Float32Array, scene: Float32Array): number {
  if (seen.length === 0 || target.length === 0) return 0;
  const shared = cosine(target, scene);
  const along = cosine(seen, target) - cosine(seen, scene) - 1 + shared;
  return along / (1 - 2 * shared + cosine(scene, scene) + SETTINGS.novelty);
}

/** How much an observation, with its measured size, resembles the target and its neighbours. */
export function likenessTerms(gallery: Gallery, seen: Observation, size: Extent): LikenessTerms {
  const { kept, mean, scene, neighbours, age, usualColour } = gallery;
  const own = Math.max(0, ...kept.map((known) => similarity(known, seen)));
  const other = Math.max(-1, ...neighbours.map((known) => similarity(known, seen)));
  const colour = Math.min(colourDistance(mean, seen), usualColour + RELIT);
  const otherColour = Math.min(0, ...neighbours.map((known) => colourDistance(known, seen)));
  return {
    bias: 1,
    score: Math.min(seen.score, 1),
    quality: seen.quality,
    growth: growthOf(gallery.size, size) * Math.exp(-age / SETTINGS.trackLife),
    undetected: Math.max((gallery.objectness ?? 0) - seen.objectness, 0),
    gallery: own,
    signature: contrast(seen.signature, mean.signature, scene.signature),
    texture: contrast(seen.texture, mean.texture, scene.texture),
    neighbour: Math.max(other - own + SETTINGS.novelty, 0),
    colour,
    usualColour,
    neighbourColour: clamp(colour - otherColour, -1, 1),
  };
}

/**
 * How much a box is smaller than the target has been, as under cover, or larger, as when it joins
 * another object. The unit is this target's usual change, and a change that lasts fades.
 */
export function sizeTerms({ size, growth, age }: Gallery, box: Extent) {
  const units = growthOf(size, box) / (growth + SETTINGS.usualResize / 10);
  const change = Math.min(units, 1.5 * SETTINGS.jumpDistance) * Math.exp(-age / SETTINGS.trackLife);
  const smaller = box.width * box.height < size.width * size.height;
  return { shrunk: smaller ? change : 0, grown: smaller ? 0 : change };
}
