import type { Likelihood } from '../../model/index.js';
import { overlap, type Box } from '../../support/box.js';
import { SETTINGS } from '../settings.js';
import { IN_PLAIN_VIEW, type Belief, type Hypothesis } from './belief.js';
import { startGallery, withDescriptor } from './gallery.js';
import { startMotion } from './kalman.js';
import type { Descriptor } from './observation.js';

/** The belief after a caller has said where the target is. Its track comes first. */
export function corrected(
  belief: Belief,
  box: Box,
  descriptor: Descriptor,
  likelihood: Likelihood,
): Belief {
  const { tracks, hidden, gallery } = belief;
  const agreement = (one: Hypothesis): number => overlap(one.motion.box, box);
  const there = tracks.filter((one) => agreement(one) > SETTINGS.sameObject / 2);
  const [known] = there.sort((a, b) => agreement(b) - agreement(a)) as (Hypothesis | undefined)[];
  const fresh = startMotion(box, likelihood.motion);
  const common = {
    motion: known ? { ...fresh, velocity: known.motion.velocity } : fresh,
    descriptor: descriptor,
    kind: known?.kind,
    unseen: 0,
    watched: 0,
  };
  const own = { ...common, id: known?.id ?? belief.nextId, probability: 1, observed: true };
  const others = tracks.filter((one) => one !== known);
  // A tracker that was sure of something elsewhere has learned that object's appearance.
  const strayed = others.some((one) => one.observed && one.probability > 0.5 && !agreement(one));
  const kept = strayed
    ? startGallery(gallery.kept.slice(0, gallery.given), box, own.id)
    : { ...gallery, neighbours: gallery.neighbours.filter(({ id }) => id !== own.id) };
  return {
    tracks: [own, ...others.map((one) => ({ ...one, probability: 0 }))],
    hidden: { ...common, id: hidden.id, probability: 0, observed: false },
    gallery: {
      ...withDescriptor(kept, descriptor),
      track: own.id,
      lastTrack: own.id,
      takeovers: 0,
      pending: undefined,
      size: { width: box.width, height: box.height },
    },
    recent: IN_PLAIN_VIEW,
    nextId: belief.nextId + 1,
  };
}

/**
 * The belief under another model or light, in which the target has these `descriptors`. Other objects'
 * descriptors are unknown until they are next observed.
 */
export function redescribed(
  { tracks, hidden, gallery, nextId }: Belief,
  descriptors: Descriptor[],
): Belief {
  const unknown = { signature: new Float32Array(), texture: new Float32Array() };
  const renewed = (one: Hypothesis): Hypothesis => {
    const own = one === hidden || one.probability > 0.5;
    return {
      ...one,
      likeness: undefined,
      peak: undefined,
      descriptor: own ? descriptors[descriptors.length - 1] : unknown,
    };
  };
  return {
    tracks: tracks.map(renewed),
    hidden: renewed(hidden),
    gallery: {
      ...startGallery(descriptors, gallery.size, gallery.track),
      objectCount: gallery.objectCount,
      lookalike: gallery.lookalike,
      objectness: gallery.objectness,
      kind: gallery.kind,
      takeovers: gallery.takeovers,
    },
    recent: IN_PLAIN_VIEW,
    nextId,
  };
}
