import type { Point } from '../support/box.js';
import type { Clock } from './clock.js';
import type { Config } from './config.js';
import type { GroundTrack } from './control/estimate.js';
import { type Clearance, type Command, FollowController, STILL } from './control/follow.js';
import { ZERO } from './control/geometry.js';
import { sceneShift, type Viewpoint } from './control/ground.js';
import type { Shot } from './frames.js';
import type { TargetResult } from './lookout.js';
import type { Telemetry } from './mavlink/telemetry.js';
import type { Target } from './situation.js';

/** One pick's latest result, and the command that follows from it for as long as it is fresh. */
export class Pursuit implements Target {
  seen = -Infinity;
  identity = 0;
  latest?: { shot: Shot; result: TargetResult };
  /** The last frame in which it was being tracked. */
  lastSeen?: { shot: Shot; result: TargetResult };
  ground?: GroundTrack;
  #controller: FollowController;
  #command = STILL;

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

  see(shot: Shot, result: TargetResult, clearance?: Clearance): void {
    this.latest = { shot, result };
    this.#command = STILL;
    const { identity = 0 } = result;
    // One object's speed says nothing of another's.
    if (identity !== this.identity) this.#controller = new FollowController(this.config);
    this.identity = identity;
    if (result.status !== 'tracking') return this.#controller.halt();
    this.seen = shot.arrived;
    this.lastSeen = this.latest;
    this.ground = undefined;
    const [{ then, lens }, now] = [this.#exposure(shot), this.telemetry.poseAt(this.clock.now())];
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

  /** How the camera's own motion moved the scene at a pixel, if the telemetry can say. */
  cameraShift(pixel: Point, from: Shot, to: Shot): Point | undefined {
    const [before, after] = [from, to].map((shot): Viewpoint | undefined => {
      const { then, lens } = this.#exposure(shot);
      return then?.motion && { lens, camera: then.camera, position: then.motion.position };
    });
    if (!before || !after || before.lens.width !== after.lens.width) return undefined;
    return sceneShift(pixel, before, after, this.config);
  }

  /** The drone and its lens as a frame was taken. */
  #exposure({ arrived, frame: { width, height } }: Shot) {
    const taken = arrived - this.config.camera.latency;
    const lens = { width, height, fieldOfView: this.telemetry.fieldOfViewAt(taken) };
    return { then: this.telemetry.poseAt(taken), lens };
  }
}
