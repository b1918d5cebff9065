import type { TrackerSettings } from '../model/index.js';
import { boxAround, centreOf, type Box } from '../support/box.js';
import { separation } from './motion.js';
import { Patch } from './patch.js';
import type { Sight, Sighting } from './sight.js';
import type { Search, State } from './state.js';
import { nextFar, nextNear, startSweep } from './sweep.js';
import { T } from './tune.js';

/** The sweep's patches overlap, so that a target is whole in at least one. */
const PITCH = 0.7;
/** Passes of the sweep take these sizes in turn, since the target may have come closer or gone away. */
const PASS_SCALES = [1.15, 1.15, 1.7, 1.15, 0.75];

export function startSearch(state: State): Search {
  return { frames: 0, seconds: 0, sweep: startSweep(centreOf(state.box)) };
}

/** The places to look at in this frame: at most two, so that a frame's cost is bounded. */
function* places(state: State, search: Search, settings: TrackerSettings): Generator<Box> {
  const { box, frame } = state;
  const { sweep } = search;
  const centre = centreOf(box);
  const pitch = PITCH * Patch.around(box, settings).extent;
  const at = (place: typeof centre | undefined, scale: number): Box[] =>
    place ? [boxAround(place, box.width * scale, box.height * scale)] : [];
  const far = (): Box[] => {
    const scale = PASS_SCALES[sweep.passes % PASS_SCALES.length];
    return at(nextFar(sweep, centre, pitch * scale, frame), scale);
  };
  const fresh = search.seconds < T.fresh;
  if (search.candidate) yield search.candidate.box;
  if (!state.recovery || fresh || search.frames % 3 === 0) yield box;
  if (!state.recovery || search.seconds < T.wait) return;
  if (fresh || search.frames % 3 > 0) yield* at(nextNear(sweep, centre, pitch, frame), 1);
  yield* far();
  yield* far();
}

/**
 * One frame of the search. Something where the target should be is taken at once; anything else
 * must score higher, and for several frames. Returns the best sighting, and whether it is taken.
 */
export async function searchOnce(
  state: State,
  search: Search,
  sight: Sight,
  settings: TrackerSettings,
): Promise<{ sighting: Sighting; found: boolean }> {
  const usual = state.usualScore ?? 0;
  const sightings: Sighting[] = [];
  for (const place of places(state, search, settings)) {
    const sighting = await sight.at(place, place === state.box ? T.pull : 0);
    const close = search.seconds < T.fresh && separation(sighting.box, state.box) < T.close + T.widen * search.seconds;
    const sure = sighting.flag === 'normal' || sighting.flag === 'hard';
    if (close && sure && sighting.score >= T.regain * usual && sighting.quality > T.regainQ) return { sighting, found: true };
    if (sightings.push(sighting) === 2) break;
  }
  if (sightings.length === 0) sightings.push(await sight.at(state.box, 0));

  const sighting = sightings.reduce((best, next) => (next.score > best.score ? next : best));
  const { candidate } = search;
  if (sighting.flag === 'absent' || sighting.score < T.notice * usual) {
    search.candidate = undefined;
    return { sighting, found: false };
  }
  const same = candidate && separation(sighting.box, candidate.box) < 1.5;
  const scores = [...(same ? candidate.scores : []), sighting.score];
  const recent = scores.slice(-T.probation);
  const found = recent.length === T.probation && recent.reduce((a, b) => a + b) / T.probation >= T.recover * usual;
  search.candidate = scores.length < 2 * T.probation ? { box: sighting.box, scores } : undefined;
  return { sighting, found };
}
