import type { Shot } from './frames.js';
import type { PlacedObject, TargetResult } from './state.js';

/** A frame to show, with the result in it once a target is being tracked. */
export interface View {
  shot: Shot;
  /** Seconds from the exposure until now. */
  age: number;
  target?: number;
  result?: TargetResult;
  /** What the detector's latest pass saw, which may have been on an earlier frame. */
  objects: readonly PlacedObject[];
}
