import { common } from 'node-mavlink';
import { type Command, STILL } from '../control/follow.js';
import {
  compose,
  DEGREE,
  headingOf,
  inverse,
  pitchOf,
  rotation,
  type Rotation,
  wrap,
} from '../control/geometry.js';
import { type Autopilot, PX4 } from '../mavlink/autopilots.js';
import { COMPONENT, type Link, type Sender } from '../mavlink/link.js';
import type { Copter } from './copter.js';

/** The component of PX4's MAVLink gimbal. */
export const GIMBAL = 154;
const NO_ONE: Sender = { system: 0, component: 0 };
/** The share of the way to a wanted angle that is covered in a second. */
const SLEW = 8;
/** Where centred sticks point ArduPilot's mount: midway between its default limits. */
const STICKS_CENTRED = -35 * DEGREE;
const MOUNT_YAW_OPTION = 214;
const { YAW_IN_EARTH_FRAME, YAW_IN_VEHICLE_FRAME, YAW_LOCK } = common.GimbalDeviceFlags;

/** A gimbal and its manager, with the habits of ArduPilot's or of PX4's. */
export class SimulatedMount {
  /** Who the manager says controls it. */
  owner = NO_ONE;
  /** A dead one moves no more, and its last attitude is still reported. */
  dead = false;
  /** Whether ArduPilot points it by the RC sticks. */
  obeysSticks = false;
  /** The last rate stands for ever, and so does the lock, as on the least forgiving firmware. */
  #rates = STILL.gimbal;
  #locked = false;
  /** Radians that it has yet to turn, besides the rates. */
  #left = { pitch: 0, yaw: 0 };
  #stick?: number;
  #reported: Rotation = rotation(0);
  readonly #device: number;

  constructor(
    private readonly link: Link,
    private readonly kind: Autopilot,
    private readonly copter: Copter,
    private readonly parameters: Record<string, number>,
  ) {
    this.#device = kind === PX4 ? GIMBAL : 1;
    // ArduPilot obeys anyone.
    const obeys = (message: { targetSystem: number; gimbalDeviceId: number }, sender: Sender) =>
      message.targetSystem === link.system &&
      [0, this.#device].includes(message.gimbalDeviceId) &&
      (kind !== PX4 || sender.component === this.owner.component);
    link.on(common.GimbalManagerSetAttitude, (message, sender) => {
      if (!obeys(message, sender)) return;
      const { q, flags, angularVelocityY: pitchRate, angularVelocityZ: yawRate } = message;
      if (Number.isNaN(q[0])) return this.#turn({ pitchRate, yawRate }, flags);
      const wanted: Rotation = [q[0], q[1], q[2], q[3]];
      this.#turn(STILL.gimbal, flags);
      this.#aim(pitchOf(wanted), headingOf(wanted) + (this.#locked ? 0 : copter.heading));
    });
    link.on(common.GimbalManagerSetPitchyaw, (message, sender) => {
      if (kind !== PX4 && obeys(message, sender)) this.#turn(message, message.flags);
    });
  }

  configure(system: number, component: number, sender: Sender): void {
    if (system >= 0) this.owner = { system, component };
    else if (sender.component === this.owner.component) this.owner = NO_ONE;
  }

  /** ArduPilot does this as it leaves Auto. */
  toDefaultMode(): void {
    if (this.parameters.MNT1_DEFLT_MODE === 3) this.obeySticks();
  }

  obeySticks(): void {
    const yaw = (((this.#stick ?? 1500) - 1500) / 500) * Math.PI;
    this.#turn(STILL.gimbal, 0);
    this.#aim(STICKS_CENTRED, this.copter.heading + yaw);
    this.obeysSticks = true;
  }

  /** The rates for the next step. A stick that moves takes it, and the owner stays as it was. */
  step(seconds: number, radio: readonly number[]): Command['gimbal'] {
    const stick = radio.find((_, i) => this.parameters[`RC${i + 1}_OPTION`] === MOUNT_YAW_OPTION);
    const moved = Math.abs((stick ?? NaN) - (this.#stick ?? NaN)) > 10;
    if (moved || this.#stick === undefined) this.#stick = stick;
    if (moved) this.obeySticks();
    if (this.dead) return STILL.gimbal;
    const [{ pitch, yaw }, kept] = [this.#left, Math.exp(-SLEW * seconds)];
    this.#left = { pitch: pitch * kept, yaw: yaw * kept };
    return {
      pitchRate: this.#rates.pitchRate + SLEW * pitch,
      yawRate: this.#rates.yawRate + SLEW * yaw + (this.#locked ? 0 : this.copter.yawRate),
    };
  }

  sendInformation(): void {
    for (const gimbalDeviceId of this.#devices) {
      this.link.send(COMPONENT.autopilot, common.GimbalManagerInformation, { gimbalDeviceId });
    }
  }

  sendStatus(): void {
    for (const gimbalDeviceId of this.#devices) {
      const { system, component } = gimbalDeviceId === this.#device ? this.owner : NO_ONE;
      this.link.send(COMPONENT.autopilot, common.GimbalManagerStatus, {
        gimbalDeviceId,
        primaryControlSysid: system,
        primaryControlCompid: component,
      });
    }
  }

  /** On PX4 it is the gimbal's own message, which the autopilot may forward. */
  sendAttitude(): void {
    const { copter, link, parameters } = this;
    const { yaw, pitch, roll } = copter.attitude;
    // Each kind reports in another frame, so that both are flown. Servos report their own angles.
    const servos = parameters.MNT1_TYPE === 1;
    const base = servos ? rotation(yaw, pitch, roll) : rotation(this.kind === PX4 ? 0 : yaw);
    if (!this.dead) this.#reported = compose(inverse(base), copter.camera);
    const q = [...this.#reported];
    if (this.kind === PX4) {
      if (parameters.MAV_1_FORWARD !== 1 || parameters.MNT_MODE_OUT !== 2) return;
      return link.send(GIMBAL, common.GimbalDeviceAttitudeStatus, { q, flags: YAW_IN_EARTH_FRAME });
    }
    for (const gimbalDeviceId of this.#devices) {
      link.send(COMPONENT.autopilot, common.GimbalDeviceAttitudeStatus, {
        gimbalDeviceId,
        q: gimbalDeviceId === this.#device ? q : [...rotation(0, STICKS_CENTRED)],
        flags: YAW_IN_VEHICLE_FRAME | (this.#locked ? YAW_LOCK : 0),
      });
    }
  }

  /** A second mount carries no camera, and stays as its sticks have it. */
  get #devices(): number[] {
    return this.parameters.MNT2_TYPE ? [this.#device, 2] : [this.#device];
  }

  #turn({ pitchRate, yawRate }: Command['gimbal'], flags: number): void {
    this.#rates = { pitchRate, yawRate };
    this.#locked = (flags & YAW_LOCK) !== 0;
    this.obeysSticks = false;
  }

  #aim(pitch: number, yaw: number): void {
    const { gimbal } = this.copter;
    this.#left = { pitch: pitch - gimbal.pitch, yaw: wrap(yaw - gimbal.yaw) };
  }
}
