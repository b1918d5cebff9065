import type { Autopilot } from './autopilots.js';

/** One line of `kestrel doctor`. An autopilot with a `fault` is not asked to follow. */
export interface Check {
  topic: string;
  status: 'ok' | 'warning' | 'fault';
  detail: string;
  fix?: string;
}

/** A parameter to read and, with `wanted`, to judge. */
export interface Rule {
  name: string;
  wanted?: string;
  /** What a bad value leads to. Nothing for a good one. */
  risk?(value: number): string | false;
  /** Which bad values forbid following. With `true`, all do, and so does an unread one. */
  vital?: true | ((value: number) => boolean);
  /** Not every version has it. */
  optional?: boolean;
}

const FLIES_ON = 'the drone would fly on for too long if this process were killed';
const NO_OVERRIDE = 'the sticks do not override Offboard';
const TERMINATE = 4;

/** The RC channels that ArduPilot may give to a gimbal. The first four fly the drone. */
export const SPARE_CHANNELS = Array.from({ length: 12 }, (_, i) => i + 5);

const FLIGHT_RULES: Record<Autopilot['name'], Rule[]> = {
  ArduPilot: [
    {
      name: 'GUID_TIMEOUT',
      risk: (seconds) => !(seconds > 0 && seconds <= 3) && FLIES_ON,
      wanted: '1, or at most 3',
      vital: true,
    },
    { name: 'FENCE_ENABLE', risk: (on) => on !== 1 && 'the geofence is off', wanted: '1' },
    {
      name: 'MIS_RESTART',
      risk: (restart) => restart !== 0 && 'resuming would start the mission over',
      wanted: '0',
    },
    {
      name: 'FS_GCS_ENABLE',
      risk: (action) => !(action > 0) && 'nothing happens when the ground link is lost',
      wanted: '1',
    },
  ],
  PX4: [
    {
      name: 'COM_OF_LOSS_T',
      risk: (seconds) =>
        seconds <= 0 ? 'Offboard can never be entered' : !(seconds <= 3) && FLIES_ON,
      wanted: '1, or at most 3',
      vital: true,
    },
    {
      name: 'COM_OBL_RC_ACT',
      risk: (action) =>
        ![3, 5].includes(action) &&
        'if this process were killed, the drone would obey unattended sticks or come down',
      wanted: '5 (Hold) or 3 (Return)',
      vital: true,
    },
    {
      name: 'COM_RC_OVERRIDE',
      risk: (bits) => (bits & 2) === 0 && NO_OVERRIDE,
      wanted: '3',
      optional: true,
    },
    {
      name: 'MAN_OVERRIDE_SPD',
      risk: (speed) => !(speed > 0) && NO_OVERRIDE,
      wanted: 'a value above 0',
      optional: true,
    },
    {
      name: 'GF_ACTION',
      risk: (action) =>
        action === TERMINATE
          ? 'following a target over the geofence would stop the motors'
          : !(action > 1) && 'the geofence is off',
      wanted: '2 (Hold) or 3 (Return)',
      vital: (action) => action === TERMINATE,
    },
  ],
};

const GIMBAL_RULES: Record<Autopilot['name'], (mount: number) => Rule[]> = {
  ArduPilot: (mount) => [
    { name: `MNT${mount}_TYPE` },
    {
      name: `MNT${mount}_DEFLT_MODE`,
      risk: (mode) => mode !== 2 && 'the gimbal may jump for a moment when the drone leaves Auto',
      wanted: '2',
      optional: true,
    },
    ...SPARE_CHANNELS.map((channel) => ({ name: `RC${channel}_OPTION` })),
  ],
  PX4: () => [
    {
      name: 'MNT_MODE_OUT',
      risk: (mode) =>
        mode === 1 && 'a MAVLink gimbal is driven by protocol v1, and reports nothing',
      wanted: '2',
      optional: true,
    },
  ],
};

export function rulesFor({ name }: Autopilot, mount: number | undefined): Rule[] {
  return [...FLIGHT_RULES[name], ...(mount ? GIMBAL_RULES[name](mount) : [])];
}

export function judge(rule: Rule, value: number | undefined): Check | undefined {
  const { name: topic, wanted, vital } = rule;
  if (!wanted || (value === undefined && rule.optional)) return undefined;
  if (value === undefined) {
    const fix = 'Check that the link carries messages both ways.';
    return {
      topic,
      status: vital === true ? 'fault' : 'warning',
      detail: 'could not be read',
      fix,
    };
  }
  const [shown, risk] = [`is ${Number(value.toPrecision(6))}`, rule.risk?.(value)];
  if (!risk) return { topic, status: 'ok', detail: shown };
  const status = vital === true || vital?.(value) ? 'fault' : 'warning';
  return { topic, status, detail: `${shown}: ${risk}`, fix: `Set it to ${wanted}.` };
}
