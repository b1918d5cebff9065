import type { Mode } from './mavlink/autopilots.js';
import type { Heartbeat } from './mavlink/heartbeat.js';
import * as modes from './modes.js';
import {
  consentRefusal,
  modeRefusal,
  resumeRefusal,
  type Situation,
  type Target,
} from './situation.js';
import { AUTOPILOT, type Ending, type EventType, PILOT, SELF, UNATTENDED } from './state.js';

/** Leave to follow one object of one pick. */
export interface Consent {
  readonly pick: number;
  readonly identity: number;
  readonly given: number;
  readonly expires: number;
  /** Metres above home, which the drone keeps. */
  readonly height: number;
  /** When that object was last seen. */
  readonly seen: number;
}

type Control =
  | { readonly phase: 'watching' | 'holding'; readonly ended?: Ending }
  | { readonly phase: 'engaging' | 'following' | 'searching'; readonly consent: Consent };

interface Memory {
  /** The last report that was acted on. */
  readonly heard?: Heartbeat;
  readonly changes: modes.ModeChanges;
  /** Whether the camera is ours to point. A pick or consent begins it, and a takeover ends it. */
  readonly pointing: boolean;
  /** Whether following interrupted a mission, which alone may be resumed unasked. */
  readonly leftMission: boolean;
}

/** Who may move the drone. Only the phases that can move it hold a consent. */
export type Authority = Control & Memory;

export type Input =
  | { type: 'tick' }
  /** The autopilot has reported its mode, or the link was lost. */
  | { type: 'heard' }
  | { type: 'mode-refused'; why: string }
  | { type: 'gimbal-taken'; by: string; why: string }
  | { type: 'pick' | 'stop' | 'resume'; by: string }
  /** For `seconds`, or else for as long as the configuration says. */
  | { type: 'follow'; by: string; seconds?: number }
  /** Unattended following is over. The mission is resumed if it may be, and else the drone holds. */
  | { type: 'finish'; why: string }
  /** Each ends the consent, and `drop` the pick too. Unlike `stop`, they leave a mission flying. */
  | { type: 'withdraw' | 'drop'; by: string }
  /** The service's last event. */
  | { type: 'end'; why: string };

export type AuthorityEvent = Input & { situation: Situation };

export type Effect =
  /** The controller's velocity, zero, or zero as a last word. */
  | { type: 'fly'; how: 'follow' | 'still' | 'brake' }
  /** `return` also puts it back as it was found. */
  | { type: 'gimbal'; how: 'point' | 'release' | 'return' }
  | { type: 'request'; mode: Mode }
  | { type: 'report'; event: EventType; by: string; detail?: string }
  /** The order that this event gave was not carried out. */
  | { type: 'refuse'; why: string };

export interface Step {
  state: Authority;
  effects: Effect[];
}

export const WATCHING: Authority = {
  phase: 'watching',
  changes: modes.NO_CHANGES,
  pointing: false,
  leftMission: false,
};

/** Seconds out of sight after which what is found may be someone else. */
const LONGEST_GAP = 2;
/** Metres a second up to which the drone counts as standing still. */
const HOVERING = 1;

/** The next state, and what to send and report. It does no I/O and reads no clock. */
export function advance(state: Authority, event: AuthorityEvent): Step {
  const { situation, type } = event;
  // A consent that has lapsed is not renewed, but given afresh.
  const before = type === 'follow' ? review(state, situation) : give(state);
  return chain(
    before,
    (next) => handle(next, event),
    (next) => review(next, situation),
    (next) => send(next, event),
  );
}

export const consentOf = (state: Authority): Consent | undefined =>
  'consent' in state ? state.consent : undefined;

/** Why `follow` would be refused now. */
export function followRefusal(state: Authority, situation: Situation): string | undefined {
  const renewal = 'consent' in state;
  const busy = !renewal && modes.isUnderWay(state.changes);
  return consentRefusal(situation, renewal) ?? (busy ? 'a change of mode is under way' : undefined);
}

function chain(first: Step, ...rest: ((state: Authority) => Step)[]): Step {
  return rest.reduce(({ state, effects }, next) => {
    const step = next(state);
    return { state: step.state, effects: [...effects, ...step.effects] };
  }, first);
}

const give = (state: Authority, ...effects: Effect[]): Step => ({ state, effects });

const report = (event: EventType, by: string, detail?: string): Effect => ({
  type: 'report',
  event,
  by,
  detail,
});

function enter({ heard, changes, pointing, leftMission }: Memory, control: Control): Authority {
  return { heard, changes, pointing, leftMission, ...control };
}

function wanting(state: Authority, mode: Mode | undefined, now: number): Authority {
  return { ...state, changes: modes.want(state.changes, mode, now) };
}

function handle(state: Authority, event: AuthorityEvent): Step {
  const { situation } = event;
  switch (event.type) {
    case 'tick':
      return give(state);
    case 'heard':
      return hear(state, situation);
    case 'mode-refused': {
      const { changes, mode } = modes.refuse(state.changes);
      if (!mode) return give(state);
      return failToEnter({ ...state, changes }, situation, mode, `the ${mode} mode ${event.why}`);
    }
    case 'gimbal-taken': {
      const { by, why } = event;
      return chain(give({ ...state, pointing: false }, report('released', by, why)), (next) =>
        hold(next, situation, { cause: 'takeover', by, why }),
      );
    }
    case 'pick': {
      const why = 'a new target was picked';
      const next = { ...forget(state), pointing: true };
      return hold(next, situation, { cause: 'picked', by: event.by, why });
    }
    case 'follow':
      return follow(state, situation, event);
    case 'finish':
      return finish(state, situation, event.why);
    case 'withdraw':
      return hold(state, situation, {
        cause: 'stopped',
        by: event.by,
        why: 'consent was withdrawn',
      });
    case 'drop':
      return drop(state, situation, event.by);
    case 'stop':
      return stop(state, situation, event.by);
    case 'resume':
      return resume(state, situation, event.by);
    case 'end': {
      const next = { ...state, pointing: false };
      return hold(next, situation, { cause: 'stopped', by: SELF, why: event.why });
    }
  }
}

/** Drops the reason why the last consent ended, which an order has dealt with. */
const forget = (state: Authority): Authority =>
  'consent' in state ? state : enter(state, { phase: state.phase });

function follow(
  state: Authority,
  situation: Situation,
  { by, seconds }: { by: string; seconds?: number },
): Step {
  const { now, target, height = NaN, config } = situation;
  const why = followRefusal(state, situation);
  if (why || !target) return give(state, { type: 'refuse', why: why ?? 'no target is picked' });
  const consentSeconds = seconds ?? config.follow.consentSeconds;
  const expires = now + consentSeconds;
  if ('consent' in state) {
    const renewed = { ...state, consent: { ...state.consent, expires } };
    return give(renewed, report('consent', by, `renewed for ${consentSeconds} s`));
  }
  const { id: pick, identity, seen } = target;
  const consent = { pick, identity, seen, height, given: now, expires };
  return give(
    enter({ ...state, pointing: true }, { phase: 'engaging', consent }),
    report('consent', by, `given for ${consentSeconds} s`),
  );
}

function drop(state: Authority, situation: Situation, by: string): Step {
  const ending = { cause: 'stopped', by, why: 'told to stop' } as const;
  return hold({ ...forget(state), pointing: false }, situation, ending);
}

function stop(state: Authority, situation: Situation, by: string): Step {
  const { heartbeat, now, speed = 0 } = situation;
  return chain(drop(state, situation, by), (next) => {
    // PX4 flies a ground station's "go to" without leaving Hold.
    const flown = heartbeat?.mode === 'guided' || (heartbeat?.mode === 'hold' && speed > HOVERING);
    const theirs = flown && next.phase === 'watching';
    const why =
      modeRefusal(situation) ??
      (theirs ? `the pilot or a ground station has it, in ${heartbeat.modeName}` : undefined);
    if (why) return give(next, { type: 'refuse', why });
    return give(wanting(next, 'hold', now));
  });
}

function resume(state: Authority, situation: Situation, by: string, ended?: Ending): Step {
  const why = resumeRefusal(situation);
  if (why) return give(state, { type: 'refuse', why });
  const ours = state.phase !== 'watching' && situation.heartbeat?.mode !== 'mission';
  const next = enter(
    { ...state, pointing: false },
    { phase: ours ? 'holding' : 'watching', ended },
  );
  return give(
    wanting(next, 'mission', situation.now),
    { type: 'gimbal', how: 'return' },
    report('resumed', by, ended?.why),
  );
}

/** A drone that someone else has taken off its mission is left to them. */
function finish(state: Authority, situation: Situation, why: string): Step {
  const ending = { cause: 'limit', by: UNATTENDED, why } as const;
  const theirs = state.phase === 'watching' && situation.heartbeat?.mode !== 'mission';
  if (theirs) return drop(state, situation, UNATTENDED);
  const refusal = resumeRefusal(situation);
  if (!refusal) return resume(state, situation, UNATTENDED, ending);
  return chain(hold(state, situation, ending), (next) =>
    give(next, { type: 'refuse', why: refusal }),
  );
}

/** Ends the consent. If the drone was ours, it is stopped and left to hold. */
function hold(state: Authority, { heartbeat, now }: Situation, ended: Ending): Step {
  if (!('consent' in state)) return give(state);
  const mode = heartbeat?.mode;
  const phase = mode === 'guided' || mode === 'hold' ? 'holding' : 'watching';
  return give(
    wanting(enter(state, { phase, ended }), mode === 'guided' ? 'hold' : undefined, now),
    report(phase === 'holding' ? 'holding' : 'released', ended.by, ended.why),
  );
}

/** Lets go of everything, and asks for no mode. `brake` is for a drone still in the guided mode. */
function release(state: Authority, ending: Ending, brake: boolean): Step {
  const involved = state.pointing || state.phase !== 'watching' || modes.isUnderWay(state.changes);
  const effects: Effect[] = involved ? [report('released', ending.by, ending.why)] : [];
  if (brake && state.phase !== 'watching') effects.push({ type: 'fly', how: 'brake' });
  const ended = 'consent' in state ? ending : state.ended;
  return give(enter({ ...WATCHING, heard: state.heard }, { phase: 'watching', ended }), ...effects);
}

function failToEnter(state: Authority, situation: Situation, mode: Mode, why: string): Step {
  return chain(give(state, report('refused', AUTOPILOT, why)), (next) => {
    if (mode === 'guided') return hold(next, situation, { cause: 'refused', by: AUTOPILOT, why });
    const stranded = mode === 'mission' && next.phase === 'holding' && !next.changes.wanted;
    return give(stranded ? wanting(next, 'hold', situation.now) : next);
  });
}

function hear(last: Authority, situation: Situation): Step {
  const [before, { heartbeat }] = [last.heard, situation];
  const state = { ...last, heard: heartbeat };
  if (!heartbeat) {
    const ending = { cause: 'link', by: SELF, why: 'the link was lost' } as const;
    return chain(release(state, ending, before?.mode === 'guided'), (next) =>
      give(next, report('link-lost', SELF)),
    );
  }
  if (!before) {
    const name = heartbeat.autopilot?.name ?? 'unknown vehicle';
    return give(state, report('link-up', SELF, `${name}, ${heartbeat.modeName}`));
  }
  const changed = heartbeat.customMode !== before.customMode;
  return chain(changed ? changeMode(state, situation, heartbeat, before) : give(state), (next) => {
    const why = troubleBetween(before, heartbeat);
    if (!why) return give(next);
    return release(next, { cause: 'takeover', by: PILOT, why }, heartbeat.mode === 'guided');
  });
}

function troubleBetween(before: Heartbeat, now: Heartbeat): string | undefined {
  if (before.armed && !now.armed) return 'the drone was disarmed';
  if (now.failsafe && !before.failsafe) return 'a failsafe began';
  return now.landing && !before.landing ? 'a landing began' : undefined;
}

/** A mode that we did not ask for is a takeover. Guided is no exception: a "go to" enters it. */
function changeMode(
  state: Authority,
  { now }: Situation,
  heard: Heartbeat,
  before: Heartbeat,
): Step {
  const { mode, modeName } = heard;
  const ours = modes.wasSent(state.changes, mode, now);
  return chain(give(state, report('mode', ours ? SELF : PILOT, modeName)), () => {
    if (!ours) {
      const why = `the mode was changed to ${modeName}`;
      return release(state, { cause: 'takeover', by: PILOT, why }, false);
    }
    const leftMission = before.mode === 'mission' ? mode === 'guided' : state.leftMission;
    if ('consent' in state) return give({ ...state, leftMission });
    const next = {
      ...state,
      leftMission,
      phase: mode === 'mission' ? 'watching' : 'holding',
    } as const;
    // Guided may come late, after its consent has gone.
    if (mode === 'guided' && !state.changes.wanted) return give(wanting(next, 'hold', now));
    const stopped = mode === 'hold' && state.phase === 'watching';
    return stopped ? give(next, report('holding', SELF, 'the mission is paused')) : give(next);
  });
}

/** Why a consent no longer stands. */
function lapse(consent: Consent, target: Target, situation: Situation) {
  const ending = (cause: Ending['cause'], why: string): Ending => ({ cause, why, by: SELF });
  const { now, config } = situation;
  const unsafe = situation.forbidden ?? situation.hazard;
  if (unsafe) return ending('unsafe', unsafe);
  if (now > consent.expires) return ending('expired', 'consent expired');
  if (target.identity !== consent.identity) {
    return ending('identity', 'the box may be on someone else, and needs consent afresh');
  }
  if (target.seen - consent.seen > LONGEST_GAP) {
    return ending('found-again', 'the target was found again, and needs consent afresh');
  }
  const inVain = !target.inSight && now - target.seen > config.follow.searchSeconds;
  return inVain ? ending('not-found', 'the target was not found') : undefined;
}

/** Lets time pass: settles the changes of mode, and then the consent. */
function review(state: Authority, situation: Situation): Step {
  const { changes, missed } = modes.settle(state.changes, situation.heartbeat?.mode, situation.now);
  const settled = { ...state, changes };
  const step = missed
    ? failToEnter(settled, situation, missed, `it did not enter the ${missed} mode`)
    : give(settled);
  return chain(step, (next) => reviewConsent(next, situation));
}

function reviewConsent(state: Authority, situation: Situation): Step {
  if (!('consent' in state)) return give(state);
  const { now, heartbeat, target, config } = situation;
  if (target?.id !== state.consent.pick) {
    return hold(state, situation, { cause: 'picked', by: SELF, why: 'the target has changed' });
  }
  const ended = lapse(state.consent, target, situation);
  if (ended) {
    const back = ended.cause === 'not-found' && config.follow.onLoss === 'resume';
    if (!back || !state.leftMission || resumeRefusal(situation))
      return hold(state, situation, ended);
    return resume(state, situation, SELF, ended);
  }
  const consent = { ...state.consent, seen: target.seen };
  if (heartbeat?.mode === 'guided') {
    const next = enter(state, { phase: target.inSight ? 'following' : 'searching', consent });
    return state.phase === 'engaging' ? give(next, report('following', SELF)) : give(next);
  }
  const primed = now - consent.given >= (heartbeat?.autopilot?.priming ?? 0);
  const next = { ...state, consent };
  return give(primed && !state.changes.wanted ? wanting(next, 'guided', now) : next);
}

/**
 * A mode is asked for only in answer to a report of the present one, so that it cannot override a
 * takeover that has yet to be heard of. The end cannot wait for a report, and needs a recent one.
 */
function send(state: Authority, { type, situation }: AuthorityEvent): Step {
  const { now, heartbeat, forbidden } = situation;
  const effects: Effect[] = [];
  // PX4 enters Offboard only while setpoints already flow.
  const priming = state.phase === 'engaging' && Boolean(heartbeat?.autopilot?.priming);
  if (heartbeat?.mode === 'guided' ? state.phase !== 'watching' : priming) {
    const how = type === 'end' ? 'brake' : state.phase === 'following' ? 'follow' : 'still';
    effects.push({ type: 'fly', how });
  }
  const known = type === 'heard' || (type === 'end' && now <= (heartbeat?.freshUntil ?? NaN));
  // What was ours is brought to a hold even when nothing else may be moved.
  const ours = state.phase === 'holding' && state.changes.wanted?.mode === 'hold';
  const { changes, mode } =
    known && (ours || !forbidden)
      ? modes.request(state.changes, heartbeat?.mode, now)
      : { changes: state.changes, mode: undefined };
  if (mode) effects.push({ type: 'request', mode });
  const pointing = state.pointing && heartbeat !== undefined && !forbidden;
  effects.push({ type: 'gimbal', how: pointing ? 'point' : 'release' });
  return { state: { ...state, changes }, effects };
}
