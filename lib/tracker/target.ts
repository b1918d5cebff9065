import type { LimitFunction } from 'p-limit';
import type { HeldFrame } from '../engine/index.js';
import type { Network, TrackerSettings } from '../model/index.js';
import { clamp, shifted, type Box, type Point } from '../support/box.js';
import { Random } from '../support/random.js';
import { Appearance } from './appearance.js';
import type { TrackOptions } from './arguments.js';
import { AUGMENTATIONS, firstViews } from './augment.js';
import { admit, startMemory } from './memory.js';
import { advance, coast, confine, follow, predict, separation } from './motion.js';
import { Patch } from './patch.js';
import { objectAt } from './point.js';
import { searchOnce, startSearch } from './search.js';
import { Sight, type Sighting } from './sight.js';
import { encodeSnapshot, type Snapshot } from './snapshot.js';
import type { State, Status, TrackResult } from './state.js';
import { T, trace } from './tune.js';

/** A correction outweighs an ordinary sample by this much. */
const CORRECTION_RATE = 0.15;
const CORRECTION_STEPS = 4;

function mix(from: number[], to: ArrayLike<number>, share: number): number[] {
  return from.map((value, i) => value + share * (to[i] - value));
}

/** One target's state machine. The caller makes one call at a time. */
export class Target {
  readonly #appearance: Appearance;
  readonly #settings: TrackerSettings;
  #state!: State;
  #random = new Random(0);
  /** What was queued behind the last result. It ends before this target is next looked for. */
  #learning: Promise<unknown> = Promise.resolve();

  /** `turn` runs a job while no other target uses the network's shared tensors. */
  constructor(
    private readonly network: Network,
    private readonly turn: LimitFunction,
  ) {
    this.#appearance = new Appearance(network);
    this.#settings = network.config.tracker;
  }

  get result(): TrackResult {
    const { result } = this.#state;
    return { ...result, box: { ...result.box } };
  }

  /** Takes a turn for each sample, so that other targets go on meanwhile. */
  async start(frame: HeldFrame, given: Box | Point, options: Required<TrackOptions>): Promise<void> {
    const [appearance, settings] = [this.#appearance, this.#settings];
    const random = (this.#random = new Random(options.seed));
    const box = 'width' in given ? given : await objectAt(given, frame, appearance, settings, random, this.turn);
    const patch = Patch.around(box, settings);
    const centred = patch.boxInPatch(box);
    const augmentation = AUGMENTATIONS[settings.augmentation];
    const views = firstViews(patch, augmentation, random);
    const count = views.length + augmentation.dropouts;
    let description: number[] = [];
    for (const [slot, view] of views.entries()) {
      await this.turn(async () => {
        await appearance.look(frame, view);
        await appearance.seed(slot, shifted(centred, view.shift), 1 / count);
        if (slot > 0) return;
        description = Array.from(await appearance.describe(centred));
        for (let extra = views.length; extra < count; extra++) {
          await appearance.seed(extra, centred, 1 / count, random);
        }
      });
    }
    const memory = startMemory(settings.memory.capacity, count);
    await appearance.learn(memory.weights, settings.steps.first);
    this.#state = {
      learning: options.learning,
      recovery: options.recovery,
      random: random.state,
      frame: { width: frame.width, height: frame.height },
      time: frame.time,
      frames: 0,
      box,
      velocity: { x: 0, y: 0 },
      description: { given: description, recent: description },
      memory,
      result: { box, status: 'tracking', confidence: 1, recoveries: 0 },
    };
  }

  update(frame: HeldFrame): Promise<TrackResult> {
    return this.turn(async () => {
      await this.#learning;
      const state = this.#state;
      const seconds = advance(state, frame);
      const { given, recent } = state.description;
      const sight = new Sight(this.#appearance, this.#settings, frame, mix(given, recent, T.tMix), this.#random);
      await (state.search ? this.#search(sight, seconds) : this.#follow(sight, seconds));
      return this.result;
    });
  }

  correct(frame: HeldFrame, box: Box): Promise<TrackResult> {
    return this.turn(async () => {
      await this.#learning;
      const state = this.#state;
      const wasLost = state.result.status === 'lost';
      advance(state, frame);
      if (state.search || separation(box, state.box) > 1) state.velocity = { x: 0, y: 0 };
      state.box = box;
      state.search = undefined;
      const patch = Patch.around(box, this.#settings);
      await this.#appearance.look(frame, patch);
      const description = Array.from(await this.#appearance.describe(patch.boxInPatch(box)));
      state.description = { given: description, recent: description };
      await this.#remember(patch, CORRECTION_RATE, CORRECTION_STEPS);
      this.#report(box, 'tracking', 1, wasLost);
      return this.result;
    });
  }

  async snapshot(): Promise<Uint8Array> {
    await this.#learning;
    const state = { ...this.#state, random: this.#random.state };
    return encodeSnapshot({ state, learned: await this.#appearance.read() }, this.network);
  }

  async restore({ state, learned }: Snapshot): Promise<void> {
    this.#state = state;
    this.#random = new Random(state.random);
    await this.#appearance.write(learned);
  }

  async close(): Promise<void> {
    await Promise.allSettled([this.#learning]);
    this.#appearance.close();
  }

  async #follow(sight: Sight, seconds: number): Promise<void> {
    const state = this.#state;
    const expected = predict(state, seconds);
    const sighting = await sight.at(expected, T.pull);
    const { flag, score, quality, box } = sighting;
    const usual = state.usualScore ?? score;
    const jump = separation(box, expected);
    const share = score / usual;
    trace.last = { flag, score, quality, rival: sighting.rivalScore, match: sighting.match, usual, jump, mode: 'f' };
    if (flag === 'absent' || share < T.keep + T.jumpCost * Math.min(jump, 1)) {
      state.search = startSearch(state);
      coast(state, seconds);
      return this.#report(state.box, 'uncertain', 0.4);
    }
    const trust = clamp((share - T.keep) / (T.trust - T.keep), 0, 1);
    follow(state, box, seconds, { velocity: T.gain * (T.g0 + (1 - T.g0) * trust), size: T.sizeRate * (this.network.config.box === 'dense' ? quality : 1) * (T.s0 + (1 - T.s0) * trust) });
    state.usualScore = usual + T.usualRate * (score - usual);
    if (flag !== 'uncertain' && share >= T.learn && state.learning) this.#learn(sighting);
    this.#report(state.box, flag === 'uncertain' ? 'uncertain' : 'tracking', clamp(share, 0, 1));
  }

  async #search(sight: Sight, seconds: number): Promise<void> {
    const state = this.#state;
    const search = state.search ?? startSearch(state);
    search.frames++;
    search.seconds += seconds;
    coast(state, seconds);
    const { sighting, found } = await searchOnce(state, search, sight, this.#settings);
    trace.last = { flag: sighting.flag, score: sighting.score, quality: sighting.quality, rival: sighting.rivalScore, match: sighting.match, usual: state.usualScore, jump: separation(sighting.box, state.box), mode: 's', cand: sighting.box };
    if (found) {
      if (separation(sighting.box, state.box) > 1) state.velocity = { x: 0, y: 0 };
      follow(state, sighting.box, seconds, { velocity: 0, size: 0.3 });
      state.search = undefined;
      return this.#report(state.box, 'tracking', 0.8, search.frames >= 2);
    }
    const guess = search.candidate ? confine(search.candidate.box, state.frame) : state.box;
    this.#report(guess, search.frames < 2 ? 'uncertain' : 'lost', 0.1);
  }

  /** Queues the learning, which runs while the caller has the result. */
  #learn({ patch, flag }: Sighting): void {
    const { memory, steps } = this.#settings;
    const { description, box, frames } = this.#state;
    const periodic = frames % steps.period === 0 ? steps.periodic : 0;
    const hard = flag === 'hard';
    this.#learning = Promise.all([
      T.tRate > 0 && this.network.config.box === 'dense' &&
        this.#appearance.describe(patch.boxInPatch(box)).then((now) => {
          description.recent = mix(description.recent, now, T.tRate);
        }),
      this.#remember(patch, hard ? memory.hardRate : memory.rate, hard ? steps.hard : periodic),
    ]);
    // A failure is reported by the next call, which awaits this.
    this.#learning.catch(() => undefined);
  }

  #remember(patch: Patch, rate: number, steps: number): Promise<void> {
    const { memory, box } = this.#state;
    const slot = admit(memory, rate, this.#settings.memory.firstFrameFloor);
    return this.#appearance.learn(memory.weights, steps, { slot, box: patch.boxInPatch(box) });
  }

  #report(box: Box, status: Status, confidence: number, recovered = false): void {
    const recoveries = this.#state.result.recoveries + Number(recovered);
    this.#state.result = { box, status, confidence, recoveries };
  }
}
