import type { Box } from '../support/box.js';
import type { Status } from '../tracker/index.js';
import type { Fence } from './control/fence.js';
import type { Place, Vector } from './control/geometry.js';

/**
 * - `watching`: the autopilot or the pilot flies.
 * - `engaging`: consent was given, and the autopilot is being asked for Guided or Offboard.
 * - `following`
 * - `searching`: stopped, with consent still standing, while the target is out of sight.
 * - `holding`: stopped, without consent.
 */
export type Phase = 'watching' | 'engaging' | 'following' | 'searching' | 'holding';

/** `position` is in metres north, east and down from the first fix, with the ground at 0. */
export interface Whereabouts extends Place {
  position: Vector;
  velocity: Vector;
  /** Above sea level. */
  altitude: number;
}

/** Another object that may be the target. */
export interface Alternative {
  box: Box;
  probability: number;
}

/** Why a consent ended. */
export interface Ending {
  /**
   * - `identity`: the tracker's box may have moved to another object.
   * - `takeover`: by the pilot, a failsafe, a ground station or another controller of the gimbal.
   * - `refused`: the autopilot did not enter the guided mode.
   * - `unsafe`: the fence, a parameter, the gimbal or a second autopilot.
   */
  cause:
    | 'expired'
    | 'found-again'
    | 'identity'
    | 'not-found'
    | 'picked'
    | 'stopped'
    | 'takeover'
    | 'link'
    | 'refused'
    | 'unsafe';
  why: string;
  by: string;
}

export interface StopOutcome {
  /** Whether the drone holds, or is being asked to. */
  holding: boolean;
  /** Why not. */
  why?: string;
}

export interface PatrolState {
  phase: Phase;
  /** Seconds since the service started. */
  uptime: number;
  motionAllowed: boolean;
  /** Why `follow` would be refused now. */
  refusal?: string;
  /** Seconds until consent expires. */
  consent?: number;
  /** Why the last consent ended, until the next order. */
  ended?: Ending;
  /** Troubles that last, in words. */
  warnings: string[];
  video: { live: boolean; width?: number; height?: number };
  /** Absent while the link is lost. */
  vehicle?: {
    autopilot?: string;
    system: number;
    /** The system ids of other autopilots on the link, unless `mavlink.system` names one. */
    others?: number[];
    mode: string;
    armed: boolean;
    /** Nothing has come from it for a second. */
    silent: boolean;
  };
  drone?: Whereabouts;
  fence?: Fence;
  target?: {
    /** Counts the picks. */
    id: number;
    /** `lost` too while no fresh frames come. */
    status: Status | 'starting';
    /** Rises whenever the box may have moved to another object. */
    identity: number;
    alternatives: readonly Alternative[];
    confidence?: number;
    box?: Box;
    /** Where it was last seen. */
    ground?: Whereabouts;
  };
}

export type EventType =
  | 'started'
  | 'ended'
  | 'link-up'
  | 'link-lost'
  | 'video-up'
  | 'video-lost'
  | 'mode'
  | 'picked'
  | 'acquired'
  | 'lost'
  | 'stopped'
  | 'consent'
  | 'refused'
  | 'following'
  | 'holding'
  | 'resumed'
  | 'released';

export interface PatrolEvent {
  type: EventType;
  /** `kestrel`, `pilot` (or a failsafe), `console ADDRESS`, `mavlink SYSTEM/COMPONENT` or `api`. */
  by: string;
  detail?: string;
  /** Seconds since the service started. */
  uptime: number;
  /** By the autopilot's satellite clock; null until that is known. */
  utc: string | null;
  drone?: Place & { height: number };
  target?: { id: number; box?: Box } & Partial<Place>;
}

export type Report = (type: EventType, by: string, detail?: string) => void;

/** The actor in what the service does by itself. */
export const SELF = 'kestrel';
/** Also a failsafe, or a ground station that commands the autopilot. */
export const PILOT = 'pilot';
export const AUTOPILOT = 'autopilot';
