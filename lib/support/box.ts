/** Pixels from the picture's top left corner. Values may be fractional. */
export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

export interface Point {
  x: number;
  y: number;
}

export interface Extent {
  width: number;
  height: number;
}

export function centreOf({ x, y, width, height }: Box): Point {
  return { x: x + width / 2, y: y + height / 2 };
}

export function boxAround({ x, y }: Point, width: number, height: number): Box {
  return { x: x - width / 2, y: y - height / 2, width, height };
}

export function shifted(box: Box, by: Point, times = 1): Box {
  return { ...box, x: box.x + times * by.x, y: box.y + times * by.y };
}

/** The side of a square of the same area. */
export function sizeOf({ width, height }: Box): number {
  return Math.sqrt(width * height);
}

function sharedArea(a: Box, b: Box): number {
  const width = Math.min(a.x + a.width, b.x + b.width) - Math.max(a.x, b.x);
  const height = Math.min(a.y + a.height, b.y + b.height) - Math.max(a.y, b.y);
  return width > 0 && height > 0 ? width * height : 0;
}

/** Intersection over union. */
export function overlap(a: Box, b: Box): number {
  const shared = sharedArea(a, b);
  return shared && Math.min(shared / (a.width * a.height + b.width * b.height - shared), 1);
}

/** The share of a box that lies in another. */
export function coveredShare(box: Box, by: Box): number {
  const shared = sharedArea(box, by);
  return shared && Math.min(shared / (box.width * box.height), 1);
}

/** The box that is a `share` of the way from one to another. */
export function mixBoxes(from: Box, to: Box, share: number): Box {
  const mix = (key: keyof Box): number => from[key] + share * (to[key] - from[key]);
  return { x: mix('x'), y: mix('y'), width: mix('width'), height: mix('height') };
}

export function clamp(value: number, lowest: number, highest: number): number {
  return Math.min(Math.max(value, lowest), highest);
}

/** The way from one box's centre to another's. */
export function travelBetween(from: Box, to: Box): Point {
  const [p, q] = [centreOf(from), centreOf(to)];
  return { x: q.x - p.x, y: q.y - p.y };
}

/** The part of a box that is in a frame. */
export function clipped({ x, y, width, height }: Box, frame: Extent): Box {
  const [left, top] = [clamp(x, 0, frame.width), clamp(y, 0, frame.height)];
  const [right, bottom] = [clamp(x + width, 0, frame.width), clamp(y + height, 0, frame.height)];
  return { x: left, y: top, width: right - left, height: bottom - top };
}

export function holdsCentre(region: Box, box: Box): boolean {
  const { x, y } = centreOf(box);
  return (
    x > region.x && y > region.y && x < region.x + region.width && y < region.y + region.height
  );
}
