import type { Point } from '../../support/box.js';
import type { Config } from '../config.js';
import {
  add,
  DEGREE,
  focalLength,
  inverse,
  length,
  type Lens,
  rayThrough,
  rotate,
  type Rotation,
  subtract,
  type Vector,
} from './geometry.js';

/** A camera as it took a picture. */
export interface Viewpoint {
  lens: Lens;
  camera: Rotation;
  position: Vector;
}

/** Where a ray meets the height of a target's middle, unless it is too near the horizon to say. */
export function meet(ray: Vector, from: Vector, { follow, limits }: Config): Vector | undefined {
  const above = -from[2] - follow.targetHeight / 2;
  const place = add(from, ray, above / ray[2]);
  const steep = ray[2] >= Math.sin(limits.horizon * DEGREE);
  return steep && above > 0 && Number.isFinite(length(place)) ? place : undefined;
}

/** The pixels by which something still, at a pixel of one picture, has moved in the next. */
export function sceneShift(
  pixel: Point,
  before: Viewpoint,
  { lens, camera, position }: Viewpoint,
  config: Config,
): Point | undefined {
  const place = meet(rayThrough(pixel, before.lens, before.camera), before.position, config);
  if (!place) return undefined;
  const [forward, right, down] = rotate(inverse(camera), subtract(place, position));
  const zoom = focalLength(lens) / forward;
  const x = lens.width / 2 + zoom * right - pixel.x;
  const y = lens.height / 2 + zoom * down - pixel.y;
  return forward > 0 && Math.hypot(x, y) < lens.width ? { x, y } : undefined;
}
