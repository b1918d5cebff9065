import type { Kind } from '../../model/index.js';
import { clipped, type Box, type Extent } from '../../support/box.js';
import { WATCH } from './settings.js';
import type { Scene } from './tracks.js';

export interface WatchedObject {
  /** From 0. An id is never given to a second object. */
  id: number;
  kind: Kind;
  /** Within the frame. */
  box: Box;
  /** `uncertain` when the last look missed the object, and the box is where it should be. */
  status: 'tracking' | 'uncertain';
  /** From 0 to 1: its detections' recent score, which fades while it is missed. */
  confidence: number;
}

/** The objects in view, by id. `usualKind` is for those whose detections named none. */
export function objectsOf({ tracks }: Scene, frame: Extent, usualKind: Kind): WatchedObject[] {
  return tracks
    .flatMap(({ id, kind = usualKind, motion, missed, unseen, score }): WatchedObject[] => {
      if (id === undefined || (missed && unseen > WATCH.coast)) return [];
      const box = clipped(motion.box, frame);
      if (box.width * box.height === 0) return [];
      const confidence = missed ? score * Math.exp(-unseen / WATCH.coast) : score;
      return [{ id, kind, box, status: missed ? 'uncertain' : 'tracking', confidence }];
    })
    .sort((a, b) => a.id - b.id);
}
