import type { TrackerSettings } from '../model/index.js';
import { boxAround, centreOf, overlap, type Box } from '../support/box.js';
import { familiarity, NOVEL } from './gallery.js';
import { STILL } from './motion.js';
import { Patch } from './patch.js';
import { isCharted, noteRival } from './rivals.js';
import type { Sight } from './sight.js';
import type { Rival, State } from './state.js';
import { nextNear, PITCH, startSweep } from './sweep.js';
const T: any = ((globalThis as any).T ??= {});

// After a search or a crossing, what is followed may be a lookalike. So for a while its looks stay
// out of the gallery, and it gives way to anything nearby that is more like what is in there.

const SECONDS = 2.5;
/** The lead in familiarity that a challenger needs. */
const LEAD = 0.035;

export function startTrial(state: State): void {
  if (T.notrial) return;
  state.trial = { left: T.ts ?? SECONDS, sweep: state.trial?.sweep ?? startSweep(centreOf(state.box)) };
}

function leader({ rivals, gallery }: State): { rival: Rival; known: number } | undefined {
  return rivals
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
  // What looks just as the target did has nothing to fear from a challenge.
  const own = familiarity(gallery, gallery.recent);
  if (!trial || gallery.recent.length === 0 || own > 1 - LEAD) return;
  const best = leader(state);
  const pitch = PITCH * Patch.around(expected, settings).extent;
  const place =
    best && best.known > own && frames % 2 === 0
      ? centreOf(best.rival.box)
      : nextNear(trial.sweep, centreOf(expected), pitch, frame);
  if (!place) return;
  const { found } = await sight.look(boxAround(place, expected.width, expected.height), false);
  for (const seen of found) {
    if (seen.likeness >= settings.needs.learn && overlap(seen.box, expected) === 0) {
      noteRival(rivals, seen, steady ? STILL : velocity);
    }
  }
}

/** Counts the trial down, and makes the target change places with a rival that has won it. */
export function judgeTrial(state: State, seconds: number): void {
  const { trial, box, velocity, gallery } = state;
  if (!trial) return;
  trial.left -= seconds;
  if (trial.left <= 0) state.trial = undefined;
  const best = leader(state);
  if (!best || best.rival.unseen > 0 || !isCharted(best.rival)) return;
  const { rival, known } = best;
  if (known < Math.max(T.tn ?? NOVEL, familiarity(gallery, gallery.recent) + (T.tl ?? LEAD))) return;
  const signature = gallery.recent;
  gallery.recent = rival.signature;
  Object.assign(state, { box: rival.box, velocity: rival.velocity });
  Object.assign(rival, { box, velocity, signature });
  startTrial(state);
}
