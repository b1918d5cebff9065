import type { Mode } from './mavlink/autopilots.js';

/** Seconds that the autopilot has to change mode. Until then that mode is taken for our doing. */
const TIMEOUT = 5;
const RETRY_SECONDS = 0.5;
const TRIES = 3;

/** The changes of mode that the service has under way. Times are on its clock. */
export interface ModeChanges {
  /** The latest intention. */
  readonly wanted?: { mode: Mode; until: number; tries: number; due: number };
  /** Requests that were sent and may yet take effect, the oldest first. */
  readonly sent: readonly { mode: Mode; until: number }[];
}

export const NO_CHANGES: ModeChanges = { sent: [] };

export const isUnderWay = ({ wanted, sent }: ModeChanges): boolean =>
  wanted !== undefined || sent.length > 0;

export const wasSent = ({ sent }: ModeChanges, mode: Mode | undefined, now: number): boolean =>
  sent.some((request) => request.mode === mode && now <= request.until);

/** Replaces the intention, or with no mode, withdraws it. */
export function want({ sent }: ModeChanges, mode: Mode | undefined, now: number): ModeChanges {
  return { sent, wanted: mode && { mode, until: now + TIMEOUT, tries: 0, due: now } };
}

/** The mode to ask for now, if any, and the changes once that is done. */
export function request(
  changes: ModeChanges,
  present: Mode | undefined,
  now: number,
): { changes: ModeChanges; mode?: Mode } {
  const { wanted } = changes;
  if (!wanted || wanted.mode === present || wanted.tries >= TRIES || now < wanted.due) {
    return { changes };
  }
  const [{ mode }, until] = [wanted, now + TIMEOUT];
  const sent = [...changes.sent.filter((each) => each.mode !== mode), { mode, until }];
  const tries = wanted.tries + 1;
  return { mode, changes: { sent, wanted: { ...wanted, tries, due: now + RETRY_SECONDS } } };
}

/**
 * Forgets what is done or out of time. An intention outlasts its mode while an earlier request may
 * still undo it. `missed` is one that ran out of time.
 */
export function settle(
  changes: ModeChanges,
  present: Mode | undefined,
  now: number,
): { changes: ModeChanges; missed?: Mode } {
  const sent = changes.sent.filter(({ mode, until }) => mode !== present && now <= until);
  const { wanted } = changes;
  if (!wanted) return { changes: { sent } };
  if (wanted.mode === present) {
    return { changes: sent.length > 0 ? want({ sent }, present, now) : NO_CHANGES };
  }
  return now > wanted.until
    ? { changes: { sent }, missed: wanted.mode }
    : { changes: { sent, wanted } };
}

/** A refusal names no mode, so it is taken for the last one that was sent. */
export function refuse({ wanted, sent }: ModeChanges): { changes: ModeChanges; mode?: Mode } {
  const mode = sent.at(-1)?.mode;
  return {
    mode,
    changes: { sent: sent.slice(0, -1), wanted: wanted?.mode === mode ? undefined : wanted },
  };
}
