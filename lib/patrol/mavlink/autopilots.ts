/** `guided` is ArduPilot's Guided or PX4's Offboard. */
export type Mode = 'guided' | 'hold' | 'mission';

export interface Autopilot {
  name: 'ArduPilot' | 'PX4';
  /** The heartbeat's number for it. */
  id: number;
  /** Each mode as the heartbeat's `custom_mode`. */
  modes: Record<Mode, number>;
  /** The second and third parameters of `DO_SET_MODE`. */
  modeParams(customMode: number): number[];
  modeName(customMode: number): string;
  /** Seconds of setpoints that it wants before it will enter the guided mode. */
  priming: number;
}

const px4Mode = (main: number, sub = 0) => main * 2 ** 16 + sub * 2 ** 24;

function naming(names: Record<number, string>) {
  return (mode: number) => names[mode] ?? `mode ${mode}`;
}

export const ARDUPILOT: Autopilot = {
  name: 'ArduPilot',
  id: 3,
  // Brake, never Loiter: Loiter obeys the throttle stick, and a low stick flies into the ground.
  modes: { guided: 4, hold: 17, mission: 3 },
  modeParams: (mode) => [mode, 0],
  modeName: naming({
    0: 'Stabilize',
    2: 'AltHold',
    3: 'Auto',
    4: 'Guided',
    5: 'Loiter',
    6: 'RTL',
    9: 'Land',
    16: 'PosHold',
    17: 'Brake',
    21: 'SmartRTL',
    27: 'Auto RTL',
  }),
  priming: 0,
};

export const PX4: Autopilot = {
  name: 'PX4',
  id: 12,
  modes: { guided: px4Mode(6), hold: px4Mode(4, 3), mission: px4Mode(4, 4) },
  modeParams: (mode) => [(mode >>> 16) & 255, mode >>> 24],
  modeName: naming({
    [px4Mode(1)]: 'Manual',
    [px4Mode(2)]: 'Altitude',
    [px4Mode(3)]: 'Position',
    [px4Mode(4, 3)]: 'Hold',
    [px4Mode(4, 4)]: 'Mission',
    [px4Mode(4, 5)]: 'Return',
    [px4Mode(4, 6)]: 'Land',
    [px4Mode(6)]: 'Offboard',
  }),
  priming: 1.2,
};

/** Whether a mode is one in which a flight ends, as a mission may by itself. */
export const endsFlight = (modeName: string): boolean => /RTL$|^Return$|^Land$/.test(modeName);

/** The heartbeat's vehicle types that can hover and take these modes. */
const COPTERS = [2, 3, 4, 13, 14, 15, 29, 35, 43];

export function autopilotOf({ autopilot, type }: { autopilot: number; type: number }) {
  return COPTERS.includes(type) ? [ARDUPILOT, PX4].find(({ id }) => id === autopilot) : undefined;
}
