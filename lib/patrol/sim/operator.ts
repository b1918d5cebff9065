import { type Box, centreOf, overlap } from '../../support/box.js';
import type { Patrol } from '../patrol.js';
import type { Moment } from './world.js';

const BY = 'simulated operator';
const PICK_AT = 2;
/** Seconds for which the box must be on the target before the operator agrees to follow. */
const REACTION = 0.5;
const RENEW_WITH = 20;
/** Seconds of doubt for which the tracker is left to make up its own mind. */
const PATIENCE = 2;
/** With less than this share showing, the target counts as under cover. */
export const PLAIN_VIEW = 0.9;

/** Whether a box marks the target: it overlaps it, or is centred within it. */
export function isOnTarget(box: Box, truth: Box | undefined): boolean {
  if (!truth) return false;
  const { x, y } = centreOf(box);
  const within =
    x >= truth.x && x <= truth.x + truth.width && y >= truth.y && y <= truth.y + truth.height;
  return within || overlap(box, truth) >= 0.2;
}

/**
 * Picks the target once, and consents whenever that is needed and the box is on the target. Once the
 * drone has stopped for doubt, chooses among the tracker's alternatives.
 */
export class Operator {
  /** How often an alternative was chosen. */
  choices = 0;
  #picked = false;
  #rightSince = Infinity;
  #doubtSince = Infinity;
  #offeredSince = Infinity;

  constructor(private readonly patrol: Patrol) {}

  /** Call it when the patrol has dealt with the moment's frame. */
  watch(moment: Moment): void {
    const [{ patrol }, { time, box }] = [this, moment];
    if (!this.#picked && time >= PICK_AT && box) {
      this.#picked = true;
      patrol.pick(box, { by: BY });
    }
    this.#choose(moment);
    const { target, refusal, consent = 0 } = patrol.state;
    const right = target?.status === 'tracking' && target.box && isOnTarget(target.box, box);
    this.#rightSince = since(this.#rightSince, right, time);
    if (time - this.#rightSince >= REACTION && !refusal && consent < RENEW_WITH)
      patrol.follow({ by: BY });
  }

  /** Only what is offered can be chosen, and only a target that shows can be recognised. */
  #choose({ time, box, visible }: Moment): void {
    const { target, consent } = this.patrol.state;
    const { status, alternatives = [] } = target ?? {};
    this.#doubtSince = since(this.#doubtSince, status !== 'tracking', time);
    const asked = consent === undefined || time - this.#doubtSince >= PATIENCE;
    const offered = alternatives.map((each) => each.box);
    const held = target?.box && isOnTarget(target.box, box);
    if (target?.box && status === 'uncertain' && offered.length > 0) offered.push(target.box);
    const [best] = offered
      .filter((each) => isOnTarget(each, box))
      .sort((a, b) => overlap(b, box ?? b) - overlap(a, box ?? a));
    const needed = asked && !(held && status === 'tracking');
    this.#offeredSince = since(this.#offeredSince, needed && best && visible() >= PLAIN_VIEW, time);
    if (time - this.#offeredSince < REACTION) return;
    this.#offeredSince = Infinity;
    this.choices++;
    this.patrol.pick(best, { by: BY });
  }
}

/** When a condition began to hold without a break. */
const since = (began: number, holds: unknown, time: number) =>
  holds ? Math.min(began, time) : Infinity;
