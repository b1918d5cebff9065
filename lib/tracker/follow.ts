import type { TrackerSettings } from '../model/index.js';
import { clamp, travelBetween, type Box } from '../support/box.js';
import { choose, type Choice } from './choice.js';
import { mix } from './description.js';
import { keep, renewed } from './gallery.js';
import { moveTo, predict, separation, STILL } from './motion.js';
import type { Patch } from './patch.js';
import { carryRivals, noteRival } from './rivals.js';
import type { Sight, Sighting } from './sight.js';
import type { State } from './state.js';
import { isContested, judgeTrial, lookAround, startTrial } from './trial.js';
import { isWhole, usualAfter } from './usual.js';

/** What came of one frame of following. */
export interface Followed extends Pick<Choice, 'evidence' | 'view'> {
  /** Otherwise the state has not moved, and a search must begin. */
  held: boolean;
  /** The patch that was last looked at, if the classifier should learn from it. */
  lesson?: { patch: Patch; hard: boolean };
}

/** This much more evidence than is needed to keep following leaves no doubt. */
const SURE = 5;

function isDistinct({ view }: Choice): boolean {
  return view === 'clear' || view === 'beside';
}

/** Moves the target to where it was seen, and the rivals with it. */
function move(
  state: State,
  choice: Choice,
  { seen, expected, seconds }: { seen: Box; expected: Box; seconds: number },
  { needs, motion }: TrackerSettings,
): void {
  const { steady, rivals, trial } = state;
  const trust = isDistinct(choice) ? clamp((choice.evidence - needs.keep) / SURE, 0, 1) : 0;
  const [velocity, size] = [motion.velocity, motion.size].map(
    ([low, high]) => low + trust * (high - low),
  );
  // As a target slides under cover, the centre of what shows slows down although it does not.
  const slipping = steady && !isWhole(seen, state.usual);
  const change = moveTo(state, seen, seconds, { velocity: slipping ? 0 : velocity, size });
  if (!steady || choice.view === 'merged') {
    carryRivals(rivals, travelBetween(expected, seen), change);
  }
  const newcomer = { velocity: steady ? STILL : state.velocity, cleared: !trial };
  for (const other of choice.others) noteRival(rivals, other.seen, newcomer, other.rival);
}

/** Renews what the target is known by. Returns whether the classifier should learn too. */
function study(state: State, target: Sighting, jump: number, settings: TrackerSettings): boolean {
  const { gallery, description, steady, trial } = state;
  const whole = isWhole(target.box, state.usual);
  state.usual = usualAfter(state.usual, target, jump);
  if (!state.learning) return false;
  gallery.recent = renewed(gallery.recent, target.signature);
  if (whole && !trial) keep(gallery, target.signature);
  if (steady && !whole) return false;
  if (target.description.length > 0) {
    description.recent = mix(description.recent, target.description, settings.description.rate);
  }
  return true;
}

/** One frame of following. */
export async function followOnce(
  state: State,
  sight: Sight,
  seconds: number,
  settings: TrackerSettings,
): Promise<Followed> {
  const { needs, steps } = settings;
  const expected = predict(state, seconds);
  if (state.recovery) await lookAround(state, sight, expected, settings);
  const look = await sight.look(expected, true);
  const choice = await choose(look, expected, state, settings);
  const { target, evidence, view } = choice;
  if (!target || evidence < needs.keep) return { evidence, view, held: false };

  move(state, choice, { seen: target.box, expected, seconds }, settings);
  const sure = isDistinct(choice) && evidence >= needs.learn;
  const learn = sure && study(state, target, separation(target.box, expected), settings);
  const hard = view === 'beside' || target.score < steps.surprise;
  if (!sure) startTrial(state, view === 'merged' || view === 'rivalled');
  const swapped = isDistinct(choice) && judgeTrial(state, seconds, target.likeness, needs);
  return {
    evidence,
    view: view !== 'merged' && isContested(state) ? 'rivalled' : view,
    held: true,
    lesson: learn && !swapped ? { patch: look.patch, hard } : undefined,
  };
}
