import type { Clock } from './clock.js';
import type { Config } from './config.js';
import type { GroundTrack } from './control/estimate.js';
import { type Clearance, type Command, FollowController, STILL } from './control/follow.js';
import { ZERO } from './control/geometry.js';
import { exposureOf } from './exposure.js';
import type { Shot } from './frames.js';
import type { Telemetry } from './mavlink/telemetry.js';
import type { Target } from './situation.js';
import type { TargetResult } from './state.js';

/** One pick's latest result, and the command that follows from it for as long as it is fresh. */
export class PickedTarget implements Target {
  seen = -Infinity;
  identity = 0;
  latest?: { shot: Shot; result: TargetResult };
  /** The last frame in which it was being tracked. */
  lastSeen?: { shot: Shot; result: TargetResult };
  ground?: GroundTrack;
  #controller: FollowController;
  #command = STILL;
  readonly #results = new WeakMap<Shot, TargetResult>();

  constructor(
    readonly id: number,
    private readonly telemetry: Telemetry,
    private readonly clock: Clock,
    private readonly config: Config,
  ) {
    this.#controller = new FollowController(config);
  }

  get tracked(): boolean {
    return this.latest?.result.status === 'tracking';
  }

  get inSight(): boolean {
    return this.tracked && this.clock.now() - this.seen <= this.config.limits.commandSeconds;
  }

  resultIn(shot: Shot): TargetResult | undefined {
    return this.#results.get(shot);
  }

  see(shot: Shot, result: TargetResult, clearance?: Clearance): void {
    this.latest = { shot, result };
    this.#results.set(shot, result);
    this.#command = STILL;
    const { identity = 0 } = result;
    // One object's speed says nothing of another's.
    if (identity !== this.identity) this.#controller = new FollowController(this.config);
    this.identity = identity;
    if (result.status !== 'tracking') return this.#controller.halt();
    this.seen = shot.arrived;
    this.lastSeen = this.latest;
    this.ground = undefined;
    const [{ then, lens }, now] = [
      exposureOf(shot, this.telemetry, this.config),
      this.telemetry.poseAt(this.clock.now()),
    ];
    if (!then || !now) return this.#controller.halt();
    const { command, target } = this.#controller.update(
      { box: result.box, lens, then, now },
      clearance,
    );
    this.#command = command;
    this.ground = target;
  }

  /** The command to send now, which is zero once its frame has expired. */
  command(): Command {
    const pose = this.inSight ? this.telemetry.poseAt(this.clock.now()) : undefined;
    if (pose?.motion) return this.#command;
    this.#controller.halt();
    return (this.#command = pose ? { ...this.#command, velocity: ZERO } : STILL);
  }
}
