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

export interface PatrolState {
  phase: Phase;
  motionAllowed: boolean;
  /** Why `follow` would be refused now. */
  refusal?: string;
  /** Seconds until consent expires. */
  consent?: number;
  video: { live: boolean; width?: number; height?: number };
  /** Absent while the link is lost. */
  vehicle?: { autopilot?: string; mode: string; armed: boolean };
  drone?: Whereabouts;
  fence?: Fence;
  target?: {
    /** Counts the picks. */
    id: number;
    /** `lost` too while no fresh frames come. */
    status: Status | 'starting';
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
