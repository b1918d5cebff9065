import { type Box, clamp, type Point } from '../../../../support/box.js';

export function distance(a: Point, b: Point): number {
  return Math.hypot(a.x - b.x, a.y - b.y);
}

/** Zero inside the box. */
export function distanceToBox(point: Point, { x, y, width, height }: Box): number {
  return distance(point, { x: clamp(point.x, x, x + width), y: clamp(point.y, y, y + height) });
}

export function boxBetween(a: Point, b: Point): Box {
  const [x, y] = [Math.min(a.x, b.x), Math.min(a.y, b.y)];
  return { x, y, width: Math.abs(a.x - b.x), height: Math.abs(a.y - b.y) };
}
