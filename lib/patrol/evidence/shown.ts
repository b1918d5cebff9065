import { type Box, overlap } from '../../support/box.js';
import type { TargetResult } from '../state.js';

/** Boxes that overlap by this much are taken for one object. */
const SAME_OBJECT = 0.3;

export const isSameObject = (a: Box, b: Box): boolean => overlap(a, b) >= SAME_OBJECT;

/** The detected objects, without the one that the tracker's box already marks. */
export function objectsBesideTarget<Shown extends { box: Box }>({
  objects,
  result,
}: {
  objects: readonly Shown[];
  result?: TargetResult;
}): Shown[] {
  return objects.filter(
    ({ box }) => !result || result.status === 'lost' || !isSameObject(box, result.box),
  );
}
