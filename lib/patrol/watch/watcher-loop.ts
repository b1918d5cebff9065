import type { FrameInput } from '../../runtime/index.js';
import type { WatchedObject, WatchOptions, WatchUpdateOptions } from '../../tracker/index.js';
import type { Clock } from '../clock.js';
import type { Shot } from '../frames.js';
import { denoised } from './denoise.js';

/** What the service needs of a watcher. */
export interface ObjectWatcher {
  update(frame: FrameInput, options: WatchUpdateOptions): Promise<readonly WatchedObject[]>;
  close(): Promise<void>;
}

/** What the service needs of an engine in order to watch. */
export interface WatcherMaker {
  watch(options: WatchOptions): Promise<ObjectWatcher>;
}

/** One frame to run the watcher on. */
export interface Job extends WatchUpdateOptions {
  shot: Shot;
}

export interface Pace {
  /** The most passes a second. */
  rate: number;
  /** The most of the time that passes may take. */
  share: number;
}

/** Seconds by which a frame may be early and still count as due, since frames jitter. */
const EARLY = 0.015;
/** The most seconds of rest after a pass. The first may take long, since it compiles a graph. */
const LONGEST_REST = 2;

/** Runs the watcher on one frame at a time, and passes over those that come too soon. */
export class WatcherLoop<J extends Job> {
  #watcher?: ObjectWatcher;
  #working?: Promise<void>;
  #last?: { shot: Shot; ended: number; took: number };
  #closed = false;

  constructor(
    private readonly open: () => Promise<ObjectWatcher>,
    private readonly clock: Clock,
    private readonly onObjects: (job: J, objects: readonly WatchedObject[]) => void,
    private readonly onError: (error: unknown) => void,
  ) {}

  offer(job: J, { rate, share }: Pace): void {
    if (this.#working || this.#closed) return;
    if (this.#last) {
      const { shot, ended, took } = this.#last;
      if (job.shot.id <= shot.id || job.shot.arrived - shot.arrived < 1 / rate - EARLY) return;
      if (this.clock.now() - ended < Math.min(took * (1 / share - 1), LONGEST_REST)) return;
    }
    this.#working = this.#pass(job)
      .catch((error: unknown) => {
        this.#closed = true;
        this.onError(error);
      })
      .finally(() => (this.#working = undefined));
  }

  async idle(): Promise<void> {
    await this.#working;
  }

  /** A pass that is under way is not reported. */
  async close(): Promise<void> {
    this.#closed = true;
    await this.#working;
    await this.#watcher?.close();
  }

  async #pass(job: J): Promise<void> {
    const [{ shot, detections }, began] = [job, this.clock.now()];
    this.#watcher ??= await this.open();
    const objects = await this.#watcher.update(denoised(shot.frame), { detections });
    const ended = this.clock.now();
    this.#last = { shot, ended, took: ended - began };
    if (!this.#closed) this.onObjects(job, objects);
  }
}
