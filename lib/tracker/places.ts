import type { TrackerSettings } from '../model/index.js';
import { boxAround, centreOf, shifted, sizeOf, type Box, type Point } from '../support/box.js';
import { separation } from './motion.js';
import { Patch } from './patch.js';
import { isCharted } from './rivals.js';
import type { Rival, Search, State } from './state.js';
import { nextFar, nextNear, PITCH } from './sweep.js';

/** For this many seconds, the target's last motion still says where it is. */
export const FRESH = 2;
/** The search goes this many sizes beyond the target's reach, to see who comes from outside it. */
export const LOOKOUT = 3;
/**
 * How many sizes a hidden target can be from its predicted place: some at first, some more each
 * second, and a share of its own speed.
 */
const REACH = {
  steady: { first: 1.2, growth: 1, own: 0.5 },
  shaky: { first: 1.5, growth: 2, own: 1 },
};
/** Passes of the sweep take these sizes in turn, since the target may have come closer or gone away. */
const PASS_SCALES = [1.15, 0.6, 1.15, 1.7];
/** A pass for a target under this many pixels would take too long, so the first size stands in. */
const SMALLEST_SOUGHT = 24;
/** Under a steady camera, its size is taken to hold for this many seconds. */
const SAME_SIZE = 10;
/** A target that vanishes from one frame to the next has jumped, and is looked for at this size. */
const JUMP_SCALE = 1.6;
/** Seconds after which a lookalike is looked at again: to learn its velocity, and to keep up. */
const REVISIT = { new: 0.2, charted: 0.6 };

/** An unknown camera may have put the target anywhere, unless that slid under cover just now. */
export function reachOf({ steady }: State, { speed, seconds, sudden }: Search): number {
  if (!steady && (sudden || seconds >= FRESH)) return Infinity;
  const { first, growth, own } = REACH[steady ? 'steady' : 'shaky'];
  return first + (growth + own * speed) * seconds;
}

function isOverdue(rival: Rival): boolean {
  return !rival.sought && rival.unseen >= (isCharted(rival) ? REVISIT.charted : REVISIT.new);
}

/** The places for a search to look at in this frame, the most deserving first. */
export function* places(state: State, search: Search, settings: TrackerSettings): Generator<Box> {
  const { box, frame, recovery, steady, rivals } = state;
  const { sweep, candidate, frames, seconds } = search;
  const centre = centreOf(box);
  const at = (place: Point | undefined, scale = 1): Box[] =>
    place ? [boxAround(place, box.width * scale, box.height * scale)] : [];
  if (frames === 0) return yield* search.sudden && !steady ? at(centre, JUMP_SCALE) : [];

  if (candidate) yield shifted(candidate.box, candidate.step);
  // Lookalikes that walk into the target's reach must be known when they get there.
  const radius = reachOf(state, search) + LOOKOUT;
  const overdue = rivals
    .filter(({ likeness }) => steady && likeness >= settings.needs.recover)
    .find((rival) => isOverdue(rival) && separation(rival.box, box) < radius);
  if (overdue) {
    overdue.sought = true;
    yield* at(centreOf(overdue.box));
  }

  const fresh = seconds < FRESH;
  const period = (fresh ? 1 : 3) * (steady || (fresh && candidate) ? 2 : 1);
  const due = frames % period === 0;
  const watched = candidate && separation(candidate.box, box) < 1;
  if (!recovery || (due && !watched)) yield box;
  if (!recovery) return;

  const pitch = PITCH * Patch.around(box, settings).extent;
  if (!steady && (fresh || frames % 3 === 1)) yield* at(nextNear(sweep, centre, pitch, frame));
  // A pass that has ended gives no place, so there is one try more.
  for (let tries = 0; tries < 2; tries++) {
    const own = PASS_SCALES[steady && seconds < SAME_SIZE ? 0 : sweep.passes % PASS_SCALES.length];
    const scale = own < 1 && own * sizeOf(box) < SMALLEST_SOUGHT ? PASS_SCALES[0] : own;
    yield* at(nextFar(sweep, centre, pitch * scale, frame, radius * sizeOf(box)), scale);
  }
  yield box;
}
