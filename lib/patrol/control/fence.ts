import { clamp } from '../../support/box.js';
import { add, dot, length, level, scale, subtract, type Vector } from './geometry.js';

export type Fence = { centre: Vector; radius: number } | { corners: readonly Vector[] };

/** Metres short of the fence at which the drone stops, for wind and position error. */
const MARGIN = 3;
/** Near the fence, the drone stays this many seconds from it, which covers its lag. */
const APPROACH_SECONDS = 2;

function edgesOf(corners: readonly Vector[]): [Vector, Vector][] {
  return corners.map((corner, i) => [corner, corners[(i + 1) % corners.length]]);
}

export function isInside(fence: Fence, position: Vector): boolean {
  if ('radius' in fence) return length(level(subtract(position, fence.centre))) < fence.radius;
  const [north, east] = position;
  const crossed = edgesOf(fence.corners).filter(
    ([a, b]) =>
      a[0] > north !== b[0] > north &&
      east < a[1] + ((north - a[0]) * (b[1] - a[1])) / (b[0] - a[0]),
  );
  return crossed.length % 2 === 1;
}

/** From a position, the way to the nearest point of each part of the fence. */
function waysOut(fence: Fence, position: Vector): Vector[] {
  if ('radius' in fence) {
    const out = level(subtract(position, fence.centre));
    return length(out) > 0 ? [scale(out, fence.radius / length(out) - 1)] : [];
  }
  return edgesOf(fence.corners).map(([a, b]) => {
    const [edge, from] = [level(subtract(b, a)), level(subtract(a, position))];
    return add(from, edge, clamp(-dot(from, edge) / (dot(edge, edge) || 1), 0, 1));
  });
}

/** Metres from a position to the nearest edge: positive inside, and negative outside. */
export function depthIn(fence: Fence, position: Vector): number {
  if ('radius' in fence) return fence.radius - length(level(subtract(position, fence.centre)));
  const distance = Math.min(...waysOut(fence, position).map(length));
  return isInside(fence, position) ? distance : -distance;
}

/** The level velocity, slowed so that half the acceleration can stop it inside the fence. */
export function keepInside(
  fence: Fence,
  position: Vector,
  wanted: Vector,
  acceleration: number,
): Vector {
  const walls = waysOut(fence, position).map((way) => {
    const room = Math.max(length(way) - MARGIN, 0);
    const fastest = Math.min(room / APPROACH_SECONDS, Math.sqrt(acceleration * room));
    return { normal: scale(way, 1 / (length(way) || 1)), fastest };
  });
  const sliding = walls.reduce(
    (velocity, { normal, fastest }) =>
      add(velocity, normal, -Math.max(dot(velocity, normal) - fastest, 0)),
    wanted,
  );
  // In a sharp corner, sliding along one wall leads into another.
  const shares = walls.map(({ normal, fastest }) => {
    const speed = dot(sliding, normal);
    return speed > fastest + 1e-6 ? fastest / speed : 1;
  });
  return scale(sliding, Math.min(1, ...shares));
}
