import type { ConsoleState } from '../protocol.js';
import { CONSENT_WARNING } from './advice.js';
import type { Freshness } from './freshness.js';
import type { Line, Tone } from './line.js';

const TONES: Record<string, Tone | undefined> = {
  following: 'good',
  tracking: 'good',
  engaging: 'doubt',
  searching: 'doubt',
  holding: 'doubt',
  uncertain: 'doubt',
  lost: 'bad',
};

const word = (text: string): Line => ({ text, tone: TONES[text] });

function amount(value: number | undefined, digits: number, unit = ''): Line {
  return { text: value === undefined ? '–' : `${value.toFixed(digits)}${unit}` };
}

function describeVehicle({ vehicle }: ConsoleState): string {
  if (!vehicle) return 'No autopilot';
  const { autopilot = 'Vehicle', system, mode, armed } = vehicle;
  return `System ${system} · ${autopilot} · ${mode} · ${armed ? 'armed' : 'disarmed'}`;
}

function greyedIf(stale: boolean, lines: Record<string, Line>): [string, Line][] {
  return Object.entries(lines).map(([id, line]) => [id, stale ? { ...line, tone: 'stale' } : line]);
}

/** The values on the screen, by their elements' ids. Each is grey once its source is silent. */
export function readings(state: ConsoleState, { stale }: Freshness): [string, Line][] {
  const { phase, motionAllowed, drone, target, consent } = state;
  const ground = target?.status === 'tracking' ? target.ground : undefined;
  const gap = ground && drone && [0, 1].map((i) => ground.position[i] - drone.position[i]);
  const ending = consent !== undefined && consent <= CONSENT_WARNING;
  return [
    ...greyedIf(stale.service, {
      status: word(target?.status ?? 'none'),
      confidence: amount(target?.confidence, 2),
    }),
    ...greyedIf(stale.autopilot, {
      phase: word(motionAllowed ? phase : 'watching only'),
      vehicle: { text: describeVehicle(state) },
      consent: {
        ...amount(consent && Math.ceil(consent), 0, ' s'),
        tone: ending ? 'doubt' : undefined,
      },
      distance: amount(gap && Math.hypot(...gap), 1, ' m'),
      speed: amount(ground && Math.hypot(...ground.velocity), 1, ' m/s'),
      battery: amount(state.battery, 0, '%'),
      height: amount(drone && -drone.position[2], 1, ' m'),
    }),
  ];
}

export function unattendedNote({ unattended }: ConsoleState): Line | undefined {
  if (!unattended) return undefined;
  const { on, why } = unattended;
  if (on && !why) return { text: 'It follows intruders by itself', tone: 'good' };
  return { text: on ? `On, but it cannot begin: ${why}` : `Off: ${why}`, tone: 'doubt' };
}

/** Troubles that last, such as a log that cannot be written. */
export function standingWarnings({ warnings }: ConsoleState): Line | undefined {
  const text = warnings.map((warning) => `Warning: ${warning}`).join('\n');
  return text ? { text, tone: 'doubt' } : undefined;
}
