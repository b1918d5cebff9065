import { type Box, centreOf, clamp, type Extent } from '../../support/box.js';
import { isInside } from '../control/fence.js';
import { type Place, toMetres, type Vector } from '../control/geometry.js';
import type { ZoneOutline } from '../state.js';
import type { Zone } from './settings.js';

/** Zones on the ground are left out until there is an origin to count metres from. */
export function outlinesOf(zones: readonly Zone[], origin: Place | undefined): ZoneOutline[] {
  return zones.flatMap(({ name, picture, polygon, centre, radius }): ZoneOutline[] => {
    if (picture) return [{ name, picture }];
    if (!origin) return [];
    if (centre && radius) return [{ name, ground: { centre: toMetres(centre, origin), radius } }];
    return [{ name, ground: { corners: (polygon ?? []).map((each) => toMetres(each, origin)) } }];
  });
}

/** The names of the zones that hold an object. In the picture, it is where its feet are. */
export function zonesHolding(
  outlines: readonly ZoneOutline[],
  { box, position }: { box: Box; position?: Vector },
  frame: Extent,
): string[] {
  // Feet below the picture count as on its last row.
  const within = (pixel: number, side: number) => clamp(pixel, 0.5, side - 0.5) / side;
  const feet: Vector = [
    within(box.y + box.height, frame.height),
    within(centreOf(box).x, frame.width),
    0,
  ];
  const holds = (outline: ZoneOutline) =>
    'ground' in outline
      ? position && isInside(outline.ground, position)
      : isInside({ corners: outline.picture.map(({ x, y }) => [y, x, 0]) }, feet);
  return outlines.filter(holds).map(({ name }) => name);
}
