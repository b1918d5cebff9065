import type { TrackerSettings } from '../model/index.js';
import { boxAround, centreOf, sizeOf, travelBetween, type Box, type Point } from '../support/box.js';
import { separation, STILL } from './motion.js';
import { Patch } from './patch.js';
import { isCharted, noteRival, rivalAt } from './rivals.js';
import { CLEAR_LEAD, type Sight, type Sighting } from './sight.js';
import type { Rival, Search, State } from './state.js';
import { nextFar, nextNear, PITCH, startSweep } from './sweep.js';
const T: any = ((globalThis as any).T ??= {});

/** A frame costs at most this many looks. */
const LOOKS = 2;
/** Passes of the sweep take these sizes in turn, since the target may have come closer or gone away. */
const PASS_SCALES = [1.15, 1.15, 1.7, 1.15, 0.75];
/** A target that vanishes from one frame to the next has jumped, and is looked for at this size. */
const JUMP_SCALE = 1.6;
/** For this many seconds, the target's last motion still says where it is. */
const FRESH = 2;
/** Target sizes from the predicted place that count as close: at first, and more each second. */
const [CLOSE, WIDENING] = [0.7, 1];
/**
 * Under a steady camera, how many sizes a hidden target can be from its predicted place: some at
 * first, some more each second, and a share of its own speed.
 */
const REACH = { first: 1.2, speed: 1, own: 0.5 };
/** The sweep goes this many sizes beyond that reach, to see who comes from outside it. */
const LOOKOUT = 3;
/** Seconds after which a lookalike is looked at again: to learn its velocity, and to keep up. */
const REVISIT = { new: 0.2, charted: 0.6 };
/** A candidate is watched when it is this far short of the likeness needed, or less. */
const PROMISING = 2;
/** A candidate's likeness must hold for both of these. */
const PROBATION = { frames: 3, seconds: 0.3, steadySeconds: 0.45 };
/**
 * A lookalike comes close to the target's likeness, but not all the way. So what is taken up may
 * fall short of the usual likeness only by this many deviations, or by a little. Once the search is
 * no longer fresh, the target's own looks may have changed, and the allowance grows each second:
 * fast, unless a lookalike has shown itself.
 */
const SHORTFALL = { deviations: 2, least: 1.2, growth: 1, waryGrowth: 0.15 };
/** Sizes a second. */
const INWARDS = 0.5;
/** The most target sizes that a candidate moves between two frames. */
const LONGEST_STEP = 1.5;

export function startSearch(state: State, sudden: boolean): Search {
  const { box: place, velocity } = state;
  const speed = Math.hypot(velocity.x, velocity.y) / sizeOf(place);
  return { frames: 0, seconds: 0, sudden, wary: false, place, speed, sweep: startSweep(centreOf(place)) };
}

function reachOf({ steady }: State, { speed, seconds }: Search): number {
  return steady ? (T.r0 ?? REACH.first) + ((T.r1 ?? REACH.speed) + (T.r2 ?? REACH.own) * speed) * seconds : Infinity;
}

function leastLikenessOf({ usual }: State, { seconds, wary }: Search): number {
  const { deviations, least, growth, waryGrowth } = { ...SHORTFALL, ...T };
  const grown = Math.max(seconds - FRESH, 0) * (wary ? waryGrowth : growth);
  return usual.likeness - Math.max(deviations * usual.deviation, least) - grown;
}

/** The places to look at in this frame, the most deserving first. */
function* places(state: State, search: Search, settings: TrackerSettings): Generator<Box> {
  const { box, frame, recovery, steady } = state;
  const { sweep, candidate, frames, seconds } = search;
  const centre = centreOf(box);
  const pitch = PITCH * Patch.around(box, settings).extent;
  const at = (place: Point | undefined, scale: number): Box[] =>
    place ? [boxAround(place, box.width * scale, box.height * scale)] : [];
  if (frames === 0) return yield* at(search.sudden && !steady && !T.nojump ? centre : undefined, T.js ?? JUMP_SCALE);

  const fresh = seconds < FRESH;
  if (candidate) yield candidate.box;
  // Lookalikes that walk into the target's reach must be known when they get there.
  const reach = reachOf(state, search);
  const [overdue] = state.rivals
    .filter((rival) => rival.likeness >= settings.needs.recover && separation(rival.box, box) < reach + LOOKOUT)
    .filter((rival) => [REVISIT.new, REVISIT.charted][Number(isCharted(rival))] <= rival.unseen && !rival.sought)
  if (steady && overdue) {
    overdue.sought = true;
    yield* at(centreOf(overdue.box), 1);
  }
  const watched = candidate && separation(candidate.box, box) < 1;
  const due = frames % (fresh ? (steady || candidate ? 2 : 1) : steady ? 6 : 3) === 0;
  if (!recovery || (due && !watched)) yield box;
  if (!recovery) return;
  if (!steady && (fresh || !due)) yield* at(nextNear(sweep, centre, pitch, frame), 1);
  const radius = (reach + LOOKOUT) * sizeOf(box);
  for (let i = 0; i < LOOKS; i++) {
    const scale = PASS_SCALES[steady && seconds < 5 * FRESH ? 0 : sweep.passes % PASS_SCALES.length];
    yield* at(nextFar(sweep, centre, pitch * scale, frame, radius), scale);
  }
  yield box;
}

/** Whether an object is a known rival, or is where the target cannot be. Either is recorded. */
function ruledOut(seen: Sighting, state: State, search: Search, least: number): boolean {
  const astray = separation(seen.box, state.box);
  const unreachable = astray > reachOf(state, search);
  const known = rivalAt(state.rivals, seen, unreachable ? Infinity : astray + search.seconds);
  if (known ?? (unreachable && seen.likeness >= least)) {
    noteRival(state.rivals, seen, STILL, known);
  }
  return unreachable || known !== undefined;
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
  const { regain, recover } = settings.needs;
  const fresh = search.seconds < FRESH;
  const close = search.frames === 0 ? Infinity : fresh ? CLOSE + (T.wid ?? WIDENING) * search.seconds : 0;
  const least = leastLikenessOf(state, search);
  const sightings: Sighting[] = [];
  let looks = 0;
  for (const place of places(state, search, settings)) {
    const { found, flag } = await sight.look(place, fresh && place === state.box);
    const [best, next] = found
      .filter((seen) => !ruledOut(seen, state, search, recover - PROMISING))
      .sort((a, b) => b.likeness - a.likeness);
    if (best) {
      const beside = (rival: Rival): boolean => rival.likeness >= recover && separation(rival.box, best.box) < LOOKOUT;
      const rivalled = flag === 'uncertain' || (next && best.likeness - next.likeness < CLEAR_LEAD) || (state.steady && state.rivals.some(beside));
      const alike = best.likeness >= Math.max(regain, least);
      if (alike && !rivalled && separation(best.box, state.box) < close) {
        return { sighting: best, found: true };
      }
      sightings.push(best);
    }
    if (++looks === LOOKS) break;
  }

  const sighting = sightings.sort((a, b) => b.likeness - a.likeness).at(0);
  const { candidate } = search;
  search.candidate = undefined;
  if (!sighting || sighting.likeness < recover - PROMISING) return { sighting, found: false };
  const { box, likeness } = sighting;
  const before =
    candidate && separation(box, candidate.box) < LONGEST_STEP
      ? candidate
      : { first: box, likeness, frames: 0, since: search.seconds };
  const frames = before.frames + 1;
  const mean = before.likeness + (likeness - before.likeness) / Math.min(frames, PROBATION.frames);
  search.candidate = { ...before, box, likeness: mean, frames };
  const watched = search.seconds - before.since;
  const served = frames >= PROBATION.frames && watched >= (state.steady ? PROBATION.steadySeconds : PROBATION.seconds);
  // The target walks away from where it vanished. Whoever walks towards that place is another.
  const [was, is] = [before.first, box].map((at) => separation(at, search.place));
  if (served && state.steady && search.seconds < 3 * FRESH && was - is > (T.inw ?? INWARDS) * watched) {
    const { x, y } = travelBetween(before.first, box);
    noteRival(state.rivals, sighting, { x: x / watched, y: y / watched });
    search.candidate = undefined;
    return { found: false };
  }
  const alike = served && mean >= recover;
  search.wary ||= alike && fresh;
  return { sighting, found: alike && mean >= least };
}
