import type { Autopilot } from './autopilots.js';

/** One line of `kestrel doctor`. An autopilot with a `fault` is not asked to follow. */
export interface Check {
  topic: string;
  status: 'ok' | 'warning' | 'fault';
  detail: string;
  fix?: string;
}

interface Rule {
  name: string;
  good(value: number): boolean;
  /** What a bad value leads to. */
  risk: string;
  wanted: string;
  /** A bad or unread value forbids following. */
  vital?: boolean;
  /** Not every version has it. */
  optional?: boolean;
}

const RULES: Record<Autopilot['name'], Rule[]> = {
  ArduPilot: [
    {
      name: 'GUID_TIMEOUT',
      good: (seconds) => seconds > 0 && seconds <= 3,
      risk: 'the drone would fly on for too long if this process were killed',
      wanted: '1, or at most 3',
      vital: true,
    },
    { name: 'FENCE_ENABLE', good: (on) => on === 1, risk: 'the geofence is off', wanted: '1' },
    {
      name: 'MIS_RESTART',
      good: (restart) => restart === 0,
      risk: 'resuming would start the mission over',
      wanted: '0',
    },
    {
      name: 'FS_GCS_ENABLE',
      good: (action) => action > 0,
      risk: 'nothing happens when the ground link is lost',
      wanted: '1',
    },
  ],
  PX4: [
    {
      name: 'COM_OF_LOSS_T',
      good: (seconds) => seconds >= 0 && seconds <= 3,
      risk: 'the drone would fly on for too long if this process were killed',
      wanted: '1, or at most 3',
      vital: true,
    },
    {
      name: 'COM_OBL_RC_ACT',
      good: (action) => action === 3 || action === 5,
      risk: 'if this process were killed, the drone would obey unattended sticks or come down',
      wanted: '5 (Hold) or 3 (Return)',
      vital: true,
    },
    {
      name: 'COM_RC_OVERRIDE',
      good: (bits) => (bits & 2) !== 0,
      risk: 'the sticks do not override Offboard',
      wanted: '3',
      optional: true,
    },
    {
      name: 'MAN_OVERRIDE_SPD',
      good: (speed) => speed > 0,
      risk: 'the sticks do not override Offboard',
      wanted: 'a value above 0',
      optional: true,
    },
    { name: 'GF_ACTION', good: (action) => action > 1, risk: 'the geofence is off', wanted: '2' },
  ],
};

export function parameterNames(autopilot: Autopilot): string[] {
  return RULES[autopilot.name].map(({ name }) => name);
}

/** Judges the parameters that decide what the autopilot does when this process cannot act. */
export function judgeParameters(autopilot: Autopilot, values: Map<string, number>): Check[] {
  return RULES[autopilot.name].flatMap((rule): Check[] => {
    const { name: topic, risk, wanted } = rule;
    const status = rule.vital ? 'fault' : 'warning';
    const value = values.get(topic);
    if (value === undefined) {
      const fix = 'Check that the link carries messages both ways.';
      return rule.optional ? [] : [{ topic, status, detail: 'could not be read', fix }];
    }
    const shown = `is ${Number(value.toPrecision(6))}`;
    return rule.good(value)
      ? [{ topic, status: 'ok', detail: shown }]
      : [{ topic, status, detail: `${shown}: ${risk}`, fix: `Set it to ${wanted}.` }];
  });
}
