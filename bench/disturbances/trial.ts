import { describeFootage } from '../../lib/eval/footage.js';
import { type Sequence, visibleBox } from '../../lib/eval/sequence.js';
import type { Engine, Tracker } from '../../lib/index.js';
import { type Box, overlap } from '../../lib/support/box.js';
import { USUAL_FRAME_RATE } from '../../lib/video/time.js';
import { plainFrames, readVideo } from '../../lib/video/index.js';
import { type Disturbance, disturb, type Onset } from './kinds.js';
import { blackOf, copyOf, type Picture, regrade } from './pixels.js';

/** Seconds of the clip, after any outage, at the end of which the target must be held. */
const LATER = 3;
/** It is held if it is tracked in most of the frames of this last stretch that show it. */
const JUDGED = 0.5;
/** Seconds on end of tracking something else that count as taking it for the target. */
const TOO_LONG = 1;

interface Step {
  visible: boolean;
  tracking: boolean;
  right: boolean;
}

export type Outcome =
  | { verdict: 'kept'; seconds?: number }
  | { verdict: 'lost' | 'took another' }
  /** The clip is too short, or the undisturbed run fails too, or the target is out of view. */
  | { verdict: 'no case' };

async function step(tracker: Tracker, picture: Picture, time: number, truth?: Box): Promise<Step> {
  const { box, status } = await tracker.update({ ...picture, time });
  const tracking = status === 'tracking';
  return { visible: !!truth, tracking, right: tracking && !!truth && overlap(box, truth) > 0 };
}

/** One clip, tracked once up to the onset. Each disturbance goes on from a snapshot taken there. */
export class Trial {
  #onset?: Onset & { snapshot: Uint8Array };
  /** The run without a disturbance, as far as any has needed it. */
  readonly #undisturbed: Step[] = [];
  #tracker!: Tracker;

  private constructor(
    private readonly engine: Engine,
    private readonly sequence: Sequence,
    private readonly rate: number,
    /** The first disturbed frame. */
    private readonly first: number,
  ) {}

  static async start(engine: Engine, sequence: Sequence, seconds: number, seed: number) {
    const { frameRate = sequence.frameRate ?? USUAL_FRAME_RATE } = await describeFootage(
      await sequence.footage(),
    );
    const trial = new Trial(
      engine,
      sequence,
      frameRate,
      Math.max(Math.round(seconds * frameRate), 2),
    );
    await trial.#leadIn(seed);
    return trial;
  }

  async run(disturbance: Disturbance): Promise<Outcome> {
    const { outage, findWithin } = disturbance;
    const { first, rate } = this;
    const onset = this.#onset;
    const from = first + this.#frames(outage?.missed ?? 0);
    const to = from + this.#frames(findWithin ?? LATER);
    if (!onset || to > this.sequence.truth.length) return { verdict: 'no case' };
    if (!findWithin && !(await this.#holdsUndisturbed(to))) return { verdict: 'no case' };

    const tracker = await this.engine.restore(onset.snapshot);
    const steps: Step[] = [];
    const now = () => (first + steps.length) / rate;
    const [still, isBlack] = [copyOf(onset.picture), outage?.shows === 'black'];
    if (isBlack) regrade(still, () => blackOf(still), 0);
    while (steps.length < this.#frames(outage?.seconds ?? 0)) {
      steps.push(await step(tracker, still, now(), isBlack ? undefined : onset.box));
    }
    const resumed = steps.length;
    for await (const [picture, index] of this.#read(from, to)) {
      const truth = visibleBox(this.sequence, index);
      const box = disturb(disturbance, onset, (index + 1 - first) / rate, picture, truth);
      steps.push(await step(tracker, picture, now(), box));
    }
    await tracker.close();

    if (this.#tookAnother(steps)) return { verdict: 'took another' };
    const judged = findWithin ? steps.slice(resumed) : steps.slice(-this.#frames(JUDGED));
    if (!judged.some(({ visible }) => visible)) return { verdict: 'no case' };
    if (!findWithin) return { verdict: this.#holds(steps) ? 'kept' : 'lost' };
    const found = judged.findIndex(({ right }) => right);
    return found < 0 ? { verdict: 'lost' } : { verdict: 'kept', seconds: found / rate };
  }

  close(): Promise<void> {
    return this.#tracker.close();
  }

  async #leadIn(seed: number): Promise<void> {
    for await (const [picture, index] of this.#read(0, this.first)) {
      const box = visibleBox(this.sequence, index);
      if (index === 0) {
        if (!box) throw new RangeError(`${this.sequence.name} has no first box`);
        this.#tracker = await this.engine.track({ ...picture, time: 0 }, box, { seed });
        continue;
      }
      const { right } = await step(this.#tracker, picture, index / this.rate, box);
      if (index === this.first - 1 && box && right) {
        this.#onset = { picture, box, snapshot: await this.#tracker.snapshot() };
      }
    }
  }

  async #holdsUndisturbed(to: number): Promise<boolean> {
    const steps = this.#undisturbed;
    for await (const [picture, index] of this.#read(this.first + steps.length, to)) {
      const truth = visibleBox(this.sequence, index);
      steps.push(await step(this.#tracker, picture, index / this.rate, truth));
    }
    const wanted = steps.slice(0, to - this.first);
    return this.#holds(wanted) && !this.#tookAnother(wanted);
  }

  #holds(steps: Step[]): boolean {
    const judged = steps.slice(-this.#frames(JUDGED)).filter(({ visible }) => visible);
    return 2 * judged.filter(({ right }) => right).length > judged.length;
  }

  #tookAnother(steps: Step[]): boolean {
    let run = 0;
    return steps.some(
      ({ tracking, right }) => (run = tracking && !right ? run + 1 : 0) > this.#frames(TOO_LONG),
    );
  }

  #frames(seconds: number): number {
    return Math.round(seconds * this.rate);
  }

  async *#read(from: number, to: number): AsyncGenerator<[Picture, number]> {
    if (from >= to) return;
    const footage = await this.sequence.footage();
    const [start, end] = [from, to].map((index) => Math.max(index - 0.5, 0) / this.rate);
    const frameRate = Array.isArray(footage) ? this.rate : undefined;
    for await (const frame of readVideo(footage, { engine: plainFrames, start, end, frameRate })) {
      yield [copyOf(frame), frame.index];
    }
  }
}
