import type { Binding, RuntimeCommand, HeldFrame, Tensor } from '../../runtime/index.js';
import {
  DENSE_STRIDE,
  SCORE_STRIDE,
  type Network,
  type TrackerSettings,
} from '../../model/index.js';
import { centreOf, type Box } from '../../support/box.js';
import type { Random } from '../../support/random.js';
import { SETTINGS } from '../settings.js';
import { dropoutMask, type AugmentedCrop } from './augment.js';
import { boxHeadOf, type BoxHead, type Estimator, type Sought } from './box-head.js';
import { mergeVotes, votesOf, type Detection } from './detections.js';
import { valuesOf, type Estimate } from './refine.js';

/** The tensors that, with a target's plain state, make a snapshot. */
export const LEARNED = ['samples', 'centres', 'filter'] as const;
export type Learned = Record<(typeof LEARNED)[number], Float32Array>;

type Crop = Pick<AugmentedCrop, 'affine' | 'blur'>;

/** The classifier's scores in a crop, and the objects in it if the model has a detector. */
export interface Scan {
  scores: Float32Array;
  detections: Detection[];
}

/**
 * What the engine keeps of one target, and every command that concerns it. All boxes are in the
 * pixels of the patch last scanned, and the caller holds the engine from that scan onwards.
 */
export class Appearance {
  readonly tensors: Record<keyof Learned | 'weights' | 'next', Tensor>;
  readonly settings: TrackerSettings;
  readonly head: BoxHead;
  /** The last crop's sample, where other targets do not write over it. */
  readonly #latest: Tensor;
  readonly #deferred: RuntimeCommand[] = [];
  readonly #step: Binding;
  readonly #allChannels: Float32Array;

  constructor(private readonly network: Network) {
    const { runtime, tensors, config } = network;
    const { capacity } = config.tracker.memory;
    this.tensors = {
      samples: runtime.createTensor(capacity * tensors.sample.length),
      centres: runtime.createTensor(capacity * 2),
      weights: runtime.createTensor(capacity),
      filter: runtime.createTensor(tensors.filter.length),
      next: runtime.createTensor(tensors.filter.length),
    };
    this.settings = config.tracker;
    this.head = boxHeadOf(network);
    this.#latest = runtime.createTensor(tensors.sample.length);
    this.#step = network.learn.bind(this.tensors);
    this.#allChannels = new Float32Array(tensors.mask.length).fill(1);
  }

  /** Runs every graph once, so that the first target is no slower than later ones. */
  static async warmUp(network: Network): Promise<void> {
    const appearance = new Appearance(network);
    const step: RuntimeCommand = { op: 'run', binding: appearance.#step };
    const few = network.describeFew
      ? [{ op: 'run', binding: network.describeFew.binding } as const]
      : [];
    await appearance.#submit(...Object.values(network.run), ...few, step);
    appearance.close();
  }

  /** Runs the network on a crop, in one call. With `sought`, that includes the box head. */
  async scan(frame: HeldFrame, crop: Crop): Promise<Scan>;
  async scan(frame: HeldFrame, crop: Crop, sought: Sought): Promise<Scan & { estimate: Estimator }>;
  async scan(
    frame: HeldFrame,
    { affine, blur }: Crop,
    sought?: Sought,
  ): Promise<Scan & { estimate?: Estimator }> {
    const { run, tensors } = this.network;
    const estimation = sought && this.head.estimation(sought);
    const outputs = [tensors.scores, tensors.kinds, tensors.sides].filter(Boolean);
    const reads = await this.#submit(
      { op: 'crop', frame, to: tensors.patch, side: this.settings.patchSize, affine, blur },
      run.features,
      { op: 'copy', from: this.tensors.filter, to: tensors.filter },
      ...this.#score(this.#allChannels),
      ...(estimation?.commands ?? []),
      ...outputs.map((from): RuntimeCommand => ({ op: 'read', from })),
    );
    const [scores, kinds, sides] = reads.splice(-outputs.length);
    const votes = kinds ? votesOf(kinds, sides, DENSE_STRIDE, SETTINGS.leastObject) : [];
    return { scores, detections: mergeVotes(votes), estimate: estimation?.estimator(reads) };
  }

  /** The box head's estimate from a guess in the last crop. */
  async estimate(guess: Box, sought: Sought): Promise<Estimate | undefined> {
    const { commands, estimator } = this.head.estimation(sought);
    return estimator(commands.length > 0 ? await this.#submit(...commands) : [])(guess);
  }

  /** The last crop, as planar RGB. */
  async pixels(): Promise<Uint8Array> {
    const [values] = await this.#submit({ op: 'read', from: this.network.tensors.patch });
    return new Uint8Array(new Uint8ClampedArray(values).buffer);
  }

  /** Clears the filter, for a new first frame. */
  async forget(): Promise<void> {
    const { filter } = this.tensors;
    await this.#submit({ op: 'write', to: filter, values: new Float32Array(filter.length) });
  }

  /** Stores one of the first frame's samples and adds its share to the first filter. */
  async seed(slot: number, box: Box, share: number, dropout?: Random): Promise<void> {
    const { run, tensors } = this.network;
    await this.#submit(
      ...(dropout ? this.#score(dropoutMask(tensors.mask.length, dropout)) : []),
      ...this.#store(slot, box),
      { op: 'write', to: tensors.box, values: valuesOf(box) },
      { op: 'write', to: tensors.share, values: [share] },
      { op: 'copy', from: this.tensors.filter, to: tensors.filter },
      run.start,
      { op: 'copy', from: tensors.next, to: this.tensors.filter },
    );
  }

  /**
   * Stores the sample, if any, then takes steps of steepest descent on all that are stored. Without
   * a step, the sample is stored at the start of this target's next call.
   */
  async learn(
    weights: number[],
    steps: number,
    sample?: { slot: number; box: Box },
  ): Promise<void> {
    if (sample) this.#deferred.push(...this.#store(sample.slot, sample.box));
    if (steps === 0) return;
    const step: RuntimeCommand[] = [
      { op: 'run', binding: this.#step },
      { op: 'copy', from: this.tensors.next, to: this.tensors.filter },
    ];
    await this.#submit(
      { op: 'write', to: this.tensors.weights, values: weights },
      ...Array.from({ length: steps }, () => step).flat(),
    );
  }

  async read(): Promise<Learned> {
    const reads = LEARNED.map((name): RuntimeCommand => ({ op: 'read', from: this.tensors[name] }));
    const [samples, centres, filter] = await this.#submit(...reads);
    return { samples, centres, filter };
  }

  async write(learned: Learned): Promise<void> {
    await this.#submit(
      ...LEARNED.map((name): RuntimeCommand => ({
        op: 'write',
        to: this.tensors[name],
        values: learned[name],
      })),
    );
  }

  close(): void {
    this.#step.close();
    this.#latest.close();
    for (const tensor of Object.values(this.tensors)) tensor.close();
  }

  #score(mask: Float32Array): RuntimeCommand[] {
    const { run, tensors } = this.network;
    return [
      { op: 'write', to: tensors.mask, values: mask },
      run.score,
      { op: 'copy', from: tensors.sample, to: this.#latest },
    ];
  }

  #store(slot: number, box: Box): RuntimeCommand[] {
    const sample = this.#latest;
    const { x, y } = centreOf(box);
    return [
      { op: 'copy', from: sample, to: this.tensors.samples, toOffset: slot * sample.length },
      {
        op: 'write',
        to: this.tensors.centres,
        offset: 2 * slot,
        values: [x / SCORE_STRIDE, y / SCORE_STRIDE],
      },
    ];
  }

  #submit(...commands: RuntimeCommand[]): Promise<Float32Array[]> {
    return this.network.runtime.submit([...this.#deferred.splice(0), ...commands]);
  }
}
