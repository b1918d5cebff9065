import type { Kind, Likelihood, LINK_TERMS, Terms } from '../../model/index.js';
import { overlap, type Box } from '../../support/box.js';
import { SETTINGS } from '../settings.js';
import { innovation, resizeOf, type Motion } from './kalman.js';
import {
  colourDistance,
  cosine,
  textureCosine,
  type Descriptor,
  type Observation,
} from './observation.js';

/** One object's motion and appearance. */
export interface Track {
  id: number;
  motion: Motion;
  descriptor: Descriptor;
  kind?: Kind;
  /** Seconds since it was observed. */
  unseen: number;
}

/** The logarithm of a prediction's variance, in sizes², beyond which it says nothing of a place. */
const MOST_SPREAD = 3.5;

export type LinkTerms = Record<(typeof LINK_TERMS)[number], number>;

/** The share of what was known of an object's appearance that is out of date after some seconds. */
export function renewal(seconds: number): number {
  return -Math.expm1(-seconds / SETTINGS.appearanceMemory);
}

/** `box` is the observation's measured box, and `crowding` the log of the density of other objects. */
export function linkTerms(
  track: Track,
  seen: Observation,
  box: Box,
  noise: Likelihood['motion'],
  crowding = 0,
): LinkTerms {
  const predicted = track.motion.box;
  const { variance, distance } = innovation(track.motion, box, noise);
  // Like the distance, this has a heavy tail: a fish that turns changes both its sides at once.
  const resize = Math.log1p(resizeOf(predicted, box) / SETTINGS.usualResize);
  const staleness = renewal(track.unseen);
  return {
    bias: 1,
    distance: Math.log1p(distance / SETTINGS.jumpDistance),
    variance: Math.min(Math.log(variance / (predicted.width * predicted.height)), MOST_SPREAD),
    overlap: overlap(predicted, box),
    resize,
    staleness,
    staleResize: staleness * resize,
    signature: cosine(track.descriptor.signature, seen.signature),
    texture: textureCosine(track.descriptor, seen),
    colour: colourDistance(track.descriptor, seen),
    objectness: seen.objectness,
    strength: Math.min(Math.max(seen.objectness, seen.score), SETTINGS.sureObject),
    otherKind: track.kind && seen.kind !== track.kind ? seen.objectness : 0,
    crowding,
  };
}

/** The weighted sum of some terms. */
export function weigh<Term extends string>(weights: Terms<Term>, terms: Terms<Term>): number {
  let total = 0;
  for (const name in terms) total += (weights[name] ?? 0) * (terms[name] ?? 0);
  return total;
}
