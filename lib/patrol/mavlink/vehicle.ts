import { common, minimal } from 'node-mavlink';
import type { Clock } from '../clock.js';
import type { Config } from '../config.js';
import type { Command } from '../control/follow.js';
import { ARDUPILOT, autopilotOf, type Mode, PX4 } from './autopilots.js';
import { Commands } from './commands.js';
import { MOST_MOUNTS } from './gimbal-finder.js';
import { Gimbal } from './gimbal.js';
import { describeMode, type Heartbeat } from './heartbeat.js';
import { COMPONENT, type Fields, type Link, type Sender } from './link.js';
import { Parameters } from './parameters.js';
import { Radio } from './radio.js';
import { Telemetry } from './telemetry.js';

/** Seconds without a heartbeat after which the link is lost. */
const LINK_TIMEOUT = 4;
/** Seconds without a heartbeat or an attitude after which the autopilot is silent. */
const SILENCE = 1;
/** Seconds in which every autopilot on the link sends a heartbeat. */
const ROLL_CALL = 1.1;
/** Seconds for which a mode is trusted. PX4 sends `CURRENT_MODE` at each change, and at 2 Hz. */
const MODE_LIFE = { heartbeat: 0.25, currentMode: 0.6 };
/** Seconds between requests for streams: while something is missing, and otherwise. */
const [ASK_SOON, ASK_AGAIN] = [1, 15];
/** Ignore position, acceleration and yaw. */
const VELOCITY_AND_YAW_RATE = 0x05c7;
const { DO_SET_MODE, REQUEST_MESSAGE, SET_MESSAGE_INTERVAL } = common.MavCmd;
const { LANDING, ON_GROUND } = common.MavLandedState;

/** The autopilot, as its companion computer sees it. */
export class Vehicle {
  readonly telemetry: Telemetry;
  readonly parameters: Parameters;
  readonly radio: Radio;
  readonly gimbal?: Gimbal;
  /** Absent while the link is lost. */
  heartbeat?: Heartbeat;
  /** The one that is configured, or else the first heard. */
  system?: number;
  /** Other autopilots, which only count if none is configured. */
  others: number[] = [];
  /** Called after each report of the mode, and when the link is lost. */
  onHeartbeat?: () => void;
  onModeRefused?: (why: string) => void;
  readonly #commands: Commands;
  #landing = false;
  #firstHeard = Infinity;
  #heard = -Infinity;
  #asked = -Infinity;
  /** The gimbal that was known at the last request for streams. */
  #askedOf?: number;
  #beat = -Infinity;

  constructor(
    private readonly link: Link,
    private readonly clock: Clock,
    private readonly config: Config,
    mayCommand: boolean,
  ) {
    this.system = config.mavlink.system;
    link.system = this.system ?? link.system;
    const isAboard = ({ system }: Sender) => system === this.system;
    const isAutopilot = (sender: Sender) =>
      isAboard(sender) && sender.component === COMPONENT.autopilot;
    const commands = (this.#commands = new Commands(link, clock));
    const telemetry = (this.telemetry = new Telemetry(link, clock, config, isAutopilot));
    const parameters = (this.parameters = new Parameters(link, clock, isAutopilot));
    const radio = (this.radio = new Radio(link, clock, config.follow.consentChannel, isAutopilot));
    if (config.camera.mount === 'gimbal') {
      const carrier = { link, clock, commands, telemetry, parameters, radio, isAboard };
      this.gimbal = new Gimbal(carrier, config.camera.gimbal, mayCommand);
    }
    commands.onRefused.set(DO_SET_MODE, (why) => this.onModeRefused?.(why));

    link.on(minimal.Heartbeat, (message, { system, component }) => {
      if (message.autopilot === minimal.MavAutopilot.INVALID) return;
      if (component !== COMPONENT.autopilot) return;
      link.system = this.system ??= system;
      if (system === this.system) this.#hear(message);
      else if (!config.mavlink.system) this.others = [...new Set([...this.others, system])];
    });
    link.on(common.CurrentMode, ({ customMode }, sender) => {
      const { heartbeat } = this;
      if (!isAutopilot(sender) || heartbeat?.autopilot !== PX4) return;
      const freshUntil = clock.now() + MODE_LIFE.currentMode;
      this.#change({ ...heartbeat, ...describeMode(PX4, customMode), freshUntil });
    });
    link.on(common.ExtendedSysState, ({ landedState }, sender) => {
      if (isAutopilot(sender)) this.#landing = landedState === LANDING || landedState === ON_GROUND;
    });
  }

  /** Why it is not known which autopilot to command. */
  get conflict(): string | undefined {
    if (this.others.length === 0) return undefined;
    const all = [this.link.system, ...this.others].sort((a, b) => a - b).join(' and ');
    return `autopilots with the system ids ${all} are on the link: set mavlink.system`;
  }

  /** Whether a second autopilot would have been heard by now, or would not matter. */
  get listened(): boolean {
    return Boolean(this.config.mavlink.system) || this.clock.now() - this.#firstHeard >= ROLL_CALL;
  }

  get silent(): boolean {
    const now = this.clock.now();
    return now - Math.max(this.#heard, this.telemetry.attitudeHeard) > SILENCE;
  }

  /** Why the camera's direction is not known. */
  get blindness(): string | undefined {
    const [now, { gimbal, telemetry }] = [this.clock.now(), this];
    if (gimbal && !gimbal.finder.manager) return 'no gimbal manager answers';
    if (telemetry.poseAt(now)) return undefined;
    if (!telemetry.attitudeAt(now)) return "the drone's attitude is stale";
    const hint = ': a MAVLink gimbal needs MAV_n_FORWARD on, and MNT_MODE_OUT = 2';
    return `the gimbal's attitude is stale${this.heartbeat?.autopilot === PX4 ? hint : ''}`;
  }

  get warnings(): string[] {
    const { conflict, gimbal } = this;
    return [conflict, gimbal?.finder.warning, gimbal?.fault].flatMap((text) => text ?? []);
  }

  tick(): void {
    const now = this.clock.now();
    if (now - this.#beat >= 1) {
      this.#beat = now;
      this.link.beat(COMPONENT.companion, minimal.MavType.ONBOARD_CONTROLLER);
    }
    if (this.heartbeat && now - this.#heard > LINK_TIMEOUT) this.#change(undefined);
    this.#commands.tick();
    this.parameters.tick(this.heartbeat?.autopilot, this.gimbal?.mount);
    if (this.heartbeat && now - this.#asked >= ASK_SOON) this.#ask(now, this.heartbeat);
  }

  fly({ velocity: [vx, vy, vz], yawRate }: Command): void {
    this.link.send(COMPONENT.companion, common.SetPositionTargetLocalNed, {
      timeBootMs: (this.clock.now() * 1000) >>> 0,
      targetSystem: this.link.system,
      targetComponent: COMPONENT.autopilot,
      coordinateFrame: common.MavFrame.LOCAL_NED,
      typeMask: VELOCITY_AND_YAW_RATE,
      vx,
      vy,
      vz,
      yawRate,
    });
  }

  /** Asks once. Whether to ask again depends on what is heard next. */
  requestMode(mode: Mode): void {
    const { autopilot, mode: present } = this.heartbeat ?? {};
    if (!autopilot) return;
    if (autopilot === ARDUPILOT && present === 'mission') this.gimbal?.steady();
    this.#commands.sendOnce(DO_SET_MODE, [1, ...autopilot.modeParams(autopilot.modes[mode])]);
  }

  #hear(message: Fields<minimal.Heartbeat>): void {
    const { customMode, baseMode, systemStatus } = message;
    const [autopilot, now] = [autopilotOf(message), this.clock.now()];
    this.#heard = now;
    this.#firstHeard = Math.min(this.#firstHeard, now);
    this.#change({
      autopilot,
      ...describeMode(autopilot, customMode),
      armed: (baseMode & minimal.MavModeFlag.SAFETY_ARMED) !== 0,
      failsafe: systemStatus >= minimal.MavState.CRITICAL,
      freshUntil: Math.max(now + MODE_LIFE.heartbeat, this.heartbeat?.freshUntil ?? 0),
    });
  }

  #change(heartbeat: Omit<Heartbeat, 'landing'> | undefined): void {
    // Home moves to where the drone is armed.
    if (heartbeat?.armed !== this.heartbeat?.armed) this.#asked = -Infinity;
    this.heartbeat = heartbeat && { ...heartbeat, landing: this.#landing };
    this.onHeartbeat?.();
  }

  #ask(now: number, { autopilot }: Heartbeat): void {
    const { telemetry, gimbal } = this;
    const manager = gimbal?.finder.manager;
    const complete = !this.blindness && telemetry.motionAt(now) && telemetry.fence;
    if (complete && now - this.#asked < ASK_AGAIN && this.#askedOf === manager?.device) return;
    [this.#asked, this.#askedOf] = [now, manager?.device];
    const stream = ({ MSG_ID }: { MSG_ID: number }, rate: number, from?: number) =>
      this.#commands.sendOnce(SET_MESSAGE_INTERVAL, [MSG_ID, 1e6 / rate], from);
    // A takeover must be heard of soon, and PX4 refuses to quicken its heartbeat.
    stream(autopilot === PX4 ? common.CurrentMode : minimal.Heartbeat, 10);
    stream(common.Attitude, 25);
    stream(common.GlobalPositionInt, 20);
    stream(common.ExtendedSysState, 5);
    stream(common.SystemTime, 1);
    stream(common.SysStatus, 1);
    if (gimbal || this.config.follow.consentChannel) stream(common.RcChannels, 10);
    this.#commands.sendOnce(REQUEST_MESSAGE, [common.HomePosition.MSG_ID]);
    if (!gimbal) return;
    stream(common.GimbalManagerStatus, 2);
    stream(common.GimbalDeviceAttitudeStatus, 25);
    // PX4 only forwards what a MAVLink gimbal sends of its own accord.
    if (manager && manager.device > MOST_MOUNTS) {
      stream(common.GimbalDeviceAttitudeStatus, 25, manager.device);
    }
    if (!manager)
      this.#commands.sendOnce(REQUEST_MESSAGE, [common.GimbalManagerInformation.MSG_ID], 0);
  }
}
