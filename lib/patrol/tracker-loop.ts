import type { FrameInput } from '../runtime/index.js';
import { type Box, centreOf, type Point, shifted, travelBetween } from '../support/box.js';
import type { UpdateOptions } from '../tracker/index.js';
import type { Clock } from './clock.js';
import type { CameraShift } from './exposure.js';
import type { FrameBuffer, Shot } from './frames.js';
import type { TargetResult } from './state.js';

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
  cameraShift: CameraShift;
}

/** Seconds of video that one update covers while catching up, unless the tracker is too slow. */
const CATCH_UP_STEP = 0.1;
/** Seconds after which a frame's detections are too old to be moved to a later frame. */
const DETECTIONS_LIFE = 0.5;

type Detections = NonNullable<UpdateOptions['detections']>;

/** Runs the tracker: starts it on a pick's own frame, catches up, then takes the newest frames. */
export class TrackerLoop {
  #pick?: Pick;
  #active?: { pick: Pick; tracker: TargetTracker; shot: Shot; caughtUp: boolean; took: number };
  #working?: Promise<void>;
  #offered?: { shot: Shot; detections: Detections };
  /** The present pick's box in each frame that it was tracked in. */
  #boxes = new WeakMap<Shot, Box>();

  /** `onResult` hears only of the present pick, and only once it has caught up. */
  constructor(
    private readonly engine: TrackerMaker,
    private readonly frames: FrameBuffer,
    private readonly clock: Clock,
    private readonly onResult: (shot: Shot, result: TargetResult) => void,
    private readonly onError: (error: unknown) => void,
  ) {}

  /** Replaces the target, or with nothing, drops it. */
  track(pick?: Pick): void {
    this.#pick = pick;
    this.wake();
  }

  /** Gives another detector's boxes to the next update. */
  offer(shot: Shot, detections: Detections): void {
    this.#offered = { shot, detections };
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
    const detections = this.#takeDetections(active.shot, shot, cameraShift);
    active.shot = shot;
    active.caughtUp ||= shot === this.frames.latest;
    const began = this.clock.now();
    return active.tracker.update(shot.frame, { cameraShift, detections }).then((result) => {
      this.#boxes.set(shot, result.box);
      active.took = this.clock.now() - began;
      if (active.caughtUp && pick === this.#pick) this.onResult(shot, result);
    });
  }

  /** Boxes from an earlier frame are moved as far as the target has moved in the picture since. */
  #takeDetections(previous: Shot, shot: Shot, cameraShift: Point = { x: 0, y: 0 }) {
    const offered = this.#offered;
    if (!offered || offered.shot.id > shot.id) return undefined;
    this.#offered = undefined;
    if (offered.shot === shot) return offered.detections;
    const [then, latest] = [offered.shot, previous].map((each) => this.#boxes.get(each));
    if (!then || !latest || shot.arrived - offered.shot.arrived > DETECTIONS_LIFE) return undefined;
    const travel = travelBetween(then, shifted(latest, cameraShift));
    return offered.detections.map(({ box, score }) => ({ box: shifted(box, travel), score }));
  }

  async #start(pick: Pick): Promise<void> {
    const tracker = await this.engine.track(pick.shot.frame, pick.target);
    this.#boxes = new WeakMap([[pick.shot, tracker.result.box]]);
    this.#active = { pick, tracker, shot: pick.shot, caughtUp: false, took: 0 };
  }
}
