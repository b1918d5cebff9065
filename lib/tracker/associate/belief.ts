import type { Likelihood } from '../../model/index.js';
import { boxAround, centreOf, type Box } from '../../support/box.js';
import { logistic } from '../../support/numbers.js';
import { SETTINGS } from '../settings.js';
import { aged, startGallery, type Gallery } from './gallery.js';
import { predictMotion, startMotion } from './kalman.js';
import { renewal, type Track } from './link.js';
import type { CameraMotion, Descriptor } from './observation.js';

/** A track, as one answer to "which object is the target?". */
export interface Hypothesis extends Track {
  probability: number;
  /** Its last observation's. Absent until the first. */
  likeness?: number;
  /** The highest mean likeness of two successive observations. */
  peak?: number;
  /** Seconds for which it has been observed. A view that is unlike the target, as of a mere part, counts less. */
  watched: number;
  /** Whether there has been a cut since it was observed, so that nothing need be hiding it. */
  displaced?: boolean;
  /** Whether it was there when its place was last examined, in this frame or a moment ago. */
  observed: boolean;
}

/** Running means for what probably is the target: of its likeness, and of its IoU with other objects. */
export interface Recent {
  likeness: number;
  covered: number;
}

/** Where the target may be. The probabilities of the tracks and of `hidden` add up to 1. */
export interface Belief {
  tracks: Hypothesis[];
  /** That the target is none of the tracks, with where it would then be. */
  hidden: Hypothesis;
  gallery: Gallery;
  recent: Recent;
  nextId: number;
}

/** The probability under which a hypothesis is neither cropped again nor taken for a guess. */
export const NEGLIGIBLE = SETTINGS.leastProbability / 10;
/** The likeness at which a view is as likely to be of the whole target as of a part. */
export const CLEAR_LIKENESS = 1.5;
/** Beyond this, either way, a likeness tells objects apart no better. */
export const SURE_LIKENESS = 4.5;

export const IN_PLAIN_VIEW: Recent = { likeness: SURE_LIKENESS, covered: 0 };

/** After one more view. Cover is remembered for longer, since its harm shows once it has ended. */
export function withView({ likeness, covered }: Recent, view: Recent, seconds: number): Recent {
  return {
    likeness: likeness + renewal(seconds / 2) * (view.likeness - likeness),
    covered: covered + renewal(seconds / 4) * (view.covered - covered),
  };
}

/** Sure that the target is in a box. The first of its `descriptors` is the present one. */
export function startBelief(box: Box, descriptors: Descriptor[], likelihood: Likelihood): Belief {
  const common = {
    motion: startMotion(box, likelihood.motion),
    descriptor: descriptors[0],
    unseen: 0,
    watched: 0,
  };
  return {
    tracks: [{ ...common, id: 1, probability: 1, observed: true }],
    hidden: { ...common, id: 0, probability: 0, observed: false },
    gallery: startGallery(descriptors, box, 1),
    recent: IN_PLAIN_VIEW,
    nextId: 2,
  };
}

/** Moves every hypothesis on to the next frame. */
export function predict(
  belief: Belief,
  seconds: number,
  camera: CameraMotion,
  likelihood: Likelihood,
): Belief {
  const moved = (one: Hypothesis): Hypothesis => ({
    ...one,
    motion: predictMotion(one.motion, seconds, camera, likelihood.motion),
    unseen: one.unseen + seconds,
    displaced: one.displaced || camera.cut || (camera.resumed && one.observed),
  });
  const [hidden, { box }] = [moved(belief.hidden), belief.hidden.motion];
  const { width, height } = hidden.motion.box;
  const gallery = aged(belief.gallery, seconds, width / box.width, height / box.height);
  // After a cut or a stall the target may be at any distance, so another size is no sign of cover.
  if (camera.cut || camera.resumed) gallery.growth = 2 * SETTINGS.usualResize;
  // What vanishes is often last seen in part, so the hidden target has the size that was learned.
  hidden.motion.box = boxAround(
    centreOf(hidden.motion.box),
    gallery.size.width,
    gallery.size.height,
  );
  return { ...belief, tracks: belief.tracks.map(moved), hidden, gallery };
}

/** From 1 for a hypothesis that is in view, towards 0 for one that has long been away. */
export function recency({ unseen }: Hypothesis): number {
  return Math.exp(-unseen / (SETTINGS.trackLife / 2));
}

/**
 * The chance that a hypothesis is no longer near where its motion puts it, which grows while it is
 * unseen. One that was last seen poorly has probably gone behind something, and is slower to leave.
 */
export function chanceAnywhere(one: Hypothesis): number {
  if (one.observed) return 0;
  const clear = logistic((one.likeness ?? Infinity) - CLEAR_LIKENESS);
  return 1 - recency(one) ** (one.displaced ? 1 : 2 * Math.max(clear, 1 / 8));
}

/** A track's `peak` after one more observation. */
export function peakOf(from: Hypothesis | undefined, likeness: number): number {
  return Math.max(from?.peak ?? -Infinity, (likeness + (from?.likeness ?? likeness)) / 2);
}

/** Every hypothesis, the most probable first. */
export function ranked({ tracks, hidden }: Belief): Hypothesis[] {
  return [...tracks, hidden].sort((a, b) => b.probability - a.probability);
}
