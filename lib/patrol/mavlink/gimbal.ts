import { common } from 'node-mavlink';
import type { Clock } from '../clock.js';
import { type Command, STILL } from '../control/follow.js';
import { headingOf, pitchOf, rotation, type Rotation, wrap } from '../control/geometry.js';
import { AUTOPILOT, PILOT } from '../state.js';
import type { Commands } from './commands.js';
import { GimbalFinder, MOST_MOUNTS } from './gimbal-finder.js';
import { GimbalWatch } from './gimbal-watch.js';
import { COMPONENT, type Fields, type Link, type Sender } from './link.js';
import type { Parameters } from './parameters.js';
import type { Radio } from './radio.js';
import { SPARE_CHANNELS } from './rules.js';
import type { Telemetry } from './telemetry.js';

const { ROLL_LOCK, PITCH_LOCK, YAW_LOCK } = common.GimbalManagerFlags;
const { DO_GIMBAL_MANAGER_CONFIGURE: CONFIGURE, DO_MOUNT_CONTROL } = common.MavCmd;
const [KEEP, RELEASE] = [-1, -3];
/** A last word is said this often, since nothing acknowledges it. */
export const REPEATS = 3;
/** Seconds for which angles are sent in place of rates. */
const STEADY_SECONDS = 1;
/** Seconds after a release in which a status may still name us. */
const RELEASE_SECONDS = 1;
/** ArduPilot's: the mount type of plain servos, and the first mount's first RC option. */
const [SERVO_MOUNT, FIRST_RC_OPTION] = [1, 212];
/** Microseconds by which a stick must move for ArduPilot to obey it. */
const DEAD_ZONE = 10;

interface Angles {
  yaw: number;
  pitch: number;
}

/** What a gimbal needs of the vehicle that carries it. */
export interface Carrier {
  link: Link;
  clock: Clock;
  commands: Commands;
  telemetry: Telemetry;
  parameters: Parameters;
  radio: Radio;
  isAboard(sender: Sender): boolean;
}

/** The camera's gimbal, through its manager (gimbal protocol v2). */
export class Gimbal {
  /** Called when another controller or a stick takes it. */
  onTaken?: (by: string, why: string) => void;
  /** Called when the manager will not give it to us. */
  onRefused?: (by: string, why: string) => void;
  readonly finder: GimbalFinder;
  readonly #watch = new GimbalWatch();
  #released = -Infinity;
  /** Absent unless we have asked for it. */
  #control?: {
    granted: boolean;
    /** How it stood before, from the nose. */
    found?: Angles;
    /** The pulse of each of its RC channels, as first seen. */
    sticks: Map<number, number>;
    steady?: Angles & { time: number; until: number };
  };

  /** `mayCommand` is false in a service that only watches. */
  constructor(
    private readonly carrier: Carrier,
    named: number | undefined,
    mayCommand: boolean,
  ) {
    const { link, commands, radio, isAboard } = carrier;
    const finder = (this.finder = new GimbalFinder(named));
    const hearManager = ({ gimbalDeviceId }: { gimbalDeviceId: number }, sender: Sender) =>
      finder.hearManager(sender.component, gimbalDeviceId, this.#control !== undefined);
    link.on(common.GimbalManagerInformation, (message, sender) => {
      if (isAboard(sender)) hearManager(message, sender);
    });
    link.on(common.GimbalManagerStatus, (status, sender) => {
      if (!isAboard(sender)) return;
      hearManager(status, sender);
      if (mayCommand && status.gimbalDeviceId === finder.manager?.device) this.#hearStatus(status);
    });
    link.on(common.GimbalDeviceAttitudeStatus, (status, sender) => {
      if (isAboard(sender) && finder.isOurs(status.gimbalDeviceId, sender))
        this.#hearAttitude(status);
    });
    radio.onChannels = () => this.#hearSticks();
    commands.onRefused.set(CONFIGURE, (why) => {
      if (this.#control?.granted !== false) return;
      this.#abandon();
      this.onRefused?.(AUTOPILOT, `control of the gimbal ${why}`);
    });
  }

  get fault(): string | undefined {
    return this.#watch.fault;
  }

  /** Its number among the manager's own gimbals, once it is found. */
  get mount(): number | undefined {
    const { manager } = this.finder;
    return manager && (manager.device > MOST_MOUNTS ? 1 : manager.device || 1);
  }

  /** Takes control first, if need be. */
  turn(rates: Command['gimbal']): void {
    if (!this.finder.manager) return;
    const { steady } = this.#control ?? this.#take();
    const now = this.carrier.clock.now();
    if (!steady || now > steady.until) return this.#sendRates(rates, true);
    steady.yaw += rates.yawRate * (now - steady.time);
    steady.pitch += rates.pitchRate * (now - steady.time);
    steady.time = now;
    this.#watch.command(rates);
    this.#send(rotation(steady.yaw, steady.pitch), [NaN, NaN, NaN], true);
  }

  /**
   * Sends angles for a moment. As ArduPilot leaves Auto it turns the mount to its default, and
   * rates would go on from there.
   */
  steady(): void {
    const [control, time] = [this.#control, this.carrier.clock.now()];
    const camera = this.carrier.telemetry.poseAt(time)?.camera;
    if (!control || !camera) return;
    const until = time + STEADY_SECONDS;
    control.steady = { yaw: headingOf(camera), pitch: pitchOf(camera), time, until };
  }

  /** With `restore`, it is first turned back to how it was found. */
  release(restore: boolean): void {
    if (this.#control) this.#letGo(restore ? this.#control.found : undefined);
  }

  #take() {
    const { link, clock, telemetry } = this.carrier;
    const pose = telemetry.poseAt(clock.now());
    const found = pose && {
      yaw: wrap(headingOf(pose.camera) - pose.heading),
      pitch: pitchOf(pose.camera),
    };
    this.#configure(link.system, COMPONENT.companion);
    return (this.#control = { granted: false, found, sticks: new Map(), steady: undefined });
  }

  /** Some autopilots keep the last rate for ever, and all keep the lock on yaw. */
  #abandon(): void {
    this.#control = undefined;
    this.#watch.reset();
    for (let i = 0; i < REPEATS; i++) this.#sendRates(STILL.gimbal, false);
  }

  #letGo(angles?: Angles): void {
    this.#abandon();
    if (angles) this.#send(rotation(angles.yaw, angles.pitch), [NaN, NaN, NaN], false);
    this.#configure(RELEASE, RELEASE);
    this.#released = this.carrier.clock.now();
  }

  #hearStatus(status: Fields<common.GimbalManagerStatus>): void {
    const [control, { link }] = [this.#control, this.carrier];
    const { primaryControlSysid: system, primaryControlCompid: component } = status;
    if (system === link.system && component === COMPONENT.companion) {
      // A killed process, or a lost release, may have left it turning.
      if (control) control.granted = true;
      else if (this.carrier.clock.now() - this.#released > RELEASE_SECONDS) this.#letGo();
    } else if (control?.granted) {
      this.#abandon();
      this.onTaken?.(PILOT, 'another controller took the gimbal');
    } else if (control && system === 0) {
      this.#configure(link.system, COMPONENT.companion);
    }
  }

  #hearAttitude({ q, flags, failureFlags }: Fields<common.GimbalDeviceAttitudeStatus>): void {
    const { clock, parameters, telemetry } = this.carrier;
    if (!(Math.abs(Math.hypot(...q) - 1) < 0.05)) return;
    this.#watch.hear(clock.now(), q, failureFlags);
    const joints = parameters.get(`MNT${this.mount}_TYPE`) === SERVO_MOUNT;
    if (!this.fault) telemetry.hearGimbal([q[0], q[1], q[2], q[3]], flags, joints);
  }

  /** ArduPilot lets a stick move the gimbal without naming a new controller. */
  #hearSticks(): void {
    const [control, { parameters, radio, commands }] = [this.#control, this.carrier];
    if (!control) return;
    const firstOption = FIRST_RC_OPTION + 3 * ((this.mount ?? 1) - 1);
    const moved = SPARE_CHANNELS.some((channel) => {
      const axis = (parameters.get(`RC${channel}_OPTION`) ?? NaN) - firstOption;
      const pulse = radio.pulse(channel);
      if (!(axis >= 0 && axis < 3) || pulse === undefined) return false;
      if (!control.sticks.has(channel)) control.sticks.set(channel, pulse);
      return Math.abs(pulse - (control.sticks.get(channel) ?? pulse)) > DEAD_ZONE;
    });
    if (!moved) return;
    this.#letGo();
    // Our last rate took the mount out of the mode in which it obeys the sticks.
    if (this.mount === 1) {
      commands.send(DO_MOUNT_CONTROL, [0, 0, 0, 0, 0, 0, common.MavMountMode.RC_TARGETING]);
    }
    this.onTaken?.(PILOT, 'a stick moved the gimbal');
  }

  #configure(system: number, component: number): void {
    const { manager } = this.finder;
    if (!manager) return;
    const params = [system, component, KEEP, KEEP, 0, 0, manager.device];
    this.carrier.commands.send(CONFIGURE, params, manager.component);
  }

  #sendRates(rates: Command['gimbal'], locked: boolean): void {
    this.#watch.command(rates);
    this.#send([NaN, NaN, NaN, NaN], [0, rates.pitchRate, rates.yawRate], locked);
  }

  /** Yaw that is `locked` counts from north, and otherwise from the nose. */
  #send(q: Rotation, [x, y, z]: number[], locked: boolean): void {
    const [{ manager }, { link }] = [this.finder, this.carrier];
    if (!manager) return;
    link.send(COMPONENT.companion, common.GimbalManagerSetAttitude, {
      targetSystem: link.system,
      targetComponent: manager.component,
      gimbalDeviceId: manager.device,
      flags: ROLL_LOCK | PITCH_LOCK | (locked ? YAW_LOCK : 0),
      q: [...q],
      angularVelocityX: x,
      angularVelocityY: y,
      angularVelocityZ: z,
    });
  }
}
