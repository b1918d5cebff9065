import type { Likelihood } from '../../model/index.js';
import { overlap, type Box } from '../../support/box.js';
import { SETTINGS } from '../settings.js';
import type { Belief, Hypothesis } from './belief.js';
import { startGallery, withLook } from './gallery.js';
import { startMotion } from './kalman.js';
import type { Descriptor } from './observation.js';

/** The belief after a caller has said where the target is. Its track comes first. */
export function corrected(
  belief: Belief,
  box: Box,
  look: Descriptor,
  likelihood: Likelihood,
): Belief {
  const { tracks, hidden, gallery } = belief;
  const agreement = (one: Hypothesis): number => overlap(one.motion.box, box);
  const there = tracks.filter((one) => agreement(one) > SETTINGS.sameObject / 2);
  const [known] = there.sort((a, b) => agreement(b) - agreement(a)) as (Hypothesis | undefined)[];
  const fresh = startMotion(box, likelihood.motion);
  const common = {
    motion: known ? { ...fresh, velocity: known.motion.velocity } : fresh,
    descriptor: look,
    kind: known?.kind,
    unseen: 0,
    watched: 0,
  };
  const own = { ...common, id: known?.id ?? belief.nextId, probability: 1, observed: true };
  const others = tracks.filter((one) => one !== known);
  // A tracker that was sure of something elsewhere has learned the looks of that.
  const strayed = others.some((one) => one.observed && one.probability > 0.5 && !agreement(one));
  const kept = strayed
    ? startGallery(gallery.kept.slice(0, gallery.given), box, own.id)
    : { ...gallery, neighbours: gallery.neighbours.filter(({ id }) => id !== own.id) };
  return {
    tracks: [own, ...others.map((one) => ({ ...one, probability: 0 }))],
    hidden: { ...common, id: hidden.id, probability: 0, observed: false },
    gallery: {
      ...withLook(kept, look),
      track: own.id,
      taught: own.id,
      takeovers: 0,
      pending: undefined,
      size: { width: box.width, height: box.height },
    },
    nextId: belief.nextId + 1,
  };
}

/**
 * The belief under another model or light, in which the target has these `looks`. Other objects'
 * descriptors are unknown until they are next observed.
 */
export function redescribed(
  { tracks, hidden, gallery, nextId }: Belief,
  looks: Descriptor[],
): Belief {
  const unknown = { signature: new Float32Array(), texture: new Float32Array() };
  const renewed = (one: Hypothesis): Hypothesis => {
    const own = one === hidden || one.probability > 0.5;
    return { ...one, likeness: undefined, descriptor: own ? looks[looks.length - 1] : unknown };
  };
  return {
    tracks: tracks.map(renewed),
    hidden: renewed(hidden),
    gallery: {
      ...startGallery(looks, gallery.size, gallery.track),
      company: gallery.company,
      objectness: gallery.objectness,
      kind: gallery.kind,
      takeovers: gallery.takeovers,
    },
    nextId,
  };
}
