import type { TrackerSettings } from '../model/index.js';
import { centreOf, sizeOf } from '../support/box.js';
import { leastLikenessOf, watch } from './candidate.js';
import { separation, STILL } from './motion.js';
import { FRESH, LOOKOUT, places, reachOf } from './places.js';
import { noteRival, rivalAt } from './rivals.js';
import { CLEAR_LEAD, type Sight, type Sighting } from './sight.js';
import type { Search, State } from './state.js';
import { startSweep } from './sweep.js';
import { madeWhole } from './usual.js';

/** A frame costs at most this many looks. */
const LOOKS = 2;
/**
 * Target sizes from the predicted place that count as close: at first, and more each second. Under a
 * steady camera nothing does after a moment, since probation then tells much more.
 */
const CLOSE = { first: 0.7, widening: 1, steadySeconds: 0.5 };
/**
 * Places and courses go stale. After some seconds this resemblance outweighs them, and a little less
 * each second, down to the least.
 */
const UNMISTAKABLE = { after: 4, first: 0.96, fall: 0.015, least: 0.92 };

/** `sudden` says that the target was in plain view in the last frame. */
export function startSearch(state: State, sudden: boolean): Search {
  const place = (state.box = madeWhole(state.box, state.usual));
  const speed = Math.hypot(state.velocity.x, state.velocity.y) / sizeOf(place);
  const sweep = startSweep(centreOf(place));
  return { frames: 0, seconds: 0, sudden, wary: false, place, speed, sweep };
}

/** Whether an object is a known rival, or is where the target cannot be. Either is recorded. */
function ruledOut(seen: Sighting, state: State, search: Search, notable: number): boolean {
  const { steady, velocity } = state;
  const { after, first, fall, least } = UNMISTAKABLE;
  const late = search.seconds - after;
  if (late > 0 && seen.resemblance >= Math.max(first - fall * late, least)) return false;
  const astray = separation(seen.box, state.box);
  const unreachable = astray > reachOf(state, search);
  const known = rivalAt(state.rivals, seen, unreachable ? Infinity : astray + search.seconds);
  if (known ?? (unreachable && seen.likeness >= notable)) {
    noteRival(state.rivals, seen, { velocity: steady ? STILL : velocity, cleared: steady }, known);
  }
  return unreachable || known !== undefined;
}

/** Whether a sighting is so near the predicted place, and so alone there, as to need no probation. */
function isClose({ box }: Sighting, state: State, search: Search, alike: number): boolean {
  const { frames, seconds } = search;
  const crowded = state.rivals.some(
    (rival) => rival.likeness >= alike && separation(rival.box, box) < LOOKOUT,
  );
  if (state.steady ? crowded || seconds >= CLOSE.steadySeconds : seconds >= FRESH) return false;
  return frames === 0 || separation(box, state.box) < CLOSE.first + CLOSE.widening * seconds;
}

/**
 * One frame of the search. Something where the target should be is taken at once; anything else
 * needs stronger evidence, over several frames. Returns the best sighting, and whether it is taken.
 */
export async function searchOnce(
  state: State,
  search: Search,
  sight: Sight,
  settings: TrackerSettings,
): Promise<{ sighting?: Sighting; found: boolean }> {
  const { needs } = settings;
  const enough = Math.max(needs.regain, leastLikenessOf(state, search));
  let sighting: Sighting | undefined;
  let looks = 0;
  for (const place of places(state, search, settings)) {
    const { found, flag } = await sight.look(place, search.seconds < FRESH && place === state.box);
    const [best, next] = found
      .filter((seen) => !ruledOut(seen, state, search, needs.learn))
      .sort((a, b) => b.likeness - a.likeness);
    if (best) {
      const rivalled = flag === 'uncertain' || (next && best.likeness - next.likeness < CLEAR_LEAD);
      if (best.likeness >= enough && !rivalled && isClose(best, state, search, needs.recover)) {
        return { sighting: best, found: true };
      }
      if (!sighting || best.likeness > sighting.likeness) sighting = best;
    }
    if (++looks === LOOKS) break;
  }
  return { sighting, found: watch(sighting, state, search, needs) };
}
