import type { Autopilot, Mode } from './autopilots.js';

/** What the autopilot last said of its mode and its state. */
export interface Heartbeat {
  /** Absent for anything but a PX4 or ArduPilot multicopter. */
  readonly autopilot?: Autopilot;
  readonly customMode: number;
  /** Absent in any other mode, which is the pilot's or a failsafe's. */
  readonly mode?: Mode;
  readonly modeName: string;
  readonly armed: boolean;
  readonly failsafe: boolean;
  /** Landing or landed, which a mission does without a change of mode. */
  readonly landing: boolean;
  /** After this time, a takeover may have gone unheard. */
  readonly freshUntil: number;
}

export function describeMode(
  autopilot: Autopilot | undefined,
  customMode: number,
): Pick<Heartbeat, 'customMode' | 'mode' | 'modeName'> {
  const modes = Object.entries(autopilot?.modes ?? {}) as [Mode, number][];
  return {
    customMode,
    mode: modes.find(([, number]) => number === customMode)?.[0],
    modeName: autopilot?.modeName(customMode) ?? `mode ${customMode}`,
  };
}
