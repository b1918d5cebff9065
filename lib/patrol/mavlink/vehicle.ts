import { common, minimal } from 'node-mavlink';
import type { Clock } from '../clock.js';
import type { Config } from '../config.js';
import type { Command } from '../control/follow.js';
import { type Autopilot, autopilotOf, type Mode, PX4 } from './autopilots.js';
import { Commands } from './commands.js';
import { Gimbal } from './gimbal.js';
import { COMPONENT, type Fields, type Link, type Sender } from './link.js';
import { type Check, judgeParameters, parameterNames } from './parameters.js';
import { Telemetry } from './telemetry.js';

/** What the autopilot's latest heartbeat said. */
export interface Heartbeat {
  /** Absent for anything but a PX4 or ArduPilot multicopter. */
  autopilot?: Autopilot;
  customMode: number;
  /** Absent in any other mode, which is the pilot's or a failsafe's. */
  mode?: Mode;
  modeName: string;
  armed: boolean;
  failsafe: boolean;
}

const LINK_TIMEOUT = 4;
/** Seconds between requests: while something is missing, and to notice changed parameters. */
const [ASK_SOON, ASK_AGAIN] = [1, 15];
/** Ignore position, acceleration and yaw. */
const VELOCITY_AND_YAW_RATE = 0x05c7;
const { DO_SET_MODE, REQUEST_MESSAGE, SET_MESSAGE_INTERVAL } = common.MavCmd;

/** Messages a second. A quick heartbeat shows a pilot's change of mode sooner. */
const STREAMS = [
  [minimal.Heartbeat, 10],
  [common.Attitude, 25],
  [common.GlobalPositionInt, 20],
  [common.SystemTime, 1],
] as const;

/** The autopilot, as its companion computer sees it. */
export class Vehicle {
  readonly telemetry: Telemetry;
  readonly gimbal?: Gimbal;
  /** Absent while the link is lost. */
  heartbeat?: Heartbeat;
  /** Called after each heartbeat, and when the link is lost. */
  onHeartbeat?: (before?: Heartbeat) => void;
  readonly #commands: Commands;
  readonly #parameters = new Map<string, number>();
  #system?: number;
  #heard = -Infinity;
  #asked = -Infinity;
  #beat = -Infinity;

  constructor(
    private readonly link: Link,
    private readonly clock: Clock,
    config: Config,
    mayCommand: boolean,
  ) {
    this.#system = config.mavlink.system;
    link.system = this.#system ?? link.system;
    const isAutopilot = ({ system, component }: Sender) =>
      system === this.#system && component === COMPONENT.autopilot;
    this.#commands = new Commands(link, clock);
    this.telemetry = new Telemetry(link, clock, config, isAutopilot);
    if (config.camera.mount === 'gimbal')
      this.gimbal = new Gimbal(link, this.#commands, mayCommand);

    link.on(minimal.Heartbeat, (message, sender) => {
      if (message.autopilot === minimal.MavAutopilot.INVALID) return;
      if (sender.component === COMPONENT.autopilot) link.system = this.#system ??= sender.system;
      if (isAutopilot(sender)) this.#hear(message);
    });
    link.on(common.ParamValue, ({ paramId, paramType, paramValue }, sender, payload) => {
      const autopilot = this.heartbeat?.autopilot;
      if (!isAutopilot(sender) || !autopilot || !parameterNames(autopilot).includes(paramId))
        return;
      // PX4 puts an integer's bytes in the float; ArduPilot converts it.
      const bytewise = autopilot === PX4 && paramType === common.MavParamType.INT32;
      this.#parameters.set(paramId, bytewise ? payload.readInt32LE(0) : paramValue);
    });
  }

  get parameterChecks(): Check[] {
    const autopilot = this.heartbeat?.autopilot;
    return autopilot ? judgeParameters(autopilot, this.#parameters) : [];
  }

  tick(): void {
    const now = this.clock.now();
    if (now - this.#beat >= 1) {
      this.#beat = now;
      this.link.beat(COMPONENT.companion, minimal.MavType.ONBOARD_CONTROLLER);
    }
    if (this.heartbeat && now - this.#heard > LINK_TIMEOUT) {
      this.#parameters.clear();
      this.#change(undefined);
    }
    this.#commands.tick();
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

  requestMode(mode: Mode): void {
    const autopilot = this.heartbeat?.autopilot;
    if (!autopilot) return;
    this.#commands.send(DO_SET_MODE, [1, ...autopilot.modeParams(autopilot.modes[mode])]);
  }

  /** Stops repeating a request for a mode. */
  withdrawMode(): void {
    this.#commands.cancel(DO_SET_MODE);
  }

  #hear(message: Fields<minimal.Heartbeat>): void {
    const { customMode, baseMode, systemStatus } = message;
    const autopilot = autopilotOf(message);
    const modes = Object.entries(autopilot?.modes ?? {}) as [Mode, number][];
    this.#heard = this.clock.now();
    this.#change({
      autopilot,
      customMode,
      mode: modes.find(([, number]) => number === customMode)?.[0],
      modeName: autopilot?.modeName(customMode) ?? `mode ${customMode}`,
      armed: (baseMode & minimal.MavModeFlag.SAFETY_ARMED) !== 0,
      failsafe: systemStatus >= minimal.MavState.CRITICAL,
    });
  }

  #change(heartbeat: Heartbeat | undefined): void {
    const before = this.heartbeat;
    this.heartbeat = heartbeat;
    if (heartbeat?.customMode !== before?.customMode) this.withdrawMode();
    // Home moves to where the drone is armed.
    if (heartbeat?.armed !== before?.armed) this.#asked = -Infinity;
    this.onHeartbeat?.(before);
  }

  #ask(now: number, { autopilot }: Heartbeat): void {
    const complete =
      this.telemetry.poseAt(now)?.motion &&
      this.telemetry.fence &&
      this.gimbal?.found !== false &&
      this.parameterChecks.every(({ status }) => status !== 'fault');
    if (complete && now - this.#asked < ASK_AGAIN) return;
    this.#asked = now;
    const gimbalStreams = [
      [common.GimbalDeviceAttitudeStatus, 25],
      [common.GimbalManagerStatus, 2],
    ] as const;
    for (const [{ MSG_ID }, rate] of [...STREAMS, ...(this.gimbal ? gimbalStreams : [])]) {
      this.#commands.sendOnce(SET_MESSAGE_INTERVAL, [MSG_ID, 1e6 / rate]);
    }
    this.#commands.sendOnce(REQUEST_MESSAGE, [common.HomePosition.MSG_ID]);
    if (this.gimbal?.found === false) {
      this.#commands.sendOnce(REQUEST_MESSAGE, [common.GimbalManagerInformation.MSG_ID], 0);
    }
    for (const paramId of autopilot ? parameterNames(autopilot) : []) {
      this.link.send(COMPONENT.companion, common.ParamRequestRead, {
        targetSystem: this.link.system,
        targetComponent: COMPONENT.autopilot,
        paramIndex: -1,
        paramId,
      });
    }
  }
}
