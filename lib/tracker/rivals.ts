import { shifted, travelBetween, type Point } from '../support/box.js';
import { cosine, renewed } from './gallery.js';
import { separation } from './motion.js';
import type { Sighting } from './sight.js';
import type { Rival } from './state.js';

const MOST_RIVALS = 8;
/** Seconds for which a rival that is not seen is remembered, if the camera's motion is known or not. */
const MEMORY = { steady: 4, shaky: 1.5 };
/** A rival is within this many sizes of its predicted place, */
const REACH = 0.8;
/** and more for each second unseen: before its velocity is known, and after. */
const WIDENING = { unknown: 2.5, known: 1 };
/** By place alone, a sighting is a rival's if it is this share as far from it as from the target. */
const CLEARLY_NEARER = 0.6;
/**
 * The lead in resemblance that settles which object a sighting is. The target needs more, because its
 * best of many signatures is compared with a rival's one.
 */
const LEAD = { target: 0.09, rival: 0.02 };
/** A sighting that resembles a rival less than this is something else. */
const LEAST_RESEMBLANCE = 0.75;
/** The seconds over which a rival's velocity is averaged: at first, and at most. */
const SETTLING = { least: 0.15, most: 0.5 };

/** Moves the rivals on at their velocities, and forgets those that have been out of sight. */
export function advanceRivals(rivals: Rival[], seconds: number, steady: boolean): Rival[] {
  return rivals
    .map((rival) => ({
      ...rival,
      box: shifted(rival.box, rival.velocity, seconds),
      unseen: rival.unseen + seconds,
    }))
    .filter(({ unseen }) => unseen <= (steady ? MEMORY.steady : MEMORY.shaky));
}

/** Gives the rivals the target's own surprise in place and in velocity, as the camera's doing. */
export function carryRivals(rivals: Rival[], shift: Point, change: Point): void {
  for (const rival of rivals) {
    rival.box = shifted(rival.box, shift);
    rival.velocity = { x: rival.velocity.x + change.x, y: rival.velocity.y + change.y };
  }
}

/** Whether a sighting looks like the target (1), like a rival (−1), or could be either (0). */
export function leaning(seen: Sighting, rival: Rival): number {
  const lead = seen.resemblance - cosine(seen.signature, rival.signature);
  return lead > LEAD.target ? 1 : -Number(-lead > LEAD.rival);
}

export function isCharted({ watched }: Rival): boolean {
  return watched >= SETTLING.least;
}

/** The known rival that a sighting belongs to, unless it is the target, which is `astray` sizes off. */
export function rivalAt(rivals: Rival[], seen: Sighting, astray = Infinity): Rival | undefined {
  const distance = ({ box }: Rival): number => separation(seen.box, box);
  const fits = (rival: Rival): boolean => {
    const reach = REACH + (isCharted(rival) ? WIDENING.known : WIDENING.unknown) * rival.unseen;
    if (cosine(seen.signature, rival.signature) < LEAST_RESEMBLANCE) return false;
    const looks = leaning(seen, rival);
    if (looks === 0) return distance(rival) < Math.min(reach, CLEARLY_NEARER * astray);
    return looks < 0 && distance(rival) < 2 * reach;
  };
  return rivals
    .filter(fits)
    .sort((a, b) => distance(a) - distance(b))
    .at(0);
}

/** Records an object that is not the target. The third argument describes one that is new. */
export function noteRival(
  rivals: Rival[],
  seen: Sighting,
  { velocity, cleared }: Pick<Rival, 'velocity' | 'cleared'>,
  known = rivalAt(rivals, seen),
): void {
  const { box, signature, likeness } = seen;
  if (signature.length === 0) return;
  if (!known) {
    rivals.push({
      box,
      signature,
      likeness,
      velocity,
      cleared,
      unseen: 0,
      watched: 0,
      sought: false,
    });
    rivals.sort((a, b) => a.unseen - b.unseen).splice(MOST_RIVALS);
  } else if (known.unseen > 0) {
    const { x, y } = travelBetween(known.box, box);
    const gain = 1 / Math.max(known.unseen + known.watched, SETTLING.least);
    known.velocity = { x: known.velocity.x + gain * x, y: known.velocity.y + gain * y };
    known.watched = Math.min(known.watched + known.unseen, SETTLING.most);
    known.signature = renewed(known.signature, signature);
    Object.assign(known, { box, likeness, unseen: 0, sought: false });
  }
}
