import { type Box, centreOf, overlap } from '../../support/box.js';
import type { Patrol } from '../patrol.js';
import type { Moment } from './world.js';

const BY = 'simulated operator';
const PICK_AT = 2;
/** Seconds for which the box must be on the target before the operator agrees to follow. */
const REACTION = 0.5;
const RENEW_WITH = 20;

/** Whether a box marks the target: it overlaps it, or is centred within it. */
export function isOnTarget(box: Box, truth: Box | undefined): boolean {
  if (!truth) return false;
  const { x, y } = centreOf(box);
  const within =
    x >= truth.x && x <= truth.x + truth.width && y >= truth.y && y <= truth.y + truth.height;
  return within || overlap(box, truth) >= 0.2;
}

/** Picks the target once, and consents whenever that is needed and the box is on the target. */
export class Operator {
  #picked = false;
  #rightSince = Infinity;

  constructor(private readonly patrol: Patrol) {}

  /** Call it when the patrol has dealt with the moment's frame. */
  watch({ time, box }: Moment): void {
    const { patrol } = this;
    if (!this.#picked && time >= PICK_AT && box) {
      this.#picked = true;
      patrol.pick(box, { by: BY });
    }
    const { target, refusal, consent = 0 } = patrol.state;
    const right = target?.status === 'tracking' && target.box && isOnTarget(target.box, box);
    this.#rightSince = right ? Math.min(this.#rightSince, time) : Infinity;
    if (time - this.#rightSince >= REACTION && !refusal && consent < RENEW_WITH)
      patrol.follow({ by: BY });
  }
}
