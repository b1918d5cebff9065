import { clamp } from '../../support/box.js';
import { type Command, STILL } from '../control/follow.js';
import {
  add,
  atMost,
  compose,
  DEGREE,
  rotate,
  rotation,
  type Rotation,
  scale,
  subtract,
  type Vector,
  wrap,
  ZERO,
} from '../control/geometry.js';

const GRAVITY = 9.81;
/** The seconds in which each part covers most of the way to what it is asked for. */
const LAG = { velocity: 0.6, thrust: 0.15, yaw: 0.25, gimbal: 0.06, windEstimate: 2 };
const MOST_ACCELERATION = 5;
/** Acceleration for each metre a second of airspeed. */
const DRAG = 0.15;

/** A multicopter with a velocity controller, and a gimbal that holds its direction in the world. */
export class Copter {
  velocity = ZERO;
  /** What the autopilot asks of the airframe and of the gimbal. */
  demand: Command = STILL;
  readonly gimbal: { pitch: number; yaw: number; pitchRate: number; yawRate: number };
  yawRate = 0;
  #thrust = ZERO;
  /** The drag that the controller has learned to cancel, so that only gusts push it off. */
  #expectedDrag = ZERO;

  /** `tilt` is the camera's, in degrees below level. */
  constructor(
    public position: Vector,
    public heading: number,
    private readonly mount: { mount: 'gimbal' | 'fixed'; tilt: number },
  ) {
    this.gimbal = { pitch: -mount.tilt * DEGREE, yaw: heading, pitchRate: 0, yawRate: 0 };
  }

  get attitude(): { yaw: number; pitch: number; roll: number } {
    const [forward, right] = rotate(rotation(-this.heading), this.#thrust);
    return {
      yaw: this.heading,
      pitch: -Math.atan(forward / GRAVITY),
      roll: Math.atan(right / GRAVITY),
    };
  }

  get camera(): Rotation {
    const { yaw, pitch, roll } = this.attitude;
    return this.mount.mount === 'gimbal'
      ? rotation(this.gimbal.yaw, this.gimbal.pitch)
      : compose(rotation(yaw, pitch, roll), rotation(0, this.gimbal.pitch));
  }

  step(seconds: number, wind: Vector): void {
    const { demand, gimbal } = this;
    const ease = (from: Vector, to: Vector, lag: number) =>
      add(from, subtract(to, from), seconds / lag);
    const drag = scale(subtract(wind, this.velocity), DRAG);
    const wanted = scale(subtract(demand.velocity, this.velocity), 1 / LAG.velocity);
    this.#expectedDrag = ease(this.#expectedDrag, drag, LAG.windEstimate);
    const thrust = atMost(subtract(wanted, this.#expectedDrag), MOST_ACCELERATION);
    this.#thrust = ease(this.#thrust, thrust, LAG.thrust);
    this.velocity = add(this.velocity, add(this.#thrust, drag), seconds);
    this.position = add(this.position, this.velocity, seconds);
    this.yawRate += ((demand.yawRate - this.yawRate) * seconds) / LAG.yaw;
    this.heading = wrap(this.heading + this.yawRate * seconds);
    if (this.mount.mount === 'fixed') return;
    gimbal.pitchRate += ((demand.gimbal.pitchRate - gimbal.pitchRate) * seconds) / LAG.gimbal;
    gimbal.yawRate += ((demand.gimbal.yawRate - gimbal.yawRate) * seconds) / LAG.gimbal;
    gimbal.pitch = clamp(gimbal.pitch + gimbal.pitchRate * seconds, -90 * DEGREE, 10 * DEGREE);
    gimbal.yaw = wrap(gimbal.yaw + gimbal.yawRate * seconds);
  }
}
