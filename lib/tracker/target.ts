import type { LimitFunction } from 'p-limit';
import type { HeldFrame } from '../engine/index.js';
import type { Network, TrackerSettings } from '../model/index.js';
import { boxAround, centreOf, clamp, type Box, type Point } from '../support/box.js';
import { Random } from '../support/random.js';
import { Appearance } from './appearance.js';
import type { TrackOptions } from './arguments.js';
import { confidenceInSight, confidenceInSearch } from './confidence.js';
import { mix, offsetOf } from './description.js';
import { admit } from './memory.js';
import { advance, coast, confine, follow, padded, predict, separation } from './motion.js';
import { Patch } from './patch.js';
import { objectAt } from './point.js';
import { advanceRivals } from './rivals.js';
import { searchOnce, startSearch, usualAfter } from './search.js';
import { Sight, type Sighting } from './sight.js';
import { encodeSnapshot, type Snapshot } from './snapshot.js';
import { learnFirstFrame } from './start.js';
import type { Search, State, Status, TrackResult } from './state.js';

/** A correction weighs as much as some ten ordinary samples, and is learned at once. */
const [CORRECTION_RATE, CORRECTION_STEPS] = [0.15, 4];
/** This much more evidence than is needed to keep following leaves no doubt. */
const SURE = 5;
/** A target is `uncertain` for the frame in which it vanishes and the next, and `lost` from then on. */
const GRACE_FRAMES = 1;
const STILL = { x: 0, y: 0 };

/** One target's state machine: following, or searching. The caller makes one call at a time. */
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

  async start(
    frame: HeldFrame,
    given: Box | Point,
    options: Required<TrackOptions>,
  ): Promise<void> {
    const random = (this.#random = new Random(options.seed));
    const { network, turn } = this;
    const start = { frame, appearance: this.#appearance, config: network.config, random, turn };
    const box = 'width' in given ? given : await objectAt(given, start);
    const followed = padded(box, frame);
    this.#state = {
      ...(await learnFirstFrame(followed.box, start)),
      ...followed,
      learning: options.learning,
      recovery: options.recovery,
      random: random.state,
      frame: { width: frame.width, height: frame.height },
      time: frame.time,
      frames: 0,
      velocity: STILL,
      usual: { score: 0, deviation: 0, frames: 0 },
      rivals: [],
      result: { box, status: 'tracking', confidence: 1, recoveries: 0 },
    };
  }

  update(frame: HeldFrame): Promise<TrackResult> {
    return this.#step(frame, (seconds) => {
      const { search } = this.#state;
      const sight = new Sight(
        this.#appearance,
        this.network.config,
        frame,
        this.#state,
        this.#random,
      );
      return search ? this.#search(search, sight, seconds) : this.#follow(sight, seconds);
    });
  }

  correct(frame: HeldFrame, box: Box): Promise<TrackResult> {
    return this.#step(frame, async () => {
      const state = this.#state;
      const followed = padded(box, frame);
      this.#takeUp(followed.box);
      state.inset = followed.inset;
      state.rivals = [];
      const patch = Patch.around(state.box, this.#settings);
      await this.#appearance.look(frame, patch);
      const given = Array.from(await this.#appearance.describe(patch.boxInPatch(state.box)));
      state.description = { given, recent: given, offset: offsetOf([]) };
      await this.#remember(patch, CORRECTION_RATE, CORRECTION_STEPS);
      this.#report(state.box, 'tracking', 1);
      state.result.box = box;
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

  #step(frame: HeldFrame, job: (seconds: number) => Promise<void>): Promise<TrackResult> {
    return this.turn(async () => {
      await this.#learning;
      const seconds = advance(this.#state, frame);
      this.#state.rivals = advanceRivals(this.#state.rivals, seconds);
      await job(seconds);
      return this.result;
    });
  }

  async #follow(sight: Sight, seconds: number): Promise<void> {
    const state = this.#state;
    const { needs, motion } = this.#settings;
    const sighting = await sight.at(predict(state, seconds), true);
    const { flag, evidence, box } = sighting;
    if (evidence < needs.keep) {
      state.search = startSearch(state);
      coast(state, seconds);
      return this.#report(state.box, 'uncertain', confidenceInSearch(state.search, sighting));
    }
    const trust = clamp((evidence - needs.keep) / SURE, 0, 1);
    const [velocity, size] = [motion.velocity, motion.size].map(
      ([low, high]) => low + trust * (high - low),
    );
    follow(state, box, seconds, { velocity, size });
    const rivalled = flag === 'uncertain';
    if (!rivalled && evidence >= needs.learn) {
      state.usual = usualAfter(state.usual, sighting.score);
      if (state.learning) this.#learn(sighting);
    }
    const status = rivalled || evidence < needs.claim ? 'uncertain' : 'tracking';
    this.#report(state.box, status, confidenceInSight(sighting));
  }

  async #search(search: Search, sight: Sight, seconds: number): Promise<void> {
    const state = this.#state;
    search.frames++;
    search.seconds += seconds;
    coast(state, seconds);
    const { sighting, found } = await searchOnce(state, search, sight, this.#settings);
    const seen = confine(sighting.box, state.frame);
    if (found) {
      this.#takeUp(seen);
      return this.#report(seen, 'tracking', confidenceInSight(sighting));
    }
    const status = search.frames > GRACE_FRAMES ? 'lost' : 'uncertain';
    this.#report(search.candidate ? seen : state.box, status, confidenceInSearch(search, sighting));
  }

  /** Follows the target from a box. The old velocity holds only if it led there. */
  #takeUp(box: Box): void {
    const state = this.#state;
    if (separation(box, state.box) > 1) state.velocity = STILL;
    state.box = box;
    state.search = undefined;
  }

  /** Queues the learning, which runs while the caller has the result. */
  #learn({ patch, flag }: Sighting): void {
    const { memory, steps, description: renewal } = this.#settings;
    const { description, box, frames } = this.#state;
    const renew = async (): Promise<void> => {
      const now = await this.#appearance.describe(patch.boxInPatch(box));
      description.recent = mix(description.recent, now, renewal.rate);
    };
    this.#learning = Promise.all([
      renewal.rate > 0 && renew(),
      flag === 'hard'
        ? this.#remember(patch, memory.hardRate, steps.hard)
        : this.#remember(patch, memory.rate, frames % steps.period === 0 ? steps.periodic : 0),
    ]);
    // A failure is reported by the next call, which awaits this.
    this.#learning.catch(() => undefined);
  }

  #remember(patch: Patch, rate: number, steps: number): Promise<void> {
    const { memory, box } = this.#state;
    const slot = admit(memory, rate, this.#settings.memory.firstFrameFloor);
    return this.#appearance.learn(memory.weights, steps, { slot, box: patch.boxInPatch(box) });
  }

  #report(followed: Box, status: Status, confidence: number): void {
    const { result, inset } = this.#state;
    const box = boxAround(centreOf(followed), followed.width * inset.x, followed.height * inset.y);
    const recoveries = result.recoveries + Number(result.status === 'lost' && status !== 'lost');
    this.#state.result = { box, status, confidence, recoveries };
  }
}
