import type { PatrolEvent, PatrolState, TargetResult } from '../state.js';

export type Path = [north: number, east: number][];

/** The reply to `GET /state`. */
export interface ConsoleState extends PatrolState {
  paths: { drone: Path; target: Path };
  events: PatrolEvent[];
}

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
  /** Seconds from the exposure until this reply. */
  age: number;
  /** Seconds from the request until this reply. */
  waited: number;
}
