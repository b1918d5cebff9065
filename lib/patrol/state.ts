import type { Box, Point } from '../support/box.js';
import type { Kind, Status, TrackResult } from '../tracker/index.js';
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

/** A tracker of the user's own need not know of other objects. */
export type TargetResult = Omit<TrackResult, 'identity' | 'alternatives'> & {
  /** Rises whenever the box may have moved to another object, which ends the consent. */
  identity?: number;
  alternatives?: readonly Alternative[];
};

/** An object that the detector's latest pass saw, and where it is. */
export interface PlacedObject {
  id: number;
  kind: Kind;
  box: Box;
  confidence: number;
  /** Absent without telemetry, and near the horizon. */
  place?: Place;
  /** The names of the zones that it is in. */
  zones: string[];
  /** The id of its open incident. */
  incident?: string;
}

export interface Stamp {
  /** Seconds since the service started. */
  uptime: number;
  /** ISO 8601, by the autopilot's satellite clock if that is known, and else by the computer's. */
  time: string;
}

/** One object's match of a rule, from then until it has gone. Each change makes a new object. */
export interface Incident {
  /** Unique, and safe as a file's name. */
  id: string;
  rule: string;
  zone?: string;
  kind: Kind;
  opened: Stamp;
  /** The last sighting, which `box` and `place` are of. */
  seen: Stamp;
  box: Box;
  place?: Place;
  /** Whether the drone has followed it. */
  followed: boolean;
  closed?: Stamp;
  /** Why it was closed. */
  why?: string;
}

export type IncidentChange = 'opened' | 'seen' | 'closed';

/** On the ground in the same metres as the fence, or in shares of the picture. */
export type ZoneOutline = { name: string; ground: Fence } | { name: string; picture: Point[] };

/** Why a consent ended. */
export interface Ending {
  /**
   * - `identity`: the tracker's box may have moved to another object.
   * - `takeover`: by the pilot, a failsafe, a ground station or another controller of the gimbal.
   * - `refused`: the autopilot did not enter the guided mode.
   * - `unsafe`: the fence, a parameter, the gimbal or a second autopilot.
   * - `limit`: one of the limits of unattended following.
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
    | 'unsafe'
    | 'limit';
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
  /** False on a fixed camera or a recording, with no link. */
  autopilot: boolean;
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
  /** The percentage left. */
  battery?: number;
  fence?: Fence;
  /** Zones on the ground appear once the drone's position is known. */
  zones: readonly ZoneOutline[];
  objects: readonly PlacedObject[];
  /** The open ones. */
  incidents: readonly Incident[];
  /** Absent unless it is configured. `why` says why it is off, or why it would not begin now. */
  unattended?: { on: boolean; why?: string };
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
    /** The id of its open incident. */
    incident?: string;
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
  | 'released'
  | 'incident-opened'
  | 'incident-closed'
  | 'unattended-on'
  | 'unattended-off';

export interface PatrolEvent {
  type: EventType;
  /**
   * `kestrel`, `unattended`, `pilot` (or a failsafe), `console ADDRESS`, `mavlink SYSTEM/COMPONENT`
   * or `api`.
   */
  by: string;
  detail?: string;
  /** Seconds since the service started. */
  uptime: number;
  /** By the autopilot's satellite clock; null until that is known. */
  utc: string | null;
  drone?: Place & { height: number };
  target?: { id: number; box?: Box } & Partial<Place>;
  /** The id of the incident that was opened or closed, or whose object was picked. */
  incident?: string;
}

export type Report = (type: EventType, by: string, detail?: string) => void;

/** The actor in what the service does by itself. */
export const SELF = 'kestrel';
/** The actor in what unattended following does. */
export const UNATTENDED = 'unattended';
/** Also a failsafe, or a ground station that commands the autopilot. */
export const PILOT = 'pilot';
export const AUTOPILOT = 'autopilot';
