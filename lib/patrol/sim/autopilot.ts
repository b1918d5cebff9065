import { common, type MavLinkData, type MavLinkDataConstructor, minimal } from 'node-mavlink';
import type { Clock } from '../clock.js';
import { type Command, STILL } from '../control/follow.js';
import {
  atMost,
  length,
  level,
  subtract,
  toPlace,
  type Vector,
  wrap,
  ZERO,
} from '../control/geometry.js';
import { type Autopilot, PX4 } from '../mavlink/autopilots.js';
import { COMPONENT, type Fields, type Link, type Sender } from '../mavlink/link.js';
import { SPARE_CHANNELS } from '../mavlink/rules.js';
import type { Copter } from './copter.js';
import { GIMBAL, SimulatedMount } from './mount.js';

export const HOME = { latitude: 47.397742, longitude: 8.545594 };
const HOME_ALTITUDE = 488;
const MISSION_SPEED = 2;
/** Seconds between PX4's own updates of its state, which `CURRENT_MODE` waits for. */
const STATUS_INTERVAL = 0.5;
const { MavCmd, MavResult } = common;

/** Safe ones, but otherwise the firmware's defaults. */
const PARAMETERS = {
  ArduPilot: {
    ...{ GUID_TIMEOUT: 3, FENCE_ENABLE: 1, MIS_RESTART: 0, FS_GCS_ENABLE: 1 },
    ...{ MNT1_TYPE: 7, MNT1_DEFLT_MODE: 3, MNT2_TYPE: 0 },
    ...Object.fromEntries(SPARE_CHANNELS.map((channel) => [`RC${channel}_OPTION`, 0])),
  },
  PX4: {
    ...{ COM_OF_LOSS_T: 1, COM_OBL_RC_ACT: 5, COM_RC_OVERRIDE: 3, GF_ACTION: 2 },
    ...{ GF_MAX_HOR_DIST: 0, MNT_MODE_OUT: 2, MAV_1_FORWARD: 1 },
  },
};

/** The part of PX4 or ArduPilot that a companion meets: modes, setpoints, a gimbal manager. */
export class SimulatedAutopilot {
  armed = true;
  failsafe = false;
  landing = false;
  /** The percentage left, or -1 if that is unknown. */
  battery = 100;
  readonly parameters: Record<string, number>;
  readonly mount: SimulatedMount;
  /** The pilot's RC channels, in microseconds. */
  readonly radio = new Array<number>(16).fill(1500);
  /** Whether PX4's gimbal keeps to 5 Hz whatever it is asked, as Gazebo's does. */
  fixedGimbalRate = false;
  /** Commands that are denied. */
  readonly denied = new Set<number>();
  #mode: number;
  #setpoint = { velocity: ZERO, yawRate: 0, time: -Infinity };
  #destination?: Vector;
  #waypoint = 0;
  #stepped: number;
  #status = { mode: NaN, time: -Infinity };
  /** As on a real link, little is sent until it is asked for. */
  readonly #streams = new Map([[minimal.Heartbeat.MSG_ID, { interval: 1, due: 0 }]]);
  readonly #utcAtStart = Date.now();

  constructor(
    private readonly link: Link,
    private readonly clock: Clock,
    readonly kind: Autopilot,
    private readonly copter: Copter,
    private readonly mission: readonly Vector[],
  ) {
    this.#mode = kind.modes.mission;
    this.#stepped = clock.now();
    this.parameters = { ...PARAMETERS[kind.name] };
    this.mount = new SimulatedMount(link, kind, copter, this.parameters);
    if (kind === PX4) this.#stream(common.GimbalDeviceAttitudeStatus.MSG_ID, 0.2);
    link.on(common.CommandLong, (message, sender) => {
      const { command, targetSystem, targetComponent } = message;
      const from = targetComponent || COMPONENT.autopilot;
      const mine = from === COMPONENT.autopilot || (kind === PX4 && from === GIMBAL);
      if (targetSystem !== link.system || !mine) return;
      const obeyed = from === GIMBAL ? this.#obeyAsGimbal(message) : this.#obey(message, sender);
      link.send(from, common.CommandAck, {
        command,
        result: obeyed ? MavResult.ACCEPTED : MavResult.DENIED,
        targetSystem: sender.system,
        targetComponent: sender.component,
      });
    });
    link.on(common.SetPositionTargetLocalNed, ({ targetSystem, vx, vy, vz, yawRate }) => {
      if (targetSystem !== link.system || (kind !== PX4 && this.mode !== kind.modes.guided)) return;
      this.#setpoint = { velocity: [vx, vy, vz], yawRate, time: clock.now() };
      if (kind !== PX4) this.#destination = undefined;
    });
    link.on(common.ParamRequestRead, ({ targetSystem, paramId }) => {
      if (targetSystem === link.system) this.#sendParameter(paramId);
    });
  }

  /** The heartbeat's `custom_mode`. Setting it is the pilot's switch. */
  get mode(): number {
    return this.#mode;
  }

  set mode(mode: number) {
    if (mode === this.#mode) return;
    if (this.kind !== PX4 && this.#mode === this.kind.modes.mission) this.mount.toDefaultMode();
    this.#mode = mode;
    this.#destination = undefined;
  }

  /** A ground station's "go to", which ArduPilot flies in Guided and PX4 in Hold. */
  goTo(destination: Vector): void {
    this.mode = this.kind.modes[this.kind === PX4 ? 'hold' : 'guided'];
    this.#destination = destination;
  }

  step(): void {
    const now = this.clock.now();
    this.#guardFence();
    const gimbal = this.mount.step(now - this.#stepped, this.radio);
    this.#stepped = now;
    this.copter.demand = { ...this.#demand(), gimbal };
    for (const [id, stream] of this.#streams) {
      if (now < stream.due - 1e-6) continue;
      stream.due = now + stream.interval;
      this.#sendMessage(id);
    }
  }

  get #streaming(): boolean {
    const { GUID_TIMEOUT, COM_OF_LOSS_T } = this.parameters;
    return this.clock.now() - this.#setpoint.time < (GUID_TIMEOUT ?? COM_OF_LOSS_T);
  }

  /** PX4's geofence. Its action 4 stops the motors. */
  #guardFence(): void {
    const { GF_ACTION, GF_MAX_HOR_DIST } = this.parameters;
    if (!GF_MAX_HOR_DIST || length(level(this.copter.position)) < GF_MAX_HOR_DIST) return;
    if (GF_ACTION === 4) this.armed = false;
    if (GF_ACTION > 1) [this.failsafe, this.mode] = [true, this.kind.modes.hold];
  }

  #demand(): Omit<Command, 'gimbal'> {
    const { copter, kind } = this;
    if (this.#destination) return this.#towards(this.#destination);
    if (this.mode === kind.modes.guided) {
      if (this.#streaming) return this.#setpoint;
      if (kind === PX4) this.mode = kind.modes.hold;
    }
    if (this.mode !== kind.modes.mission) return STILL;
    if (length(level(subtract(this.mission[this.#waypoint], copter.position))) < 2) {
      this.#waypoint = (this.#waypoint + 1) % this.mission.length;
      if (kind === PX4) this.photograph();
    }
    return this.#towards(this.mission[this.#waypoint]);
  }

  #towards(place: Vector): Omit<Command, 'gimbal'> {
    const way = subtract(place, this.copter.position);
    const yawRate = 0.5 * wrap(Math.atan2(way[1], way[0]) - this.copter.heading);
    return { velocity: atMost(way, MISSION_SPEED), yawRate };
  }

  /** A PX4 mission's camera item, which goes to component 100 whatever is there. */
  photograph(): void {
    const command = MavCmd.IMAGE_START_CAPTURE;
    this.#send(common.CommandLong, {
      command,
      targetSystem: this.link.system,
      targetComponent: 100,
    });
  }

  #stream(id: number, interval: number): true {
    this.#streams.set(id, { interval, due: 0 });
    return true;
  }

  #obeyAsGimbal({ command, _param1, _param2 }: Fields<common.CommandLong>): boolean {
    const asksAttitude =
      command === MavCmd.SET_MESSAGE_INTERVAL &&
      _param1 === common.GimbalDeviceAttitudeStatus.MSG_ID;
    return asksAttitude && !this.fixedGimbalRate && this.#stream(_param1, _param2 / 1e6);
  }

  #obey(message: Fields<common.CommandLong>, sender: Sender): boolean {
    const { command, _param1, _param2, _param3 } = message;
    if (this.denied.has(command)) return false;
    switch (command) {
      case MavCmd.DO_SET_MODE: {
        const mode = Object.values(this.kind.modes).find(
          (each) => String(this.kind.modeParams(each)) === String([_param2, _param3]),
        );
        if (mode === undefined || (mode === PX4.modes.guided && !this.#streaming)) return false;
        this.mode = mode;
        return true;
      }
      case MavCmd.SET_MESSAGE_INTERVAL:
        if (this.kind !== PX4)
          return _param1 !== common.CurrentMode.MSG_ID && this.#stream(_param1, _param2 / 1e6);
        if (_param1 === minimal.Heartbeat.MSG_ID) return false;
        // PX4 agrees to stream the attitude of a MAVLink gimbal, and sends none.
        return (
          _param1 === common.GimbalDeviceAttitudeStatus.MSG_ID ||
          this.#stream(_param1, _param2 / 1e6)
        );
      case MavCmd.REQUEST_MESSAGE:
        this.#sendMessage(_param1);
        return true;
      case MavCmd.DO_GIMBAL_MANAGER_CONFIGURE:
        this.mount.configure(_param1, _param2, sender);
        return true;
      case MavCmd.DO_MOUNT_CONTROL:
        if (message._param7 === common.MavMountMode.RC_TARGETING) this.mount.obeySticks();
        return true;
      default:
        return false;
    }
  }

  #send<T extends MavLinkData>(Kind: MavLinkDataConstructor<T>, fields: Partial<Fields<T>>): void {
    this.link.send(COMPONENT.autopilot, Kind, fields);
  }

  #sendParameter(paramId: string): void {
    const value = this.parameters[paramId];
    if (typeof value !== 'number') return;
    const bytewise = this.kind === PX4 && !['COM_OF_LOSS_T', 'GF_MAX_HOR_DIST'].includes(paramId);
    this.#send(common.ParamValue, {
      paramId,
      paramType: bytewise ? common.MavParamType.INT32 : common.MavParamType.REAL32,
      paramValue: bytewise ? new Float32Array(Int32Array.of(value).buffer)[0] : value,
    });
  }

  #sendMessage(id: number): void {
    const { position, velocity, attitude } = this.copter;
    const { round } = Math;
    switch (id) {
      case minimal.Heartbeat.MSG_ID:
        return this.#send(minimal.Heartbeat, {
          type: minimal.MavType.QUADROTOR,
          autopilot: this.kind.id,
          customMode: this.mode,
          baseMode: 1 | (this.armed ? minimal.MavModeFlag.SAFETY_ARMED : 0),
          systemStatus: this.failsafe ? minimal.MavState.CRITICAL : minimal.MavState.ACTIVE,
          mavlinkVersion: 3,
        });
      case common.Attitude.MSG_ID:
        return this.#send(common.Attitude, attitude);
      case common.GlobalPositionInt.MSG_ID: {
        const { latitude, longitude } = toPlace(position, HOME);
        const [vx, vy, vz] = velocity.map((speed) => round(speed * 100));
        const relativeAlt = round(-position[2] * 1000);
        const place = { lat: round(latitude * 1e7), lon: round(longitude * 1e7) };
        const alt = HOME_ALTITUDE * 1000 + relativeAlt;
        return this.#send(common.GlobalPositionInt, { ...place, alt, relativeAlt, vx, vy, vz });
      }
      case common.HomePosition.MSG_ID:
        return this.#send(common.HomePosition, {
          latitude: round(HOME.latitude * 1e7),
          longitude: round(HOME.longitude * 1e7),
        });
      case common.SystemTime.MSG_ID:
        return this.#send(common.SystemTime, {
          timeUnixUsec: BigInt(round((this.#utcAtStart + this.clock.now() * 1000) * 1000)),
        });
      case common.SysStatus.MSG_ID:
        return this.#send(common.SysStatus, { batteryRemaining: this.battery });
      case common.CurrentMode.MSG_ID: {
        const [{ mode, time }, now] = [this.#status, this.clock.now()];
        if (mode === this.mode && now - time < STATUS_INTERVAL - 1e-6) return;
        this.#status = { mode: this.mode, time: now };
        return this.#send(common.CurrentMode, { customMode: this.mode });
      }
      case common.ExtendedSysState.MSG_ID: {
        const { LANDING, IN_AIR } = common.MavLandedState;
        return this.#send(common.ExtendedSysState, {
          landedState: this.landing ? LANDING : IN_AIR,
        });
      }
      case common.RcChannels.MSG_ID:
        return this.#send(common.RcChannels, {
          chancount: this.radio.length,
          ...Object.fromEntries(this.radio.map((pulse, i) => [`chan${i + 1}Raw`, pulse])),
        });
      case common.GimbalManagerInformation.MSG_ID:
        return this.mount.sendInformation();
      case common.GimbalManagerStatus.MSG_ID:
        return this.mount.sendStatus();
      case common.GimbalDeviceAttitudeStatus.MSG_ID:
        return this.mount.sendAttitude();
    }
  }
}
