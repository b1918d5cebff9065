import { common } from 'node-mavlink';
import { clamp } from '../../support/box.js';
import type { Clock } from '../clock.js';
import { type Config, fieldOfView } from '../config.js';
import type { Fence } from '../control/fence.js';
import type { Pose } from '../control/follow.js';
import {
  add,
  betweenRotations,
  compose,
  DEGREE,
  headingOf,
  type Place,
  rotation,
  type Rotation,
  scale,
  subtract,
  toMetres,
  type Vector,
} from '../control/geometry.js';
import { Timeline } from '../control/timeline.js';
import { COMPONENT, type Link, type Sender } from './link.js';

/** Seconds after which a measurement is stale. */
const LIFE = 0.25;
/** A gimbal that reports slowly is given two of its intervals, up to this. */
const LONGEST_GIMBAL_LIFE = 0.5;
const BATTERY_LIFE = 5;
const USUAL_RADIUS = 200;
/** An autopilot without a satellite fix reports a date before this, in milliseconds. */
const EARLIEST_UTC = Date.UTC(2020, 0);
const LATEST_UTC = Date.UTC(2200, 0);
const { YAW_IN_EARTH_FRAME, YAW_IN_VEHICLE_FRAME, YAW_LOCK } = common.GimbalDeviceFlags;

const mix = (from: Vector, to: Vector, share: number) => add(from, subtract(to, from), share);

/** Where the drone was and where its camera pointed, over the last seconds. */
export class Telemetry {
  /** The first position heard, from which metres are counted. */
  origin?: Place;
  /** Home's height above sea level. */
  groundAltitude = NaN;
  /** When the drone's attitude last came. */
  attitudeHeard = -Infinity;
  #home?: Place;
  #utcOffset?: number;
  #gimbalHeard = -Infinity;
  #battery?: { percent: number; heard: number };
  readonly #attitude = new Timeline(LIFE, betweenRotations);
  readonly #gimbal = new Timeline(LIFE, betweenRotations);
  readonly #motion = new Timeline<Required<Pose>['motion']>(LIFE, (from, to, share) => ({
    position: mix(from.position, to.position, share),
    velocity: mix(from.velocity, to.velocity, share),
  }));
  readonly #zoom = new Timeline<number>(Infinity, (earlier) => earlier);

  constructor(
    link: Link,
    private readonly clock: Clock,
    private readonly config: Config,
    isAutopilot: (sender: Sender) => boolean,
  ) {
    this.setFieldOfView(config.camera.fieldOfView);
    link.on(common.Attitude, ({ yaw, pitch, roll }, sender) => {
      if (!isAutopilot(sender) || !Number.isFinite(yaw + pitch + roll)) return;
      this.attitudeHeard = clock.now();
      this.#attitude.add(clock.now(), rotation(yaw, pitch, roll));
    });
    link.on(common.GlobalPositionInt, ({ lat, lon, alt, relativeAlt, vx, vy, vz }, sender) => {
      const place = placeOf(lat, lon);
      if (!isAutopilot(sender) || !place) return;
      this.groundAltitude = (alt - relativeAlt) / 1000;
      this.#motion.add(clock.now(), {
        position: toMetres(place, (this.origin ??= place), relativeAlt / 1000),
        velocity: scale([vx, vy, vz], 0.01),
      });
    });
    link.on(common.HomePosition, ({ latitude, longitude }, sender) => {
      if (isAutopilot(sender)) this.#home = placeOf(latitude, longitude);
    });
    link.on(common.SystemTime, ({ timeUnixUsec }, sender) => {
      const utc = Number(timeUnixUsec) / 1000;
      const plausible = utc > EARLIEST_UTC && utc < LATEST_UTC;
      if (isAutopilot(sender) && plausible) this.#utcOffset = utc - clock.now() * 1000;
    });
    link.on(common.SysStatus, ({ batteryRemaining: percent }, sender) => {
      if (!isAutopilot(sender)) return;
      this.#battery = percent >= 0 && percent <= 100 ? { percent, heard: clock.now() } : undefined;
    });
    link.on(common.CameraFovStatus, ({ hfov }, { system, component }) => {
      const aboard = system === link.system && component !== COMPONENT.companion;
      if (aboard && fieldOfView.safeParse(hfov).success) this.setFieldOfView(hfov);
    });
  }

  /** By the autopilot's clock, once it has a satellite fix. */
  get utc(): Date | undefined {
    return this.#utcOffset ? new Date(this.#utcOffset + this.clock.now() * 1000) : undefined;
  }

  /** The percentage left, unless the autopilot does not know it or has stopped saying. */
  get battery(): number | undefined {
    const { percent, heard = -Infinity } = this.#battery ?? {};
    return this.clock.now() - heard <= BATTERY_LIFE ? percent : undefined;
  }

  /** Unknown until the position is, and home too for a circle around it. */
  get fence(): Fence | undefined {
    const { origin } = this;
    const { polygon, centre = this.#home, radius = USUAL_RADIUS } = this.config.fence;
    if (!origin) return undefined;
    if (polygon) return { corners: polygon.map((corner) => toMetres(corner, origin)) };
    return centre && { centre: toMetres(centre, origin), radius };
  }

  setFieldOfView(degrees: number): void {
    this.#zoom.add(this.clock.now(), degrees);
  }

  fieldOfViewAt(time: number): number {
    return this.#zoom.at(time) ?? this.config.camera.fieldOfView;
  }

  attitudeAt(time: number): Rotation | undefined {
    return this.#attitude.at(time);
  }

  motionAt(time: number): Pose['motion'] {
    return this.#motion.at(time);
  }

  /** Nothing, if the attitude of the drone or of its gimbal is stale. */
  poseAt(time: number): Pose | undefined {
    const { mount, tilt } = this.config.camera;
    const body = this.#attitude.at(time);
    if (!body) return undefined;
    const camera =
      mount === 'fixed' ? compose(body, rotation(0, -tilt * DEGREE)) : this.#gimbal.at(time);
    return camera && { time, heading: headingOf(body), camera, motion: this.motionAt(time) };
  }

  /** `joints` is for a mount that reports its servos' angles, whatever its flags say. */
  hearGimbal(turn: Rotation, flags: number, joints: boolean): void {
    const now = this.clock.now();
    const body = this.#attitude.at(now);
    if (!body) return;
    const interval = now - this.#gimbalHeard;
    const life =
      interval > LONGEST_GIMBAL_LIFE ? LIFE : clamp(2.25 * interval, LIFE, LONGEST_GIMBAL_LIFE);
    this.#gimbalHeard = now;
    // Older gimbals set neither frame flag, and measure from north exactly when yaw is locked.
    const fromNorth =
      flags & YAW_IN_EARTH_FRAME || (flags & YAW_LOCK && !(flags & YAW_IN_VEHICLE_FRAME));
    const base = joints ? body : rotation(fromNorth ? 0 : headingOf(body));
    this.#gimbal.add(now, compose(base, turn), life);
  }
}

/** Zero for both means that there is no fix. */
function placeOf(latitude: number, longitude: number): Place | undefined {
  const known = (latitude !== 0 || longitude !== 0) && Math.abs(latitude) < 90e7;
  return known ? { latitude: latitude / 1e7, longitude: longitude / 1e7 } : undefined;
}
