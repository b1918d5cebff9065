import type { Likelihood, RESTART_TERMS } from '../../model/index.js';
import { overlap, type Box } from '../../support/box.js';
import { logistic } from '../../support/numbers.js';
import { SETTINGS } from '../settings.js';
import type { Association } from './associate.js';
import type { Hypothesis } from './belief.js';
import { weigh } from './link.js';
import { carried, type CameraMotion } from './observation.js';

/**
 * A first box may show mostly an occluder. All that is learned from it then describes the occluder,
 * so no likeness can point to the person or vehicle that comes out from behind.
 */
export interface FirstBox {
  /** Where its part of the scene is now. */
  box: Box;
  /** Seconds since it was given. */
  age: number;
  /** The tracks that have been detected since. */
  contenders: {
    id: number;
    /** The first box's age at its first detection. */
    since: number;
    /** How well it filled that box then. It counts for less the later that was. */
    origin: number;
    /** Seconds for which it has been apart from what is followed. */
    apart: number;
  }[];
}

/** A detected object that the first box may have meant, in place of what is followed. */
export interface Contender {
  box: Box;
  terms: Record<(typeof RESTART_TERMS)[number], number>;
}

/** Seconds for which a first box is in question. */
const REVIEWED_FOR = 6 * SETTINGS.appearanceMemory;

export const firstBoxOf = (box: Box): FirstBox => ({ box, age: 0, contenders: [] });

/** The first box after one more frame. It is settled by time, or once what is followed is surely detected. */
export function reviewFirstBox(
  before: FirstBox | undefined,
  { belief, matches }: Pick<Association, 'belief' | 'matches'>,
  followed: Hypothesis,
  { camera, seconds }: { camera: CameraMotion; seconds: number },
): { firstBox?: FirstBox; contenders: Contender[] } {
  if (!before || before.age > REVIEWED_FOR || belief.gallery.kind) return { contenders: [] };
  const [box, age] = [carried(before.box, camera), before.age + seconds];
  const known = new Map(before.contenders.map((one) => [one.id, one]));
  const contenders: Contender[] = [];
  for (const { track, seen } of matches) {
    if (track === followed || !seen.kind || seen.kind === 'other') continue;
    const last = known.get(track.id) ?? { id: track.id, since: age, origin: 0, apart: 0 };
    // Someone who was first seen elsewhere only passes through the box.
    const filled = age - last.since < SETTINGS.appearanceMemory ? overlap(seen.box, box) : 0;
    const origin = Math.max(last.origin, filled * Math.exp(-age));
    const isApart =
      followed.unseen === 0 && overlap(seen.box, followed.motion.box) < SETTINGS.sameObject / 2;
    const apart = last.apart + (isApart ? seconds : 0);
    known.set(track.id, { ...last, origin, apart });
    const terms = {
      bias: 1,
      origin,
      apart: Math.log1p(apart / SETTINGS.appearanceMemory),
      // Whoever steps out from the side of an occluder grows wider, but no taller.
      height: Math.abs(Math.log(seen.box.height / box.height)),
    };
    if (isApart && origin >= SETTINGS.leastProbability)
      contenders.push({ box: track.motion.box, terms });
  }
  return { firstBox: { box, age, contenders: [...known.values()] }, contenders };
}

/** The box on which to start again, if the first box very probably meant that object. */
export function restartBox(contenders: Contender[], { restart }: Likelihood): Box | undefined {
  const chanceOf = ({ terms }: Contender): number => logistic(weigh(restart, terms));
  const best = contenders.toSorted((a, b) => chanceOf(b) - chanceOf(a)).at(0);
  return best && chanceOf(best) >= SETTINGS.claimFrom ? best.box : undefined;
}
