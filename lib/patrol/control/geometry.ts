import type { Point } from '../../support/box.js';

/** North, east and down in the world; forward, right and down in a body or a camera. */
export type Vector = readonly [number, number, number];

/** A unit quaternion, w first, that turns a body's vectors into the world's. */
export type Rotation = readonly [number, number, number, number];

export interface Place {
  latitude: number;
  longitude: number;
}

export const DEGREE = Math.PI / 180;
export const ZERO: Vector = [0, 0, 0];
const METRES_PER_DEGREE = 6_378_137 * DEGREE;

export const add = (a: Vector, b: Vector, times = 1): Vector => [
  a[0] + times * b[0],
  a[1] + times * b[1],
  a[2] + times * b[2],
];
export const subtract = (a: Vector, b: Vector): Vector => add(a, b, -1);
export const scale = (a: Vector, times: number): Vector => add(ZERO, a, times);
export const dot = (a: Vector, b: Vector): number => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
export const length = (a: Vector): number => Math.sqrt(dot(a, a));
export const level = (a: Vector): Vector => [a[0], a[1], 0];

/** The vector, shortened if need be. */
export function atMost(a: Vector, longest: number): Vector {
  return length(a) > longest ? scale(a, longest / length(a)) : a;
}

/** The same angle, from -π to π. */
export function wrap(angle: number): number {
  return Math.atan2(Math.sin(angle), Math.cos(angle));
}

export function compose([a, b, c, d]: Rotation, [e, f, g, h]: Rotation): Rotation {
  return [
    a * e - b * f - c * g - d * h,
    a * f + b * e + c * h - d * g,
    a * g - b * h + c * e + d * f,
    a * h + b * g - c * f + d * e,
  ];
}

export const inverse = ([w, x, y, z]: Rotation): Rotation => [w, -x, -y, -z];

/** From radians: yaw to the right, then pitch up, then roll to the right. */
export function rotation(yaw: number, pitch = 0, roll = 0): Rotation {
  const { cos, sin } = Math;
  return compose(
    compose([cos(yaw / 2), 0, 0, sin(yaw / 2)], [cos(pitch / 2), 0, sin(pitch / 2), 0]),
    [cos(roll / 2), sin(roll / 2), 0, 0],
  );
}

export function rotate(turn: Rotation, vector: Vector): Vector {
  const [, x, y, z] = compose(compose(turn, [0, ...vector]), inverse(turn));
  return [x, y, z];
}

/** Yaw is read from the right-hand axis, which stays level when a camera looks straight down. */
export function headingOf(turn: Rotation): number {
  const [north, east] = rotate(turn, [0, 1, 0]);
  return Math.atan2(-north, east);
}

/** Radians above level. */
export function pitchOf(turn: Rotation): number {
  const [forward, , down] = rotate(compose(rotation(-headingOf(turn)), turn), [1, 0, 0]);
  return Math.atan2(-down, forward);
}

export function betweenRotations(from: Rotation, to: Rotation, share: number): Rotation {
  const side = from.reduce((sum, part, i) => sum + part * to[i], 0) < 0 ? -1 : 1;
  const [w, x, y, z] = from.map((part, i) => part + share * (side * to[i] - part));
  const size = Math.hypot(w, x, y, z);
  return [w / size, x / size, y / size, z / size];
}

/** A pinhole camera's picture. The field of view is horizontal, in degrees. */
export interface Lens {
  width: number;
  height: number;
  fieldOfView: number;
}

export function focalLength({ width, fieldOfView }: Lens): number {
  return width / 2 / Math.tan((fieldOfView * DEGREE) / 2);
}

/** The unit vector, in the world, along which a pixel looks. */
export function rayThrough({ x, y }: Point, lens: Lens, camera: Rotation): Vector {
  const ray: Vector = [focalLength(lens), x - lens.width / 2, y - lens.height / 2];
  return rotate(camera, scale(ray, 1 / length(ray)));
}

/** A place as metres from an origin, on a plane that touches the Earth there. */
export function toMetres(place: Place, origin: Place, height = 0): Vector {
  const east = wrap((place.longitude - origin.longitude) * DEGREE) / DEGREE;
  return [
    (place.latitude - origin.latitude) * METRES_PER_DEGREE,
    east * METRES_PER_DEGREE * Math.cos(origin.latitude * DEGREE),
    -height,
  ];
}

export function toPlace([north, east]: Vector, origin: Place): Place {
  const across = east / METRES_PER_DEGREE / Math.cos(origin.latitude * DEGREE);
  return {
    latitude: origin.latitude + north / METRES_PER_DEGREE,
    longitude: wrap((origin.longitude + across) * DEGREE) / DEGREE,
  };
}
