import type { Line } from './line.js';
import type { Contact } from './polling.js';

/** Seconds after which each is no longer shown as live. A frozen picture warns within one. */
const OLDEST = { picture: 0.8, state: 1 };
/** Seconds. On a slow link the picture keeps its colours and Follow works, up to this age. */
const OLDEST_USABLE = 2;
/** Seconds that a banner stays, so that it does not flash with each reply of a slow link. */
const LINGER = 1;

/** Which of the things on the screen can no longer be believed. */
export interface Freshness {
  stale: { service: boolean; autopilot: boolean; picture: boolean };
  /** Whether the operator can still judge by the picture, and so give consent. */
  usable: boolean;
  /** The banner that says why. */
  alarm?: Line;
}

function serviceAlarm({ failure }: Contact): string {
  if (failure === 'token')
    return 'The service has restarted with a new token. Open its new address.';
  const trouble = failure ? 'No connection to the drone.' : 'The drone is slow to answer.';
  return `${trouble} What is grey is out of date.`;
}

/** `exposed` is that of the newest picture received, whether or not an older one is held. */
export function judgeFreshness(
  contact: Contact,
  exposed: number | undefined,
  now: number,
): Freshness {
  const { state, asked, failure } = contact;
  const [stateAge, pictureAge] = [now - asked, now - (exposed ?? -Infinity)];
  const service = failure !== undefined || stateAge > OLDEST.state;
  const autopilot = service || !state || (state.autopilot && (state.vehicle?.silent ?? true));
  const picture = pictureAge > OLDEST.picture;

  const alarms: string[] = [];
  if (service) alarms.push(serviceAlarm(contact));
  else if (state) {
    if (autopilot) alarms.push('The autopilot is not heard. What is grey is out of date.');
    if (!state.video.live) alarms.push('No video from the camera.');
    else if (picture && exposed !== undefined) alarms.push('The picture is out of date.');
  }
  return {
    stale: { service, autopilot, picture },
    usable: !failure && Math.max(stateAge, pictureAge) <= OLDEST_USABLE,
    alarm: alarms.length > 0 ? { text: alarms.join('\n'), tone: 'bad' } : undefined,
  };
}

/** Returns a function that gives each alarm back, and goes on giving it for a moment after its end. */
export function lingering(): (alarm: Line | undefined, now: number) => Line | undefined {
  let last: { alarm: Line; until: number } | undefined;
  return (alarm, now) => {
    if (alarm) last = { alarm, until: now + LINGER };
    return last && now < last.until ? last.alarm : undefined;
  };
}

export function describeAge(seconds: number, held: boolean, stale: boolean): Line {
  const age = `${Math.max(seconds, 0).toFixed(seconds < 10 ? 1 : 0)} s old`;
  if (held) return { text: `Picture held · ${age}`, tone: 'doubt' };
  return stale ? { text: `Not live · ${age}`, tone: 'bad' } : { text: `Live · ${age}` };
}
