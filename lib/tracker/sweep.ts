import type { Point } from '../support/box.js';
import type { Extent } from './patch.js';
import type { Search } from './state.js';

type Sweep = Search['sweep'];

/** A sweep's patches are this share of their side apart, so that a target is whole in one. */
export const PITCH = 0.7;
/** The places in the ring of a square spiral that is next to its centre. */
const FIRST_RING = 8;

/** The place of a step along a square spiral. Step 0 is beside the centre, which is left out. */
function spiral(step: number): Point & { ring: number } {
  const ring = Math.floor((Math.sqrt(step + 1) + 1) / 2);
  const along = step + 1 - (2 * ring - 1) ** 2;
  const offset = (along % (2 * ring)) - ring + 1;
  const [x, y] = [
    [ring, offset],
    [-offset, ring],
    [-ring, -offset],
    [offset, -ring],
  ][Math.floor(along / (2 * ring))];
  return { x, y, ring };
}

export function startSweep(origin: Point): Sweep {
  return { origin, near: 0, far: 0, passes: 0 };
}

/** The next of the places around `centre` that lie within the frame, if any do. */
export function nextNear(
  sweep: Sweep,
  centre: Point,
  pitch: number,
  frame: Extent,
): Point | undefined {
  for (let tried = 0; tried < FIRST_RING; tried++) {
    const place = placeOf(sweep.near++ % FIRST_RING, centre, pitch, frame);
    if (place) return place;
  }
  return undefined;
}

/**
 * The next place in a pass outwards over the whole frame, or up to a `radius`. Nothing at the end
 * of a pass; the next one starts from `centre`.
 */
export function nextFar(
  sweep: Sweep,
  centre: Point,
  pitch: number,
  frame: Extent,
  radius = Infinity,
): Point | undefined {
  const { x, y } = sweep.origin;
  const rings = Math.min(Math.max(x, y, frame.width - x, frame.height - y), radius) / pitch + 0.5;
  while (spiral(sweep.far).ring < rings) {
    const place = placeOf(sweep.far++, sweep.origin, pitch, frame);
    if (place) return place;
  }
  Object.assign(sweep, { origin: centre, far: 0, passes: sweep.passes + 1 });
  return undefined;
}

function placeOf(step: number, origin: Point, pitch: number, frame: Extent): Point | undefined {
  const cell = spiral(step);
  const [x, y] = [origin.x + cell.x * pitch, origin.y + cell.y * pitch];
  const outside = Math.max(-x, -y, x - frame.width, y - frame.height);
  return outside < pitch / 2 ? { x, y } : undefined;
}
