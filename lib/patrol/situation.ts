import type { Config } from './config.js';
import type { Heartbeat } from './mavlink/heartbeat.js';

/** What is known of the present pick. */
export interface Target {
  /** Counts the picks. */
  readonly id: number;
  /** The tracker's: it rises whenever the box may have moved to another object. */
  readonly identity: number;
  /** When the last frame arrived in which it was being tracked. */
  readonly seen: number;
  /** Whether the latest status is `tracking`. */
  readonly tracked: boolean;
  /** The same, in a frame that has not expired. */
  readonly inSight: boolean;
}

/** The facts at one moment, as plain data. Each reason is absent when it does not apply. */
export interface Situation {
  readonly now: number;
  readonly config: Config;
  /** The autopilot's latest report. Absent while the link is lost. */
  readonly heartbeat?: Heartbeat;
  /** Why nothing may be moved, not even the gimbal. */
  readonly forbidden?: string;
  /** Why following may not go on. */
  readonly hazard?: string;
  /** Why it may not begin. While that lasts, a drone that follows only stands still. */
  readonly unready?: string;
  /** Metres above home. */
  readonly height?: number;
  readonly speed?: number;
  readonly target?: Target;
}

/** Why the service may not change the mode. */
export function modeRefusal({ forbidden, heartbeat }: Situation): string | undefined {
  if (forbidden) return forbidden;
  if (!heartbeat) return 'no autopilot is heard';
  if (!heartbeat.autopilot) return 'the vehicle is not a PX4 or ArduPilot multicopter';
  if (!heartbeat.armed) return 'the drone is not armed';
  if (heartbeat.failsafe) return 'the autopilot is in a failsafe';
  if (!heartbeat.mode) return `the pilot or a failsafe has it, in ${heartbeat.modeName}`;
  return heartbeat.landing ? 'the drone is landing, or on the ground' : undefined;
}

/** Why the mission may not be resumed. On the ground, it would begin with a take-off. */
export function resumeRefusal(situation: Situation): string | undefined {
  const { height = NaN, config } = situation;
  const { minHeight } = config.limits;
  const low = height >= minHeight ? undefined : `the drone is not known to be ${minHeight} m up`;
  return modeRefusal(situation) ?? low;
}

/** Why the drone could not follow, whatever the target. */
export function flightRefusal(situation: Situation, renewal = false): string | undefined {
  const { height = NaN, config } = situation;
  const { minHeight, maxHeight } = config.limits;
  const unfit = modeRefusal(situation) ?? situation.hazard ?? situation.unready;
  if (unfit) return unfit;
  if (renewal || (height >= minHeight && height <= maxHeight)) return undefined;
  return `the drone is not between ${minHeight} and ${maxHeight} m up`;
}

/** Why consent may not be given or, for a drone that already follows, renewed. */
export function consentRefusal(situation: Situation, renewal: boolean): string | undefined {
  const { target } = situation;
  const unfit = flightRefusal(situation, renewal);
  if (unfit) return unfit;
  if (!target) return 'no target is picked';
  if (!target.tracked) return 'the target is not in sight';
  return target.inSight ? undefined : 'the video or the tracker is lagging';
}
