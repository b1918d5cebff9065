import type { Binding, Command, HeldFrame, Tensor } from '../runtime/index.js';
import { DENSE_STRIDE, DENSE_WINDOW, SCORE_STRIDE, type Network } from '../model/index.js';
import { centreOf, clamp, shifted, type Box, type Point } from '../support/box.js';
import type { Random } from '../support/random.js';
import { dropoutMask, type View } from './augment.js';
import { refine, valuesOf, type Estimate } from './refine.js';
import { vote } from './vote.js';

/** The tensors that, with a target's plain state, make a snapshot. */
export const LEARNED = ['samples', 'centres', 'filter'] as const;
export type Learned = Record<(typeof LEARNED)[number], Float32Array>;

/** What the network makes of the object in a box. */
export interface Looks {
  /** What the box head knows it by. */
  description: Float32Array;
  /** A unit vector that tells it from its lookalikes. The IoU-Net's is empty. */
  signature: number[];
}

/**
 * What the engine keeps of one target, and every command that concerns it. All boxes are in the
 * pixels of the patch last looked at, and the caller holds the engine from that look onwards.
 */
export class Appearance {
  readonly tensors: Record<keyof Learned | 'weights' | 'next', Tensor>;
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
    this.#step = network.learn.bind(this.tensors);
    this.#allChannels = new Float32Array(tensors.mask.length).fill(1);
  }

  /** Runs every graph once, so that the first target is no slower than later ones. */
  static async warmUp(network: Network): Promise<void> {
    const appearance = new Appearance(network);
    const step: Command = { op: 'run', binding: appearance.#step };
    await appearance.#submit(...Object.values(network.run), step);
    appearance.close();
  }

  /** The classifier's scores in a crop. */
  async look(frame: HeldFrame, view: Pick<View, 'affine' | 'blur'>): Promise<Float32Array> {
    const { run, tensors, config } = this.network;
    const { affine, blur } = view;
    const [scores] = await this.#submit(
      { op: 'crop', frame, to: tensors.patch, side: config.tracker.patchSize, affine, blur },
      run.features,
      { op: 'copy', from: this.tensors.filter, to: tensors.filter },
      ...this.#score(this.#allChannels),
      { op: 'read', from: tensors.scores },
    );
    return scores;
  }

  async describe(box: Box): Promise<Looks> {
    const { run, tensors } = this.network;
    const window = this.#windowFor(box);
    const outputs = tensors.signature
      ? [tensors.description, tensors.signature]
      : [tensors.description];
    const [description, signature = []] = await this.#submit(
      ...window.choose,
      { op: 'write', to: tensors.box, values: valuesOf(shifted(box, window.corner, -1)) },
      run.describe,
      ...outputs.map((from): Command => ({ op: 'read', from })),
    );
    return { description, signature: Array.from(signature) };
  }

  blankDescription(): Float32Array {
    return new Float32Array(this.network.tensors.description.length);
  }

  /** The box of the object at a first guess. Nothing when the head sees none. */
  async estimate(
    guess: Box,
    description: ArrayLike<number>,
    random: Random,
  ): Promise<Estimate | undefined> {
    const { run, tensors, config } = this.network;
    const introduce: Command = { op: 'write', to: tensors.description, values: description };
    if (config.box === 'dense') {
      const { choose, corner } = this.#windowFor(guess);
      const [votes] = await this.#submit(...choose, introduce, run.box, {
        op: 'read',
        from: tensors.votes,
      });
      const estimate = vote(votes, shifted(guess, corner, -1));
      return estimate && { ...estimate, box: shifted(estimate.box, corner) };
    }
    const judge = (values: number[]): Promise<Float32Array[]> =>
      this.#submit(
        introduce,
        { op: 'write', to: tensors.boxes, values },
        run.box,
        { op: 'read', from: tensors.quality },
        { op: 'read', from: tensors.gradient },
      );
    return refine(guess, judge, config.tracker.refinement, random);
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

  /** Stores the sample, if any, then takes steps of steepest descent on all that are stored. */
  async learn(
    weights: number[],
    steps: number,
    sample?: { slot: number; box: Box },
  ): Promise<void> {
    const step: Command[] = [
      { op: 'run', binding: this.#step },
      { op: 'copy', from: this.tensors.next, to: this.tensors.filter },
    ];
    await this.#submit(
      ...(sample ? this.#store(sample.slot, sample.box) : []),
      { op: 'write', to: this.tensors.weights, values: weights },
      ...Array.from({ length: steps }, () => step).flat(),
    );
  }

  async read(): Promise<Learned> {
    const reads = LEARNED.map((name): Command => ({ op: 'read', from: this.tensors[name] }));
    const [samples, centres, filter] = await this.#submit(...reads);
    return { samples, centres, filter };
  }

  async write(learned: Learned): Promise<void> {
    await this.#submit(
      ...LEARNED.map((name): Command => ({
        op: 'write',
        to: this.tensors[name],
        values: learned[name],
      })),
    );
  }

  close(): void {
    this.#step.close();
    for (const tensor of Object.values(this.tensors)) tensor.close();
  }

  /** The part of the patch that the box head reads: all of it, for the IoU-Net. */
  #windowFor(box: Box): { corner: Point; choose: Command[] } {
    const { config, tensors } = this.network;
    if (config.box !== 'dense') return { corner: { x: 0, y: 0 }, choose: [] };
    const room = Math.max(config.tracker.patchSize / DENSE_STRIDE - DENSE_WINDOW, 0);
    const { x, y } = centreOf(box);
    const values = [x, y].map((at) =>
      clamp(Math.round(at / DENSE_STRIDE - DENSE_WINDOW / 2), 0, room),
    );
    const corner = { x: values[0] * DENSE_STRIDE, y: values[1] * DENSE_STRIDE };
    return { corner, choose: [{ op: 'write', to: tensors.corner, values }] };
  }

  #score(mask: Float32Array): Command[] {
    return [{ op: 'write', to: this.network.tensors.mask, values: mask }, this.network.run.score];
  }

  #store(slot: number, box: Box): Command[] {
    const { sample } = this.network.tensors;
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

  #submit(...commands: Command[]): Promise<Float32Array[]> {
    return this.network.runtime.submit(commands);
  }
}
