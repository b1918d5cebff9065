import type { Likelihood } from '../../model/index.js';
import {
  boxAround,
  centreOf,
  clamp,
  sizeOf,
  travelBetween,
  type Box,
  type Extent,
  type Point,
} from '../../support/box.js';
import { SETTINGS } from '../settings.js';
import type { CameraMotion } from './observation.js';

type Noise = Likelihood['motion'];

/** A constant-velocity Kalman filter of a box's centre. Both axes share one covariance. */
export interface Motion {
  box: Box;
  /** Over the scene, in pixels a second. */
  velocity: Point;
  /** Of the centre, of the centre with the velocity, and of the velocity. */
  covariance: [place: number, cross: number, speed: number];
  /** The variance that the velocity gains, in sizes² a second³. It follows the filter's errors. */
  agility: number;
}

const MOST_AGILITY = 1e4;
/** Keeps sides and variances finite under any camera motion. */
const [SHORTEST, LONGEST] = [2, 1e5];

/** The sum of the sides' log ratios, without their signs. */
export function resizeOf(from: Extent, to: Extent): number {
  return Math.abs(Math.log(to.width / from.width)) + Math.abs(Math.log(to.height / from.height));
}

/** The log ratio of the sizes, without its sign. */
export function growthOf(from: Extent, to: Extent): number {
  return Math.abs(Math.log((to.width * to.height) / (from.width * from.height))) / 2;
}

export function startMotion(box: Box, { noise }: Noise): Motion {
  const [size, { firstSpeed }] = [sizeOf(box), SETTINGS];
  return {
    box,
    velocity: { x: 0, y: 0 },
    covariance: [(noise * size) ** 2, 0, (firstSpeed * size) ** 2],
    agility: firstSpeed ** 2,
  };
}

/** The velocity fades, so an object that stays unseen comes to rest. */
export function predictMotion(
  motion: Motion,
  seconds: number,
  { affine: [a, b, c, d, e, f], variance, scale = [1, 1] }: CameraMotion,
  noise: Noise,
): Motion {
  const { box, velocity, covariance, agility } = motion;
  const fade = SETTINGS.velocityMemory;
  const kept = Math.exp(-seconds / fade);
  const travel = fade * (1 - kept);
  const centre = centreOf(box);
  const [x, y] = [centre.x + travel * velocity.x, centre.y + travel * velocity.y];
  const width = clamp(box.width * scale[0], SHORTEST, LONGEST);
  const height = clamp(box.height * scale[1], SHORTEST, LONGEST);
  const area = width * height;
  const [place, cross, speed] = covariance.map((v) => (v * area) / (box.width * box.height));
  const push = (Math.max(agility, noise.agility) * area * fade * (1 - kept * kept)) / 2;
  const drift = (push * travel * seconds) / 3 + noise.jitter * area * seconds + variance;
  return {
    box: boxAround({ x: a * x + b * y + c, y: d * x + e * y + f }, width, height),
    velocity: {
      x: kept * (a * velocity.x + b * velocity.y),
      y: kept * (d * velocity.x + e * velocity.y),
    },
    covariance: [
      Math.min(place + 2 * travel * cross + travel * travel * speed + drift, LONGEST ** 2),
      kept * (cross + travel * speed) + (push * travel) / 2,
      kept * kept * speed + push,
    ],
    agility,
  };
}

/**
 * The variance of a measured centre about the predicted one, and the square of their distance in
 * deviations. A box that has lost a part of its object has its centre off too.
 */
export function innovation(
  { box, covariance }: Motion,
  seen: Box,
  { noise, cut: share }: Noise,
): { variance: number; distance: number } {
  const cut = share * ((seen.width - box.width) ** 2 + (seen.height - box.height) ** 2);
  const variance = covariance[0] + noise ** 2 * box.width * box.height + cut;
  const { x, y } = travelBetween(box, seen);
  return { variance, distance: (x * x + y * y) / variance };
}

/** `trust` is how well the box fits an object, and `covered` its greatest IoU with another. */
export function correctMotion(
  motion: Motion,
  seen: Box,
  trust: number,
  covered: number,
  noise: Noise,
): Motion {
  const { box, velocity, covariance } = motion;
  const { variance, distance } = innovation(motion, seen, noise);
  // A step far beyond the filter's deviation is a jump, and says little of the velocity.
  const jump = Math.max(distance / SETTINGS.jumpDistance ** 2 - 1, 0) * variance;
  const [place, cross, speed] = [covariance[0] + jump, covariance[1], covariance[2]];
  const total = variance + jump + noise.overlap * covered * box.width * box.height;
  const [gain, speedGain] = [place / total, cross / total];
  const [centre, step] = [centreOf(box), travelBetween(box, seen)];
  const sizeGain =
    (trust * (1 - covered) * noise.sizeGain) / (1 + (resizeOf(box, seen) / noise.sizeJump) ** 2);
  const grow = (from: number, to: number): number => from * (to / from) ** Math.min(sizeGain, 1);
  const surprise = Math.min(distance, SETTINGS.jumpDistance ** 2) / 2 - 1;
  const agility = motion.agility * Math.exp(SETTINGS.agilityRate * surprise);
  return {
    box: boxAround(
      { x: centre.x + gain * step.x, y: centre.y + gain * step.y },
      grow(box.width, seen.width),
      grow(box.height, seen.height),
    ),
    velocity: { x: velocity.x + speedGain * step.x, y: velocity.y + speedGain * step.y },
    covariance: [(1 - gain) * place, (1 - gain) * cross, Math.max(speed - speedGain * cross, 0)],
    agility: clamp(agility, noise.agility, MOST_AGILITY),
  };
}

/** The one filter with the mean and the variance of a mixture of two, of which `b` is a `share`. */
export function mergeMotions(a: Motion, b: Motion, share: number): Motion {
  const mix = (from: number, to: number): number => from + share * (to - from);
  const [p, q] = [centreOf(a.box), centreOf(b.box)];
  const apart = (share * (1 - share) * ((p.x - q.x) ** 2 + (p.y - q.y) ** 2)) / 2;
  const [place, cross, speed] = a.covariance.map((value, i) => mix(value, b.covariance[i]));
  const centre = { x: mix(p.x, q.x), y: mix(p.y, q.y) };
  return {
    box: boxAround(centre, mix(a.box.width, b.box.width), mix(a.box.height, b.box.height)),
    velocity: { x: mix(a.velocity.x, b.velocity.x), y: mix(a.velocity.y, b.velocity.y) },
    covariance: [place + apart, cross, speed],
    agility: mix(a.agility, b.agility),
  };
}

/** The chance that the centre lies in a region, by the logistic approximation of the normal curve. */
export function chanceWithin({ box, covariance }: Motion, region: Box): number {
  const { x, y } = centreOf(box);
  const slope = 1.7 / Math.sqrt(covariance[0]);
  const below = (edge: number): number => 1 / (1 + Math.exp(-slope * edge));
  const across = below(region.x + region.width - x) - below(region.x - x);
  return across * (below(region.y + region.height - y) - below(region.y - y));
}
