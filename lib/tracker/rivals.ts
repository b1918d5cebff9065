import { centreOf, shifted, type Box } from '../support/box.js';
import { separation } from './motion.js';
import type { Rival } from './state.js';

/** Something that a look found. */
interface Seen {
  box: Box;
  score: number;
}

const MOST_RIVALS = 4;
/** Seconds for which a rival that is not seen again is remembered. */
const MEMORY = 1;
/** A sighting is a rival's if it is within this many sizes of it, */
const REACH = 0.8;
/** at most this share as far from it as from where the target should be, */
const CLEARLY_NEARER = 0.6;
/** and does not score this much more than it did. */
const CLEARLY_BETTER = 0.25;
const GAIN = 0.3;

/** Moves the rivals on at their velocities, and forgets those that have been out of sight. */
export function advanceRivals(rivals: Rival[], seconds: number): Rival[] {
  return rivals
    .map((rival) => ({
      ...rival,
      box: shifted(rival.box, rival.velocity, seconds),
      unseen: rival.unseen + seconds,
    }))
    .filter(({ unseen }) => unseen <= MEMORY);
}

/** The known rival that a sighting belongs to, if it does not belong to the target at `expected`. */
export function rivalAt(rivals: Rival[], seen: Seen, expected: Box): Rival | undefined {
  const reach = Math.min(REACH, CLEARLY_NEARER * separation(seen.box, expected));
  return rivals.find(
    ({ box, score }) => separation(seen.box, box) < reach && seen.score < score + CLEARLY_BETTER,
  );
}

/** Records an object that is known not to be the target. */
export function noteRival(rivals: Rival[], seen: Seen): void {
  const known = rivals.find(({ box }) => separation(seen.box, box) < REACH);
  if (!known) {
    rivals.unshift({ box: seen.box, score: seen.score, velocity: { x: 0, y: 0 }, unseen: 0 });
    rivals.splice(MOST_RIVALS);
  } else if (known.unseen > 0) {
    const [from, to, { velocity }] = [centreOf(known.box), centreOf(seen.box), known];
    const gain = GAIN / Math.max(known.unseen, 1 / 240);
    known.velocity = {
      x: velocity.x + gain * (to.x - from.x),
      y: velocity.y + gain * (to.y - from.y),
    };
    known.score += GAIN * (seen.score - known.score);
    known.box = seen.box;
    known.unseen = 0;
  }
}
