import type { TrackerSettings } from '../model/index.js';
import { shifted, travelBetween } from '../support/box.js';
import { separation, STILL } from './motion.js';
import { FRESH } from './places.js';
import { noteRival } from './rivals.js';
import type { Sighting } from './sight.js';
import type { Candidate, Search, State } from './state.js';

type Needs = TrackerSettings['needs'];

/** A candidate must hold for this many frames, and seconds: longer where its course can be measured. */
const PROBATION = { frames: 3, shaky: 0.2, steady: 0.45 };
/**
 * A lookalike comes close to the target's likeness, but not all the way. So what is taken up may
 * fall short of the usual likeness only by this many deviations, or by a little. Once the search is
 * no longer fresh, the target's own looks may have changed, and the allowance grows each second:
 * fast, unless a lookalike has shown itself.
 */
const SHORTFALL = { deviations: 3, least: 1.2, growth: 1, waryGrowth: 0.15 };
/**
 * The resemblance that a candidate needs if it showed where the target was due; and under a steady
 * camera, where a loss means cover and not a change of looks. That falls once the search is not fresh.
 */
const RESEMBLANCE = { due: 0.65, steady: 0.88, fall: 0.015 };
/** The most target sizes by which a candidate strays from its course between two frames. */
const LONGEST_STEP = 1.5;
/** Sizes from the predicted place at which the target is due: just after a sudden loss, or else. */
const DUE = { sudden: 3, seconds: 0.5, otherwise: 1.2 };
/** A newcomer approaches at this many sizes a second, from over this many sizes, within these seconds. */
const INWARDS = { speed: 0.5, distance: 1.5, seconds: 6 };

function staleness({ seconds }: Search): number {
  return Math.max(seconds - FRESH, 0);
}

export function leastLikenessOf({ usual }: State, search: Search): number {
  const { deviations, least, growth, waryGrowth } = SHORTFALL;
  const grown = staleness(search) * (search.wary ? waryGrowth : growth);
  return usual.likeness - Math.max(deviations * usual.deviation, least) - grown;
}

/** The search's candidate with one more sighting, or a new one. Nothing for a poor sighting;
 * but a first one may be poor only because it was looked at in the wrong size. */
function advanced(
  seen: Sighting,
  state: State,
  search: Search,
  needs: Needs,
): Candidate | undefined {
  const { candidate, seconds, sudden } = search;
  const { box, likeness, resemblance } = seen;
  if (!candidate || separation(box, shifted(candidate.box, candidate.step)) >= LONGEST_STEP) {
    const near = sudden && seconds < DUE.seconds ? DUE.sudden : DUE.otherwise;
    const due = seconds < FRESH && separation(box, state.box) < near;
    if (likeness < needs.keep) return undefined;
    const origin = { first: box, since: seconds, due };
    return { ...origin, box, step: STILL, likeness, resemblance, frames: 1, missed: false };
  }
  if (likeness < (candidate.due ? needs.keep : needs.claim)) return undefined;
  const frames = candidate.frames + 1;
  const mean = (before: number, now: number): number =>
    before + (now - before) / Math.min(frames, PROBATION.frames);
  return {
    ...candidate,
    box,
    step: travelBetween(candidate.box, box),
    likeness: mean(candidate.likeness, likeness),
    resemblance: mean(candidate.resemblance, resemblance),
    frames,
    missed: false,
  };
}

/** The target walks away from where it vanished. Whoever walks towards that place is another. */
function isNewcomer({ first, box, since }: Candidate, { place, seconds }: Search): boolean {
  const [was, is] = [separation(first, place), separation(box, place)];
  return (
    seconds < INWARDS.seconds &&
    is > INWARDS.distance &&
    was - is > INWARDS.speed * (seconds - since)
  );
}

/** Keeps an eye on a search's best sighting, frame after frame. True once it has proved itself. */
export function watch(
  seen: Sighting | undefined,
  state: State,
  search: Search,
  needs: Needs,
): boolean {
  const { steady, rivals } = state;
  const last = search.candidate;
  const candidate = seen && advanced(seen, state, search, needs);
  // One bad frame is forgiven.
  search.candidate = candidate ?? (last && !last.missed ? { ...last, missed: true } : undefined);
  if (!seen || !candidate) return false;
  const { likeness, resemblance, frames, since, due } = candidate;
  const watched = search.seconds - since;
  if (frames < PROBATION.frames || watched < PROBATION[steady ? 'steady' : 'shaky']) return false;

  if (steady && isNewcomer(candidate, search)) {
    const { x, y } = travelBetween(candidate.first, candidate.box);
    noteRival(rivals, seen, { velocity: { x: x / watched, y: y / watched }, cleared: true });
    search.candidate = undefined;
    return false;
  }
  const alone = !steady && rivals.every((rival) => rival.likeness < needs.recover);
  if (due && alone && likeness >= needs.learn && resemblance >= RESEMBLANCE.due) return true;
  search.wary ||= likeness >= needs.recover && search.seconds < FRESH;
  const least = RESEMBLANCE.steady - RESEMBLANCE.fall * staleness(search);
  if (steady && seen.signature.length > 0 && resemblance < least) return false;
  return likeness >= Math.max(needs.recover, leastLikenessOf(state, search));
}
