import type { Paths } from '../evidence/paths.js';
import type { IncidentRecord } from '../evidence/record.js';
import type { PatrolEvent, PatrolState, PlacedObject, TargetResult } from '../state.js';

export type Path = [north: number, east: number][];

/** The reply to `GET /state`. */
export interface ConsoleState extends PatrolState {
  paths: { drone: Path; target: Path };
  events: PatrolEvent[];
  /** Whether past incidents and flights can be asked for. */
  review: boolean;
}

/** A page of `GET /incidents` or `GET /flights`, the newest first. */
export interface Listing<Item> {
  total: number;
  items: Item[];
  /** The `before` that gives the next page, if there is one. */
  next?: number;
}

/** The reply to `GET /incidents/ID`. */
export interface IncidentDetails extends IncidentRecord {
  paths?: Paths;
}

/** With no text of the user's, since it goes in a header. */
export type ShownObject = Pick<PlacedObject, 'id' | 'kind' | 'box' | 'incident'>;

export const PICTURE_HEADER = 'kestrel-picture';

/** What the header of a reply to `GET /picture` holds. */
export interface PictureLabel {
  /** Counts the pictures. */
  serial: number;
  /** The frame's id and size. */
  frame: number;
  width: number;
  height: number;
  /** The pick, and its result in this very frame. */
  target?: number;
  result?: TargetResult;
  /** What the detector's latest pass saw. */
  objects: readonly ShownObject[];
  /** Seconds from the exposure until this reply. */
  age: number;
  /** Seconds from the request until this reply. */
  waited: number;
}
