import { type Box, centreOf, clamp } from '../../support/box.js';
import { type Config, type ConfigInput, parseConfig } from '../config.js';
import { type GroundTrack, TargetEstimate } from './estimate.js';
import { type Fence, isInside, keepInside } from './fence.js';
import {
  add,
  atMost,
  DEGREE,
  dot,
  headingOf,
  length,
  type Lens,
  level,
  rayThrough,
  rotate,
  rotation,
  type Rotation,
  scale,
  subtract,
  type Vector,
  wrap,
  ZERO,
} from './geometry.js';
import { meet } from './ground.js';

/** The drone at one moment. The ground is at 0, so the third part of a position is negative. */
export interface Pose {
  time: number;
  /** Radians from north. */
  heading: number;
  camera: Rotation;
  /** Absent when the telemetry is stale. */
  motion?: { position: Vector; velocity: Vector };
}

export interface Sighting {
  box: Box;
  lens: Lens;
  /** When the picture was taken. */
  then: Pose;
  now: Pose;
}

/** Leave to fly: where, and at what height. Without it only the gimbal turns. */
export interface Clearance {
  fence: Fence;
  height: number;
}

/** Metres and radians a second; north, east and down; right and up. */
export interface Command {
  velocity: Vector;
  yawRate: number;
  gimbal: { pitchRate: number; yawRate: number };
}

export const STILL: Command = { velocity: ZERO, yawRate: 0, gimbal: { pitchRate: 0, yawRate: 0 } };

/** Each is the share of an error that is taken out in a second. */
const GAINS = { gimbal: 2.5, yaw: 1.2, distance: 0.4, height: 0.5 };
/** Almost straight below, a target's bearing means little; this keeps the turn gentle there. */
const LEAST_FORWARD = 0.3;
/** Seconds of acceleration that one command may add, at most and when setting off. */
const [LONGEST_STEP, FIRST_STEP] = [0.25, 0.04];

/** How far to turn right and up from a heading, to look along a direction. */
function anglesTo(direction: Vector, heading: number) {
  const [forward, right, down] = rotate(rotation(-heading), direction);
  const yaw = Math.atan2(right, Math.max(forward, LEAST_FORWARD * length(direction)));
  return { yaw, pitch: Math.atan2(-down, Math.sign(forward || 1) * Math.hypot(forward, right)) };
}

/** Turns sightings of one target into commands. It does no I/O and reads no clock. */
export class FollowController {
  readonly #config: Config;
  readonly #estimate = new TargetEstimate();
  #last?: { time: number; velocity: Vector };

  constructor(config: ConfigInput = {}) {
    this.#config = parseConfig(config);
  }

  /** Says that zero was sent, so that the next command accelerates from rest. */
  halt(): void {
    this.#last = undefined;
  }

  /** `target` is its place and speed by now, unless the view or the telemetry cannot give them. */
  update(sighting: Sighting, clearance?: Clearance): { command: Command; target?: GroundTrack } {
    const { box, lens, then, now } = sighting;
    const ray = rayThrough(centreOf(box), lens, then.camera);
    const located = this.#locate(ray, then, now);
    const { target, line = ray, drift = ZERO } = located ?? {};
    const velocity = located && clearance ? this.#fly(located.target, now, clearance) : ZERO;
    const rates = this.#turn(line, drift, now);
    const command = { velocity, yawRate: clearance ? rates.yawRate : 0, gimbal: rates.gimbal };
    const sound = Number.isFinite(
      length(velocity) + rates.yawRate + rates.gimbal.pitchRate + rates.gimbal.yawRate,
    );
    this.#last = sound ? { time: now.time, velocity } : undefined;
    return sound ? { command, target } : { command: STILL };
  }

  /** Also gives the line of sight by now, and how fast its far end moves against the near one. */
  #locate(ray: Vector, then: Pose, now: Pose) {
    const seen = then.motion && meet(ray, then.motion.position, this.#config);
    if (!seen || !now.motion || !Number.isFinite(then.time)) return;
    const { position, velocity } = this.#estimate.update(then.time, level(seen));
    const age = now.time - then.time;
    return {
      target: { position: add(position, velocity, age), velocity },
      line: subtract(add(seen, velocity, age), now.motion.position),
      drift: subtract(velocity, now.motion.velocity),
    };
  }

  #turn(line: Vector, drift: Vector, now: Pose) {
    const { camera, limits } = this.#config;
    const bound = (rate: number, degrees: number) =>
      clamp(rate, -degrees * DEGREE, degrees * DEGREE);
    const heading = headingOf(now.camera);
    const looking = anglesTo(rotate(now.camera, [1, 0, 0]), heading);
    const wanted = anglesTo(line, heading);
    const instant = 0.01;
    const soon = anglesTo(add(line, drift, instant), heading);
    const sweep = (axis: 'yaw' | 'pitch') => wrap(soon[axis] - wanted[axis]) / instant;

    const turn = GAINS.yaw * wrap(heading + wanted.yaw - now.heading) + sweep('yaw');
    const yawRate = bound(turn, limits.yawRate);
    if (camera.mount === 'fixed') return { yawRate, gimbal: STILL.gimbal };
    const pitch = GAINS.gimbal * wrap(wanted.pitch - looking.pitch) + sweep('pitch');
    const gimbal = {
      pitchRate: bound(pitch, limits.gimbalRate),
      yawRate: bound(GAINS.gimbal * wanted.yaw + sweep('yaw'), limits.gimbalRate),
    };
    return { yawRate, gimbal };
  }

  #fly(target: GroundTrack, { time, motion }: Pose, { fence, height }: Clearance): Vector {
    if (!motion || !isInside(fence, motion.position)) return ZERO;
    const { camera, follow, limits } = this.#config;
    const { position } = motion;
    // A fixed camera centres its target only at the distance that its tilt gives.
    const centring = camera.mount === 'fixed' ? -position[2] / Math.tan(camera.tilt * DEGREE) : 0;
    const gap = level(subtract(target.position, position));
    const towards = scale(gap, 1 / (length(gap) || 1));
    const excess = dot(gap, towards) - Math.max(follow.standOff, centring);
    const chase = atMost(add(target.velocity, towards, GAINS.distance * excess), limits.speed);
    const [north, east] = keepInside(fence, position, chase, limits.acceleration);

    const tooHigh = -position[2] - clamp(height, limits.minHeight, limits.maxHeight);
    const down = clamp(GAINS.height * tooHigh, -limits.climbRate, limits.climbRate);
    const last = this.#last ?? { time: time - FIRST_STEP, velocity: ZERO };
    const step = clamp(time - last.time, 0, LONGEST_STEP);
    const change = subtract([north, east, down], last.velocity);
    return add(last.velocity, atMost(change, limits.acceleration * step));
  }
}
