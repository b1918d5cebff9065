import type { Likelihood } from '../model/index.js';
import { overlap } from '../support/box.js';
import { renewal } from '../tracker/associate/link.js';
import { afterOutage, firstReport, nextReport } from '../tracker/result.js';
import { WEIGHTS } from './faults.js';
import type { Episode } from './record.js';
import { rounded } from './regression.js';
import { isOnTarget, replay } from './replay.js';

/** What a frame's claim is worth, beside the IoU of its box. */
const [RIGHT_CLAIM, WRONG_CLAIM] = [0.5, -1.5];
/** A step must gain this much a frame. Less is chance. */
const LEAST_GAIN = 8e-4;
const MOST_STEPS = 3;
/** Boxes are judged where they are, whatever the frame's size. */
const UNBOUNDED = { frame: { width: Infinity, height: Infinity }, inset: { x: 1, y: 1 } };

type Name = keyof Likelihood['motion'];
/** The factor by which one step changes each of the motion's numbers. */
const STEPS = Object.entries({
  ...{ sizeGain: 1.35, detectorShare: 1.35 },
  ...{ sizeJump: 2, jitter: 2, agility: 2, overlap: 2 },
}) as [Name, number][];

function scaled(likelihood: Likelihood, name: Name, factor: number): Likelihood {
  const value = rounded(likelihood.motion[name] * factor);
  return { ...likelihood, motion: { ...likelihood.motion, [name]: value } };
}

/** What the results of a replay are worth to a user: the mean over its frames. */
function utilityOf(episodes: Episode[], likelihood: Likelihood): number {
  let [total, weights] = [0, 0];
  for (const episode of episodes) {
    let report = firstReport(episode.box, 1, 1);
    for (const { frame, predicted, association, decision } of replay(episode, likelihood)) {
      report = nextReport(afterOutage(report, predicted), association.belief, decision, UNBOUNDED);
      const { box } = decision.best.motion;
      const fit = frame.truth && !frame.hidden ? overlap(box, frame.truth) : 0;
      const claim = isOnTarget(frame, box) ? RIGHT_CLAIM * Number(!frame.hidden) : WRONG_CLAIM;
      const weight = WEIGHTS[episode.fault] * renewal(frame.measurement.seconds);
      total += weight * (fit + (report.result.status === 'tracking' ? claim : 0));
      weights += weight;
    }
  }
  return total / weights;
}

/**
 * Moves each of the motion's numbers up or down while that raises the utility.
 * A step must not lower it in either half of the episodes, so that no one episode decides.
 */
export function tune(episodes: Episode[], start: Likelihood): Likelihood {
  const halves = [0, 1].map((half) => episodes.filter((_, i) => i % 2 === half));
  let best = { likelihood: start, utilities: halves.map((half) => utilityOf(half, start)) };
  const improves = (name: Name, factor: number): boolean => {
    const [likelihood, utilities] = [scaled(best.likelihood, name, factor), [] as number[]];
    const gains = (i: number): number => utilities[i] - best.utilities[i];
    const harmless = halves.every((half, i) => {
      utilities.push(utilityOf(half, likelihood));
      return gains(i) > -LEAST_GAIN / 2;
    });
    const better = harmless && gains(0) + gains(1) > 2 * LEAST_GAIN;
    if (better) best = { likelihood, utilities };
    return better;
  };
  for (const [name, up] of STEPS) {
    const factor = [up, 1 / up].find((tried) => improves(name, tried));
    for (let step = 1; factor && step < MOST_STEPS && improves(name, factor); step++);
  }
  return best.likelihood;
}
