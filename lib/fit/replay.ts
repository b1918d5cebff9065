import type { Likelihood } from '../model/index.js';
import { overlap, type Box } from '../support/box.js';
import { redescribed } from '../tracker/associate/amend.js';
import { associate, type Association } from '../tracker/associate/associate.js';
import { predict, startBelief, type Belief } from '../tracker/associate/belief.js';
import { decide, updateGallery, type Decision } from '../tracker/associate/decision.js';
import type { Episode, RecordedFrame } from './record.js';

export interface Step {
  frame: RecordedFrame;
  /** The belief that the frame's observations met. */
  predicted: Belief;
  association: Association;
  decision: Decision;
}

/**
 * Runs association on an episode's observations. Its crops and scores stay as they were recorded. If
 * `supervised`, nothing but the target is learned, so that a mistake does not confirm itself.
 */
export function* replay(
  episode: Episode,
  likelihood: Likelihood,
  { supervised = false } = {},
): Generator<Step> {
  let belief = startBelief(episode.box, episode.descriptors, likelihood);
  for (const frame of episode.frames) {
    if (frame.descriptors) belief = redescribed(belief, frame.descriptors);
    const predicted = predict(belief, frame.measurement.seconds, frame.camera, likelihood);
    const association = associate(predicted, frame.measurement, likelihood);
    const decision = decide(association, likelihood);
    const barred = supervised && fitOf(frame, decision.best.motion.box) === 0;
    belief = barred ? association.belief : updateGallery(association, decision);
    yield { frame, predicted, association, decision };
  }
}

/** A box's IoU with the target, or 0 if it is rather someone else's. */
export function fitOf({ truth, others }: RecordedFrame, box: Box): number {
  const own = truth ? overlap(box, truth) : 0;
  return others.some((other) => overlap(box, other) > own) ? 0 : own;
}

/** As the evaluator judges it: a box on a hidden target must not be rather someone else's. */
export function isOnTarget(frame: RecordedFrame, box: Box): boolean {
  return (frame.hidden || !frame.truth ? fitOf(frame, box) : overlap(box, frame.truth)) > 0;
}
