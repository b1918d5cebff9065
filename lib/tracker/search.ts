import type { TrackerSettings } from '../model/index.js';
import { boxAround, centreOf, type Box, type Point } from '../support/box.js';
import { separation } from './motion.js';
import { Patch } from './patch.js';
import type { Sight, Sighting } from './sight.js';
import type { Search, State } from './state.js';
import { nextFar, nextNear, startSweep } from './sweep.js';

/** A frame of the search costs at most this many looks. */
const LOOKS = 2;
/** The sweep's patches overlap, so that a target is whole in at least one. */
const PITCH = 0.7;
/** Passes of the sweep take these sizes in turn, since the target may have come closer or gone away. */
const PASS_SCALES = [1.15, 1.15, 1.7, 1.15, 0.75];
/** For this many seconds, the target's last motion still says where it is. */
const FRESH = 2;
/** Target sizes from the predicted place that count as close: at first, and more each second. */
const [CLOSE, WIDENING] = [0.7, 1];
/** A candidate is followed when it is this far short of the evidence needed, or less. */
const PROMISING = 2;
/** A candidate's evidence must hold for both of these. It is dropped after twice as long. */
const PROBATION = { frames: 3, seconds: 0.3 };
/**
 * A lookalike has the target's looks but not quite its score. So what is taken up may fall short of
 * the usual score only by this many deviations, or by a little. Once the search is no longer fresh,
 * the target's own looks may have changed, and the allowance grows each second: fast, unless a
 * lookalike has shown itself.
 */
const SHORTFALL = { deviations: 2, least: 0.1, growth: 0.15, waryGrowth: 0.02 };
/** The most target sizes that a candidate moves between two frames. */
const LONGEST_STEP = 1.5;

/** The usual score is a mean over about this many frames. */
const USUAL_FRAMES = 30;

/** The target's usual score, after one more frame in plain view. */
export function usualAfter(
  { score, deviation, frames }: State['usual'],
  now: number,
): State['usual'] {
  const gain = 1 / Math.min(frames + 1, USUAL_FRAMES);
  const error = Math.min(now, 1) - score;
  const spread = frames > 0 ? Math.abs(error) : 0;
  return {
    score: score + gain * error,
    deviation: deviation + gain * (spread - deviation),
    frames: frames + 1,
  };
}

export function startSearch(state: State): Search {
  return { frames: 0, seconds: 0, wary: false, sweep: startSweep(centreOf(state.box)) };
}

function leastScoreOf({ usual }: State, { seconds, wary }: Search): number {
  const { deviations, least, growth, waryGrowth } = SHORTFALL;
  const grown = Math.max(seconds - FRESH, 0) * (wary ? waryGrowth : growth);
  return usual.score - Math.max(deviations * usual.deviation, least) - grown;
}

/** The places to look at in this frame, the most deserving first. */
function* places(state: State, search: Search, settings: TrackerSettings): Generator<Box> {
  const { box, frame, recovery } = state;
  const { sweep, candidate, frames, seconds } = search;
  const centre = centreOf(box);
  const pitch = PITCH * Patch.around(box, settings).extent;
  const at = (place: Point | undefined, scale: number): Box[] =>
    place ? [boxAround(place, box.width * scale, box.height * scale)] : [];
  const fresh = seconds < FRESH;
  if (candidate) yield candidate.box;
  if (!recovery || fresh || frames % 3 === 0) yield box;
  if (!recovery) return;
  if (fresh || frames % 3 > 0) yield* at(nextNear(sweep, centre, pitch, frame), 1);
  for (let i = 0; i < LOOKS; i++) {
    const scale = PASS_SCALES[sweep.passes % PASS_SCALES.length];
    yield* at(nextFar(sweep, centre, pitch * scale, frame), scale);
  }
  yield box;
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
): Promise<{ sighting: Sighting; found: boolean }> {
  const { regain, recover } = settings.needs;
  const reach = search.seconds < FRESH ? CLOSE + WIDENING * search.seconds : 0;
  const leastScore = leastScoreOf(state, search);
  const sightings: Sighting[] = [];
  for (const place of places(state, search, settings)) {
    const sighting = await sight.at(place, place === state.box && reach > 0);
    const close = separation(sighting.box, state.box) < reach;
    if (
      close &&
      sighting.flag !== 'uncertain' &&
      sighting.likeness >= regain &&
      sighting.score >= leastScore
    ) {
      return { sighting, found: true };
    }
    if (sightings.push(sighting) === LOOKS) break;
  }

  const sighting = sightings.reduce((best, next) => (next.likeness > best.likeness ? next : best));
  const { candidate } = search;
  search.candidate = undefined;
  if (sighting.likeness < recover - PROMISING) return { sighting, found: false };
  const { box, likeness, score } = sighting;
  const before =
    candidate && separation(box, candidate.box) < LONGEST_STEP
      ? candidate
      : { likeness, score, frames: 0, since: search.seconds };
  const frames = before.frames + 1;
  const now = {
    box,
    likeness: before.likeness + (likeness - before.likeness) / frames,
    score: before.score + (score - before.score) / frames,
    frames,
    since: before.since,
  };
  const served = Math.min(
    now.frames / PROBATION.frames,
    (search.seconds - now.since) / PROBATION.seconds,
  );
  if (served < 2) search.candidate = now;
  const alike = served >= 1 && now.likeness >= recover;
  search.wary ||= alike && search.seconds < FRESH;
  return { sighting, found: alike && now.score >= leastScore };
}
