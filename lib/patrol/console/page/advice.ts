import { AUTOPILOT, type Ending, type Phase, UNATTENDED } from '../../state.js';
import type { ConsoleState } from '../protocol.js';
import type { Freshness } from './freshness.js';
import type { Line } from './line.js';

/** Seconds of consent left at which the warning begins. */
export const CONSENT_WARNING = 15;
/** Seconds for which a refusal is shown over the picture. */
const REFUSAL_SHOWN = 10;

const CHECK_THE_BOX = 'If the green box is right, press Follow.';
const WHILE_CONSENT_STANDS: Partial<Record<Phase, string>> = {
  engaging: 'Asking the autopilot to hand over…',
  following: 'Following. A tap on the picture is a new pick, and ends it.',
  searching: 'The drone waits for the target. After a long gap, Follow is needed again.',
};
/** What to do once nothing stands in the way of following again. */
const NEXT_STEPS: Partial<Record<Ending['cause'], string>> = {
  expired: 'Press Follow to go on, or Resume mission.',
  'found-again': `It may be someone else. ${CHECK_THE_BOX}`,
  identity: `It may be someone else. ${CHECK_THE_BOX}`,
  refused: 'Check the autopilot, then press Follow again.',
};

/** That consent is about to end, or why it has. The operator's own orders need no notice. */
export function consentNotice({ consent, ended }: ConsoleState): Line | undefined {
  if (consent !== undefined && consent <= CONSENT_WARNING) {
    return {
      text: `Consent ends in ${Math.ceil(consent)} s. The drone will then hold.`,
      tone: 'doubt',
    };
  }
  if (!ended || ended.cause === 'stopped') return undefined;
  return { text: `Following ended: ${ended.why}.`, tone: 'doubt' };
}

/** A recent refusal that no console was told of in a reply. */
export function refusalNotice({ events, uptime }: ConsoleState): Line | undefined {
  const refusal = events.findLast(
    ({ type, by }) => type === 'refused' && !by.startsWith('console'),
  );
  if (!refusal || uptime - refusal.uptime > REFUSAL_SHOWN) return undefined;
  const { by, detail } = refusal;
  const text =
    by === AUTOPILOT ? `Refused by the autopilot: ${detail}.` : `Refused: ${detail} (${by}).`;
  return { text, tone: 'bad' };
}

/** Whether the present target was picked by unattended following. */
const isUnattended = ({ events }: ConsoleState) =>
  events.findLast(({ type }) => type === 'picked')?.by === UNATTENDED;

/** What is happening, and what the operator can do next. */
export function nextStep(state: ConsoleState, { stale, usable }: Freshness): string {
  const { phase, target, consent, ended } = state;
  if (!state.autopilot)
    return target
      ? 'Tracking. With no autopilot, nothing is followed.'
      : 'Tap an object, or draw a box around it, to track it.';
  if (stale.service || (stale.autopilot && state.motionAllowed)) {
    return 'Stop may not reach the drone. If it must stop now, the pilot has to take over.';
  }
  const orResume = phase === 'holding' ? ', or press Resume mission' : '';
  if (!target && state.unattended?.on && !state.unattended.why)
    return 'Watching. The drone will follow an intruder by itself. Tap a target to take over.';
  if (!target) return `Tap a target or draw a box around it${orResume}.`;
  if (state.unattended?.on && isUnattended(state))
    return 'The drone acts by itself. Stop holds it, and switches unattended following off.';
  if (target.status === 'starting') return 'The tracker is starting…';

  const refusal = state.refusal ?? (usable ? undefined : 'the picture is too old');
  const choice = target.alternatives.length > 0 ? 'If the target is in a blue box, tap it.' : '';
  if (consent !== undefined) {
    if (consent <= CONSENT_WARNING && !refusal) return 'Press Renew to keep following.';
    return choice || (WHILE_CONSENT_STANDS[phase] ?? '');
  }
  if (target.status !== 'tracking') {
    if (choice) return choice;
    if (ended?.cause === 'not-found') return `Pick the target again${orResume}.`;
  }
  if (refusal) return `Cannot follow: ${refusal}. ${choice}`;
  return `${(ended && NEXT_STEPS[ended.cause]) ?? CHECK_THE_BOX} ${choice}`;
}
