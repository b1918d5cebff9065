import { common, type MavLinkData, type MavLinkDataConstructor, minimal } from 'node-mavlink';
import type { Clock } from '../clock.js';
import { type Command, STILL } from '../control/follow.js';
import {
  atMost,
  compose,
  length,
  level,
  rotation,
  subtract,
  toPlace,
  type Vector,
  wrap,
  ZERO,
} from '../control/geometry.js';
import { type Autopilot, PX4 } from '../mavlink/autopilots.js';
import { COMPONENT, type Fields, type Link, type Sender } from '../mavlink/link.js';
import type { Copter } from './copter.js';

export const HOME = { latitude: 47.397742, longitude: 8.545594 };
const HOME_ALTITUDE = 488;
const MISSION_SPEED = 2;
const { MavCmd, MavResult } = common;

const SAFE_PARAMETERS = {
  ArduPilot: { GUID_TIMEOUT: 3, FENCE_ENABLE: 1, MIS_RESTART: 0, FS_GCS_ENABLE: 1 },
  PX4: { COM_OF_LOSS_T: 1, COM_OBL_RC_ACT: 5, COM_RC_OVERRIDE: 3, GF_ACTION: 2 },
};

/** The part of PX4 or ArduPilot that a companion meets: modes, setpoints, a gimbal manager. */
export class SimulatedAutopilot {
  /** The heartbeat's `custom_mode`. Setting it is the pilot's switch. */
  mode: number;
  armed = true;
  failsafe = false;
  readonly parameters: Record<string, number>;
  /** Who controls the gimbal. */
  gimbalOwner: Sender = { system: 0, component: 0 };
  #setpoint = { velocity: ZERO, yawRate: 0, time: -Infinity };
  #gimbalRates = STILL.gimbal;
  #waypoint = 0;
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
    this.mode = kind.modes.mission;
    this.parameters = { ...SAFE_PARAMETERS[kind.name] };
    link.on(common.CommandLong, (message, sender) => {
      if (message.targetComponent > COMPONENT.autopilot) return;
      const result = this.#obey(message, sender) ? MavResult.ACCEPTED : MavResult.DENIED;
      this.#send(common.CommandAck, {
        command: message.command,
        result,
        targetComponent: sender.component,
      });
    });
    link.on(common.SetPositionTargetLocalNed, ({ vx, vy, vz, yawRate }) => {
      if (kind !== PX4 && this.mode !== kind.modes.guided) return;
      this.#setpoint = { velocity: [vx, vy, vz], yawRate, time: clock.now() };
    });
    // The last rate stands for ever, as on the least forgiving firmware.
    link.on(common.GimbalManagerSetPitchyaw, ({ pitchRate, yawRate }, { component }) => {
      if (component === this.gimbalOwner.component) this.#gimbalRates = { pitchRate, yawRate };
    });
    link.on(common.ParamRequestRead, ({ paramId }) => this.#sendParameter(paramId));
  }

  step(): void {
    const now = this.clock.now();
    this.copter.demand = this.#demand();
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

  #demand(): Command {
    const { copter, kind } = this;
    const hover = { ...STILL, gimbal: this.#gimbalRates };
    if (this.mode === kind.modes.guided) {
      if (this.#streaming) return { ...hover, ...this.#setpoint };
      if (kind === PX4) this.mode = kind.modes.hold;
    }
    if (this.mode !== kind.modes.mission) return hover;
    const way = subtract(this.mission[this.#waypoint], copter.position);
    if (length(level(way)) < 2) this.#waypoint = (this.#waypoint + 1) % this.mission.length;
    const turn = (from: number) => 0.5 * wrap(Math.atan2(way[1], way[0]) - from);
    // A gimbal that no one controls looks where the drone is going.
    const gimbal = this.gimbalOwner.component
      ? hover.gimbal
      : { pitchRate: 0, yawRate: turn(copter.gimbal.yaw) };
    return { velocity: atMost(way, MISSION_SPEED), yawRate: turn(copter.heading), gimbal };
  }

  #obey(
    { command, _param1, _param2, _param3 }: Fields<common.CommandLong>,
    sender: Sender,
  ): boolean {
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
        this.#streams.set(_param1, { interval: _param2 / 1e6, due: 0 });
        return true;
      case MavCmd.REQUEST_MESSAGE:
        this.#sendMessage(_param1);
        return true;
      case MavCmd.DO_GIMBAL_MANAGER_CONFIGURE:
        if (_param1 >= 0) this.gimbalOwner = { system: _param1, component: _param2 };
        else if (sender.component === this.gimbalOwner.component)
          this.gimbalOwner = { system: 0, component: 0 };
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
    const bytewise = this.kind === PX4 && paramId !== 'COM_OF_LOSS_T';
    this.#send(common.ParamValue, {
      paramId,
      paramType: bytewise ? common.MavParamType.INT32 : common.MavParamType.REAL32,
      paramValue: bytewise ? new Float32Array(Int32Array.of(value).buffer)[0] : value,
    });
  }

  #sendMessage(id: number): void {
    const { position, velocity, attitude, camera, heading } = this.copter;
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
      case common.GimbalManagerInformation.MSG_ID:
        return this.#send(common.GimbalManagerInformation, { gimbalDeviceId: 1 });
      case common.GimbalManagerStatus.MSG_ID:
        return this.#send(common.GimbalManagerStatus, {
          gimbalDeviceId: 1,
          primaryControlSysid: this.gimbalOwner.system,
          primaryControlCompid: this.gimbalOwner.component,
        });
      case common.GimbalDeviceAttitudeStatus.MSG_ID: {
        // Each kind reports in another frame, so that both are flown.
        const { YAW_IN_EARTH_FRAME, YAW_IN_VEHICLE_FRAME } = common.GimbalDeviceFlags;
        const fromNorth = this.kind === PX4;
        return this.#send(common.GimbalDeviceAttitudeStatus, {
          q: [...(fromNorth ? camera : compose(rotation(-heading), camera))],
          flags: fromNorth ? YAW_IN_EARTH_FRAME : YAW_IN_VEHICLE_FRAME,
        });
      }
    }
  }
}
