import type { TrackerSettings } from '../model/index.js';
import { boxAround, centreOf, overlap, type Box } from '../support/box.js';
import { familiarity, NOVEL } from './gallery.js';
import { separation, STILL } from './motion.js';
import { Patch } from './patch.js';
import { noteRival } from './rivals.js';
import type { Sight } from './sight.js';
import type { Rival, State } from './state.js';
import { nextNear, PITCH, startSweep } from './sweep.js';

// After a search or a crossing, what is followed may be a lookalike. So for a while its looks stay
// out of the gallery, and it gives way to anything nearby that is more like what is in there.

const SECONDS = 2.5;
/** A rival within this many sizes contests the target if it is about as familiar, and at least this. */
const CONTEST = { sizes: 4, margin: 0.01, least: 0.88 };
/** The lead in familiarity that a challenger needs. */
const LEAD = 0.035;
/** Unless it has a look that is in the gallery, it also needs this lead in likeness. */
const LIKELIER = 2;
/** Seconds for which the lead must hold. */
const HELD = 0.35;

export function startTrial(state: State, mingled = false): void {
  state.trial = {
    behind: state.trial?.behind ?? 0,
    mingled: mingled || (state.trial?.mingled ?? false),
    left: SECONDS,
    sweep: state.trial?.sweep ?? startSweep(centreOf(state.box)),
  };
}

function leader({ rivals, gallery }: State): { rival: Rival; known: number } | undefined {
  return rivals
    .filter(({ cleared }) => !cleared)
    .map((rival) => ({ rival, known: familiarity(gallery, rival.signature) }))
    .sort((a, b) => b.known - a.known)
    .at(0);
}

/** Spends one look on the likeliest challenger, or on finding one around the `expected` box. */
export async function lookAround(
  state: State,
  sight: Sight,
  expected: Box,
  settings: TrackerSettings,
): Promise<void> {
  const { trial, gallery, frame, frames, rivals, steady, velocity } = state;
  if (!trial || gallery.recent.length === 0) return;
  // What looks just as the target did has nothing to fear from a challenge.
  const own = familiarity(gallery, gallery.recent);
  if (own > 1 - LEAD) return;
  const best = leader(state);
  const pitch = PITCH * Patch.around(expected, settings).extent;
  const place =
    best && best.known > own && frames % 2 === 0
      ? centreOf(best.rival.box)
      : nextNear(trial.sweep, centreOf(expected), pitch, frame);
  if (!place) return;
  const { found } = await sight.look(boxAround(place, expected.width, expected.height), false);
  for (const seen of found) {
    if (seen.likeness >= settings.needs.regain && overlap(seen.box, expected) === 0) {
      noteRival(rivals, seen, { velocity: steady ? STILL : velocity, cleared: false });
    }
  }
}

/** Counts the trial down. Returns true if a rival has won it, and changed places with the target. */
export function judgeTrial(
  state: State,
  seconds: number,
  likeness: number,
  needs: TrackerSettings['needs'],
): boolean {
  const { trial, box, velocity, gallery } = state;
  if (!trial) return false;
  const own = familiarity(gallery, gallery.recent);
  trial.left -= seconds;
  if (trial.left <= 0) state.trial = undefined;
  const best = leader(state);
  if (!best) return false;
  const { rival, known } = best;
  const likelier = rival.likeness >= Math.max(needs.recover, likeness + LIKELIER);
  const ahead = known >= own + LEAD && (known >= NOVEL || likelier);
  trial.behind = ahead ? trial.behind + seconds : 0;
  if (trial.behind < HELD || rival.unseen > 0) return false;
  trial.behind = 0;
  const signature = gallery.recent;
  gallery.recent = rival.signature;
  Object.assign(state, { box: rival.box, velocity: rival.velocity });
  Object.assign(rival, { box, velocity, signature });
  startTrial(state);
  return true;
}

/** Whether what came out of a search or a crossing is no more familiar than a rival. */
export function isContested({ trial, rivals, gallery, box }: State): boolean {
  if (!trial?.mingled || gallery.recent.length === 0) return false;
  const own = familiarity(gallery, gallery.recent);
  return rivals.some(
    (rival) =>
      !rival.cleared &&
      separation(rival.box, box) < CONTEST.sizes &&
      familiarity(gallery, rival.signature) >= Math.max(own - CONTEST.margin, CONTEST.least),
  );
}
