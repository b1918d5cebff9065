import type { FrameInput } from '../runtime/index.js';
import { type Box, centreOf, type Point } from '../support/box.js';
import type { TrackResult, UpdateOptions } from '../tracker/index.js';
import type { Clock } from './clock.js';
import type { FrameBuffer, Shot } from './frames.js';
import type { Alternative } from './state.js';

/** A tracker of the user's own need not know of other objects. */
export type TargetResult = Omit<TrackResult, 'identity' | 'alternatives'> & {
  /** Rises whenever the box may have moved to another object, which ends the consent. */
  identity?: number;
  alternatives?: readonly Alternative[];
};

/** What the service needs of a tracker. */
export interface TargetTracker {
  readonly result: TargetResult;
  update(frame: FrameInput, options: UpdateOptions): Promise<TargetResult>;
  close(): Promise<void>;
}

/** What the service needs of an engine. */
export interface TrackerMaker {
  track(frame: FrameInput, target: Box | Point): Promise<TargetTracker>;
}

export interface Pick {
  id: number;
  shot: Shot;
  target: Box | Point;
  /** How the camera's own motion moved the scene at a pixel, if that is known. */
  cameraShift(pixel: Point, from: Shot, to: Shot): Point | undefined;
}

/** Seconds of video that one update covers while catching up, unless the tracker is too slow. */
const CATCH_UP_STEP = 0.1;

/** Runs the tracker: starts it on a pick's own frame, catches up, then takes the newest frames. */
export class Lookout {
  #pick?: Pick;
  #active?: { pick: Pick; tracker: TargetTracker; shot: Shot; caughtUp: boolean; took: number };
  #working?: Promise<void>;

  /** `onResult` hears only of the present pick, and only once it has caught up. */
  constructor(
    private readonly engine: TrackerMaker,
    private readonly frames: FrameBuffer,
    private readonly clock: Clock,
    private readonly onResult: (shot: Shot, result: TargetResult) => void,
    private readonly onError: (error: unknown) => void,
  ) {}

  /** Replaces the target, or with nothing, drops it. */
  watch(pick?: Pick): void {
    this.#pick = pick;
    this.wake();
  }

  /** Call it when a frame has been added. */
  wake(): void {
    this.#working ??= Promise.resolve().then(() => this.#work());
  }

  async idle(): Promise<void> {
    while (this.#working) await this.#working;
  }

  async #work(): Promise<void> {
    try {
      for (let job = this.#nextJob(); job; job = this.#nextJob()) await job;
    } catch (error) {
      this.#pick = undefined;
      const failed = this.#active?.tracker;
      this.#active = undefined;
      this.onError(error);
      // The first failure is the one to report.
      await failed?.close().catch(() => undefined);
    } finally {
      this.#working = undefined;
    }
  }

  #nextJob(): Promise<void> | undefined {
    const [pick, active] = [this.#pick, this.#active];
    if (active && active.pick !== pick) {
      this.#active = undefined;
      return active.tracker.close();
    }
    if (!active) return pick && this.#start(pick);
    // A step of twice the time that an update takes gains on the video however slow the tracker.
    const step = active.caughtUp ? Infinity : Math.max(CATCH_UP_STEP, 2 * active.took);
    const shot = this.frames.from(active.shot.arrived + step);
    if (!shot || shot === active.shot) return undefined;
    const cameraShift = active.pick.cameraShift(
      centreOf(active.tracker.result.box),
      active.shot,
      shot,
    );
    active.shot = shot;
    active.caughtUp ||= shot === this.frames.latest;
    const began = this.clock.now();
    return active.tracker.update(shot.frame, { cameraShift }).then((result) => {
      active.took = this.clock.now() - began;
      if (active.caughtUp && pick === this.#pick) this.onResult(shot, result);
    });
  }

  async #start(pick: Pick): Promise<void> {
    const tracker = await this.engine.track(pick.shot.frame, pick.target);
    this.#active = { pick, tracker, shot: pick.shot, caughtUp: false, took: 0 };
  }
}
