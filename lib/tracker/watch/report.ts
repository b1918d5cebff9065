import type { Kind } from '../../model/index.js';
import { clipped, type Box, type Extent } from '../../support/box.js';
import type { Scene } from './scene.js';
import { WATCH } from './settings.js';
import { isInside } from './track.js';

export interface WatchedObject {
  /** From 0. An object that is missed for a few seconds comes back with the same one. */
  id: number;
  kind: Kind;
  /** Within the frame. */
  box: Box;
  /** `uncertain` when the object was missed or has not been in a recent crop. The box is where it should be. */
  status: 'tracking' | 'uncertain';
  /** From 0 to 1: its detections' recent score, which fades while it is missed. */
  confidence: number;
}

/** The objects in view, by id. `usualKind` is for those whose detections named none. */
export function objectsOf({ tracks }: Scene, frame: Extent, usualKind: Kind): WatchedObject[] {
  return tracks
    .flatMap((track): WatchedObject[] => {
      const { id, kind = usualKind, motion, doubt, evidence, score, unseen } = track;
      const box = clipped(motion.box, frame);
      const shows = unseen === 0 ? box.width * box.height > 0 : isInside(track, frame);
      if (id === undefined || !shows || evidence <= doubt * WATCH.fullEvidence) return [];
      const status = doubt > 0 || unseen > WATCH.trusted ? 'uncertain' : 'tracking';
      return [{ id, kind, box, status, confidence: score * (1 - doubt) }];
    })
    .sort((a, b) => a.id - b.id);
}
