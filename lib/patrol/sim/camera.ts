import type { Point } from '../../support/box.js';
import {
  dot,
  focalLength,
  type Lens,
  rotate,
  type Rotation,
  subtract,
  type Vector,
} from '../control/geometry.js';
import type { Projection } from './scene/projection.js';

/** The land's pixels to a metre. Its x runs east and its y south. */
export const LAND_SCALE = 18;
/** The land's pixel at the world's origin. */
export const LAND_ORIGIN: Point = { x: 1024, y: 640 };
/** Rays shallower than this end in haze. */
const LEAST_SLOPE = 0.03;

export function onLand([north, east]: Vector): Point {
  return { x: LAND_ORIGIN.x + east * LAND_SCALE, y: LAND_ORIGIN.y - north * LAND_SCALE };
}

/** A pinhole camera over the land. */
export class DroneView implements Projection {
  readonly width: number;
  readonly height: number;
  readonly #focal: number;
  readonly #forward: Vector;
  readonly #right: Vector;
  readonly #down: Vector;
  readonly #below: Point;

  constructor(
    lens: Lens,
    private readonly position: Vector,
    camera: Rotation,
  ) {
    this.width = lens.width;
    this.height = lens.height;
    this.#focal = focalLength(lens);
    this.#forward = rotate(camera, [1, 0, 0]);
    this.#right = rotate(camera, [0, 1, 0]);
    this.#down = rotate(camera, [0, 0, 1]);
    this.#below = onLand(position);
  }

  toLand({ x, y }: Point): Point | undefined {
    const u = (x - this.width / 2) / this.#focal;
    const v = (y - this.height / 2) / this.#focal;
    const slope = this.#along(2, u, v);
    if (slope < LEAST_SLOPE) return undefined;
    const reach = (-this.position[2] * LAND_SCALE) / slope;
    return {
      x: this.#below.x + reach * this.#along(1, u, v),
      y: this.#below.y - reach * this.#along(0, u, v),
    };
  }

  toFrame(place: Point, up = 0): Point {
    const line = this.#lineTo(place, up);
    const zoom = this.#focal / dot(line, this.#forward);
    return {
      x: this.width / 2 + zoom * dot(line, this.#right),
      y: this.height / 2 + zoom * dot(line, this.#down),
    };
  }

  zoomAt(place: Point): number {
    const depth = dot(this.#lineTo(place, 0), this.#forward);
    return depth > 2 ? this.#focal / depth / LAND_SCALE : 0;
  }

  #along(axis: number, u: number, v: number): number {
    return this.#forward[axis] + u * this.#right[axis] + v * this.#down[axis];
  }

  #lineTo({ x, y }: Point, up: number): Vector {
    const [north, east] = [LAND_ORIGIN.y - y, x - LAND_ORIGIN.x];
    return subtract([north / LAND_SCALE, east / LAND_SCALE, -up / LAND_SCALE], this.position);
  }
}
