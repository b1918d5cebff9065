import { common } from 'node-mavlink';
import { type Command, STILL } from '../control/follow.js';
import type { Commands } from './commands.js';
import { COMPONENT, type Link } from './link.js';

const { ROLL_LOCK, PITCH_LOCK, YAW_LOCK } = common.GimbalManagerFlags;
const CONFIGURE = common.MavCmd.DO_GIMBAL_MANAGER_CONFIGURE;
const [KEEP, RELEASE] = [-1, -3];
/** A last word is said this often, since nothing acknowledges it. */
export const REPEATS = 3;

/** A gimbal, through its manager (gimbal protocol v2). */
export class Gimbal {
  /** Called when another controller takes it. */
  onTaken?: () => void;
  #manager?: { component: number; device: number };
  #state: 'free' | 'asked' | 'ours' = 'free';

  /** `mayCommand` is false in a service that only watches. */
  constructor(
    private readonly link: Link,
    private readonly commands: Commands,
    mayCommand: boolean,
  ) {
    link.on(common.GimbalManagerInformation, ({ gimbalDeviceId: device }, sender) => {
      if (sender.system === link.system) this.#manager ??= { component: sender.component, device };
    });
    link.on(common.GimbalManagerStatus, (status, { system, component }) => {
      if (system !== link.system || !mayCommand) return;
      this.#manager ??= { component, device: status.gimbalDeviceId };
      if (status.gimbalDeviceId !== this.#manager.device) return;
      const ours =
        status.primaryControlSysid === link.system &&
        status.primaryControlCompid === COMPONENT.companion;
      if (this.#state === 'free') {
        // A killed process, or a lost release, may have left it turning.
        if (ours) this.#letGo();
      } else if (ours) {
        this.#state = 'ours';
      } else if (this.#state === 'ours') {
        this.#state = 'free';
        this.onTaken?.();
      } else if (status.primaryControlSysid === 0) {
        this.#take();
      }
    });
  }

  get found(): boolean {
    return this.#manager !== undefined;
  }

  /** Takes control first, if need be. */
  turn(rates: Command['gimbal']): void {
    if (this.#manager && this.#state === 'free') this.#take();
    this.#send(rates);
  }

  /** Stops it first: some autopilots keep the last rate for ever. */
  release(): void {
    if (this.#state !== 'free') this.#letGo();
  }

  #take(): void {
    this.#state = 'asked';
    this.#configure(this.link.system, COMPONENT.companion);
  }

  #letGo(): void {
    this.#state = 'free';
    for (let i = 0; i < REPEATS; i++) this.#send(STILL.gimbal);
    this.#configure(RELEASE, RELEASE);
  }

  #configure(system: number, component: number): void {
    if (!this.#manager) return;
    const params = [system, component, KEEP, KEEP, 0, 0, this.#manager.device];
    this.commands.send(CONFIGURE, params, this.#manager.component);
  }

  #send(rates: Command['gimbal']): void {
    if (!this.#manager) return;
    this.link.send(COMPONENT.companion, common.GimbalManagerSetPitchyaw, {
      targetSystem: this.link.system,
      targetComponent: this.#manager.component,
      gimbalDeviceId: this.#manager.device,
      flags: ROLL_LOCK | PITCH_LOCK | YAW_LOCK,
      pitch: NaN,
      yaw: NaN,
      ...rates,
    });
  }
}
