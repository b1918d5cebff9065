import type { TrackerSettings } from '../model/index.js';
import { clamp, type Box } from '../support/box.js';
import { cross, neighbourOf } from './crossing.js';
import { separation } from './motion.js';
import { rivalAt } from './rivals.js';
import { CLEAR_LEAD, NOTHING, type Look, type Sighting } from './sight.js';
import type { Rival, State } from './state.js';

/** Which of a look's objects is the target that is being followed. */
export interface Choice {
  target?: Sighting;
  /** Log-odds that it is the target, by its looks and its place. */
  evidence: number;
  /**
   * `clear`: alone, or `beside` another that it is told from. `touching` and `merged` boxes are too
   * close to learn from, and a merged one is only inferred. `rivalled`: another is as likely.
   */
  view: 'clear' | 'beside' | 'touching' | 'merged' | 'rivalled';
  /** What is surely not the target, with the rival that it is, if that is known. */
  others: { seen: Sighting; rival?: Rival }[];
}

/** Jumps count against a sighting up to this many target sizes. */
const LONGEST_JUMP = 1.5;
/** The usual jump at which a model's weight for jumps holds. They cost a steadier target more. */
const TYPICAL_JUMP = 0.1;
const STEADINESS = { least: 0.4, most: 2 };
/** What it costs a sighting to be where a known rival should be. */
const KNOWN_RIVAL = 8;

/** Chooses among what a look found around the `expected` box. */
export async function choose(
  look: Look,
  expected: Box,
  state: State,
  { evidence: weights, needs }: TrackerSettings,
): Promise<Choice> {
  const neighbour = neighbourOf(state.rivals, expected);
  const crossing = neighbour && (await cross(look, expected, neighbour, state.steady, needs));
  if (crossing) return crossing;
  const steadiness = clamp(TYPICAL_JUMP / state.usual.jump, STEADINESS.least, STEADINESS.most);
  const judged = look.found.map((seen) => {
    const jump = separation(seen.box, expected);
    const rival = rivalAt(state.rivals, seen, jump);
    const place = weights.jump * steadiness * Math.min(jump, LONGEST_JUMP);
    return { seen, rival, evidence: seen.likeness + place - (rival ? KNOWN_RIVAL : 0) };
  });
  const [best, other] = judged.toSorted((a, b) => b.evidence - a.evidence);
  if (!best) return { evidence: NOTHING, view: 'clear', others: [] };

  const { seen: target, evidence } = best;
  const rivalled = look.flag === 'uncertain' || (other && evidence - other.evidence < CLEAR_LEAD);
  const sure = !rivalled && evidence >= needs.learn;
  const others = judged.filter(
    (one) => one.rival ?? (sure && one === other && one.seen.likeness >= needs.learn),
  );
  const view = rivalled ? 'rivalled' : look.flag === 'hard' ? 'beside' : 'clear';
  return { target, evidence, view, others };
}
