import type { Extent } from '../../../support/box.js';
import { isSameObject, objectsBesideTarget } from '../../evidence/shown.js';
import type { ZoneOutline } from '../../state.js';
import type { PictureLabel } from '../protocol.js';
import { COLOURS, type Mark, type Outline } from './viewer/marks.js';

function objectMarks(label: PictureLabel): Mark[] {
  return objectsBesideTarget(label).map(({ id, box, kind, incident }) => ({
    id,
    box,
    colour: incident ? COLOURS.incident : COLOURS.object,
    label: incident && kind,
    choosable: true,
  }));
}

/** The detected objects, the target's box, and those of the other objects that may be the target. */
export function marksOf(label: PictureLabel): Mark[] {
  if (!label.result) return objectMarks(label);
  const { box, status, confidence, alternatives = [] } = label.result;
  const offered = alternatives.map(({ box, probability }) => ({
    box,
    colour: COLOURS.other,
    label: probability.toFixed(2),
    below: true,
    choosable: true,
  }));
  const objects = objectMarks(label).filter(
    (mark) => !offered.some((other) => isSameObject(mark.box, other.box)),
  );
  const others = [...objects, ...offered];
  const own = {
    box,
    colour: COLOURS[status],
    label: `${status} ${confidence.toFixed(2)}`,
    dashed: status === 'lost',
    // Otherwise a tap on it would go to an object beside it. A lost box is only a guess.
    choosable: others.length > 0 && status !== 'lost',
  };
  return [...others, own];
}

/** The zones that lie in the picture. */
export function outlinesOf(zones: readonly ZoneOutline[], { width, height }: Extent): Outline[] {
  return zones.flatMap((zone) => {
    if (!('picture' in zone)) return [];
    const corners = zone.picture.map(({ x, y }) => ({ x: x * width, y: y * height }));
    return { corners, colour: COLOURS.incident, label: zone.name };
  });
}
