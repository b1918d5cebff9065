import pLimit from 'p-limit';
import {
  Runtime,
  type BackendName,
  type Frame,
  type FrameDescription,
  type FrameInput,
} from '../../runtime/index.js';
import { Network, readModelFile, type Precision } from '../../model/index.js';
import type { Box, Point } from '../../support/box.js';
import { KestrelError } from '../../support/errors.js';
import { validate } from '../../support/validate.js';
import { Appearance } from '../observe/appearance.js';
import {
  checkBoxOrPoint,
  detectOptions,
  engineOptions,
  trackOptions,
  watchOptions,
  type DetectOptions,
  type EngineOptions,
  type TrackOptions,
  type WatchOptions,
} from './arguments.js';
import { detect } from '../observe/detect.js';
import type { DetectedObject } from '../observe/tiles.js';
import { decodeSnapshot } from './snapshot.js';
import { Target } from '../target.js';
import { searchTile } from '../tile-shapes.js';
import { Observer } from '../watch/observer.js';
import { Watch } from '../watch/watch.js';
import { Tracker } from './tracker.js';
import { Watcher } from './watcher.js';

export interface EngineInfo {
  backend: BackendName;
  precision: Precision;
  threads: number;
  /** A fingerprint of the model file. */
  model: string;
  /** What a user should know, such as a graph that runs on the CPU in place of the GPU. */
  notices: readonly string[];
}

export const MOST_TARGETS = 256;

/** A loaded model and the thread that runs it. Any number of trackers share one. */
export class Engine {
  readonly info: EngineInfo;
  readonly #network: Network;
  /** Gives the network's shared tensors to one target at a time, in call order. */
  readonly #turn = pLimit(1);
  /** The open trackers, and those that are still starting. */
  readonly #trackers = new Set<Promise<Tracker>>();
  readonly #watchers = new Set<Watcher>();
  readonly #detecting = new Set<Promise<unknown>>();
  #closing?: Promise<void>;

  private constructor(network: Network) {
    const { runtime, precision, fingerprint: model } = network;
    const { backend, threads, notices } = runtime;
    this.info = { backend, precision, threads, model, notices };
    this.#network = network;
  }

  /** Loads the model, fetching its backbone on first use, and runs every graph once. */
  static async open(options: EngineOptions = {}): Promise<Engine> {
    const { model, backend, precision, threads, onProgress } = validate(
      'options',
      engineOptions,
      options,
    );
    // The back end loads its libraries on its own thread meanwhile.
    const [reading, opening] = [
      readModelFile(model),
      Runtime.open({ backend, threads, onProgress }),
    ];
    await Promise.allSettled([reading, opening]);
    try {
      const [file, runtime] = [await reading, await opening];
      const network = await Network.load(runtime, file, { precision, onProgress });
      await Appearance.warmUp(network);
      // A plan can take minutes to build, which a search cannot wait for. A CPU takes milliseconds.
      const tile = runtime.backend === 'tensorrt' && searchTile(network);
      if (tile) await network.tile(tile);
      return new Engine(network);
    } catch (error) {
      await (await opening.catch(() => undefined))?.close();
      throw error;
    }
  }

  /** A frame in the engine's own memory. Fill its `data`: no copy follows. */
  createFrame(description: FrameDescription): Frame {
    this.#checkOpen();
    return this.#network.runtime.createFrame(description);
  }

  /** Starts to follow what is in a box, or the object at a point. */
  track(frame: FrameInput, box: Box | Point, options: TrackOptions = {}): Promise<Tracker> {
    return this.#add((target) =>
      this.#network.runtime.holding(frame, (held) =>
        target.start(held, checkBoxOrPoint(box, held), validate('options', trackOptions, options)),
      ),
    );
  }

  /** The objects in a frame, the surest first. Trackers go on between its tiles. */
  async detect(frame: FrameInput, options: DetectOptions = {}): Promise<DetectedObject[]> {
    this.#checkOpen();
    const call = this.#network.runtime.holding(frame, (held) =>
      detect(this.#network, held, validate('options', detectOptions, options)),
    );
    this.#detecting.add(call);
    return call.finally(() => this.#detecting.delete(call));
  }

  /** Starts to follow every object in view. Trackers go on between its crops. */
  async watch(options: WatchOptions = {}): Promise<Watcher> {
    this.#checkOpen();
    const { kinds } = validate('options', watchOptions, options);
    const network = this.#network;
    const watch = new Watch(new Observer(network, this.#turn), kinds);
    const watcher: Watcher = new Watcher(network.runtime, watch, () => {
      this.#watchers.delete(watcher);
    });
    this.#watchers.add(watcher);
    return watcher;
  }

  /** Continues from `tracker.snapshot()`, which any process and any model may have taken. */
  restore(snapshot: Uint8Array): Promise<Tracker> {
    return this.#add((target) => target.restore(decodeSnapshot(snapshot, this.#network)));
  }

  /** Waits for the calls in flight, then closes every tracker, watcher and frame. Safe to call twice. */
  close(): Promise<void> {
    this.#closing ??= Promise.allSettled([
      ...this.#detecting,
      ...[...this.#watchers].map((watcher) => watcher.close()),
      ...[...this.#trackers].map(async (tracker) => (await tracker).close()),
    ]).then(() => this.#network.runtime.close());
    return this.#closing;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  #checkOpen(): void {
    if (this.#closing) throw new KestrelError('CLOSED', 'the engine is closed');
  }

  async #add(start: (target: Target) => Promise<void>): Promise<Tracker> {
    this.#checkOpen();
    if (this.#trackers.size >= MOST_TARGETS) {
      throw new KestrelError(
        'LIMIT',
        `an engine follows at most ${MOST_TARGETS} targets: close some`,
      );
    }
    const target = new Target(this.#network, this.#turn);
    const forget = (): void => void this.#trackers.delete(starting);
    const starting = (async () => {
      await start(target);
      return new Tracker(this.#network.runtime, target, forget);
    })();
    this.#trackers.add(starting);
    try {
      return await starting;
    } catch (error) {
      forget();
      await target.close();
      throw error;
    }
  }
}
