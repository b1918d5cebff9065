import type { Extent } from '../../support/box.js';
import type { Timeline } from '../../video/stills.js';

/** The reply to `GET /source`. */
export interface PickerSource {
  name: string;
  timeline?: Timeline;
  mostTargets: number;
}

/** What the header of a reply to `GET /picture` holds. */
export interface StillLabel extends Extent {
  /** Names the frame in later requests. */
  still: number;
  position: number;
}
