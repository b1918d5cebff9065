import type { LimitFunction } from 'p-limit';
import type { HeldFrame } from '../runtime/index.js';
import type { Network, TrackerSettings } from '../model/index.js';
import { boxAround, centreOf, overlap, type Box, type Point } from '../support/box.js';
import { Random } from '../support/random.js';
import { Appearance } from './appearance.js';
import type { TrackOptions } from './arguments.js';
import { confidenceInSight, confidenceInSearch } from './confidence.js';
import { offsetOf } from './description.js';
import { followOnce } from './follow.js';
import { keep, startGallery } from './gallery.js';
import { admit } from './memory.js';
import { advance, coast, confine, padded, pan, separation, STILL } from './motion.js';
import { Patch } from './patch.js';
import { objectAt } from './point.js';
import { advanceRivals } from './rivals.js';
import { searchOnce, startSearch } from './search.js';
import { NOTHING, Sight } from './sight.js';
import { encodeSnapshot, type Snapshot } from './snapshot.js';
import { learnFirstFrame } from './start.js';
import type { Search, State, Status, TrackResult } from './state.js';
import { startTrial } from './trial.js';
import { startUsual } from './usual.js';

/** A correction weighs as much as several ordinary samples, and is learned at once. */
const [CORRECTION_RATE, CORRECTION_STEPS] = [0.15, 4];
/** A target is `uncertain` for the frame in which it vanishes and the next, and `lost` from then on. */
const GRACE_FRAMES = 1;
/** The confidence from which a target counts as in plain view. */
const PLAIN_VIEW = 0.9;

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
      frame: { width: frame.width, height: frame.height },
      time: frame.time,
      frames: 0,
      measured: 0,
      velocity: STILL,
      steady: false,
      usual: startUsual(followed.box),
      rivals: [],
      result: { box, status: 'tracking', confidence: 1, recoveries: 0 },
    };
  }

  update(frame: HeldFrame, cameraShift?: Point): Promise<TrackResult> {
    return this.#step(frame, cameraShift, (seconds) => {
      const { search } = this.#state;
      const sight = new Sight(
        this.#appearance,
        this.network.config,
        frame,
        this.#state,
        this.#random,
      );
      if (!search) return this.#follow(sight, seconds);
      search.frames++;
      search.seconds += seconds;
      coast(this.#state, seconds);
      return this.#search(search, sight);
    });
  }

  correct(frame: HeldFrame, box: Box): Promise<TrackResult> {
    return this.#step(frame, undefined, async () => {
      const state = this.#state;
      const followed = padded(box, frame);
      const strayed = !state.search && overlap(state.box, followed.box) === 0;
      this.#takeUp(followed.box);
      state.inset = followed.inset;
      state.rivals = [];
      const patch = Patch.around(state.box, this.#settings);
      await this.#appearance.look(frame, patch);
      const looks = await this.#appearance.describe(patch.boxInPatch(state.box));
      const given = Array.from(looks.description);
      // A tracker that had strayed has learned the looks of something else.
      if (strayed) state.gallery = startGallery(state.gallery.kept.slice(0, state.gallery.given));
      keep(state.gallery, looks.signature);
      state.gallery.recent = looks.signature;
      state.trial = undefined;
      state.usual = { ...state.usual, width: state.box.width, height: state.box.height };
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

  async restore({ state: { random, ...state }, learned }: Snapshot): Promise<void> {
    this.#state = state;
    this.#random = new Random(random);
    await this.#appearance.write(learned);
  }

  async close(): Promise<void> {
    await Promise.allSettled([this.#learning]);
    this.#appearance.close();
  }

  #step(
    frame: HeldFrame,
    shift: Point | undefined,
    job: (seconds: number) => Promise<void>,
  ): Promise<TrackResult> {
    return this.turn(async () => {
      await this.#learning;
      const seconds = advance(this.#state, frame);
      pan(this.#state, shift);
      this.#state.rivals = advanceRivals(this.#state.rivals, seconds, this.#state.steady);
      await job(seconds);
      return this.result;
    });
  }

  async #follow(sight: Sight, seconds: number): Promise<void> {
    const state = this.#state;
    const followed = await followOnce(state, sight, seconds, this.#settings);
    const { evidence, view, held, lesson } = followed;
    if (!held) {
      coast(state, seconds);
      state.search = startSearch(state, state.result.confidence >= PLAIN_VIEW);
      return this.#search(state.search, sight, evidence);
    }
    if (lesson) this.#learn(lesson.patch, lesson.hard);
    const doubtful = view === 'rivalled' || evidence < this.#settings.needs.claim;
    this.#report(state.box, doubtful ? 'uncertain' : 'tracking', confidenceInSight(followed));
  }

  /** `earlier` is the evidence of a look that this frame has already had. */
  async #search(search: Search, sight: Sight, earlier = NOTHING): Promise<void> {
    const state = this.#state;
    const { sighting, found } = await searchOnce(state, search, sight, this.#settings);
    const evidence = Math.max(sighting?.likeness ?? NOTHING, earlier);
    if (sighting && found) {
      const seen = confine(sighting.box, state.frame);
      this.#takeUp(seen);
      if (state.learning) state.gallery.recent = sighting.signature;
      startTrial(state, true);
      return this.#report(seen, 'tracking', confidenceInSight({ evidence, view: 'clear' }));
    }
    const { candidate } = search;
    const guess = candidate && (candidate.due || candidate.frames > 1) ? candidate.box : state.box;
    const status = search.frames > GRACE_FRAMES ? 'lost' : 'uncertain';
    this.#report(confine(guess, state.frame), status, confidenceInSearch(search, evidence));
  }

  /** Follows the target from a box. The old velocity holds only if it led there. */
  #takeUp(box: Box): void {
    const state = this.#state;
    if (separation(box, state.box) > 1) Object.assign(state, { velocity: STILL, measured: 0 });
    state.rivals = state.rivals.filter((rival) => rival.unseen === 0 || !overlap(rival.box, box));
    state.box = box;
    state.search = undefined;
  }

  /** Queues the learning, which runs while the caller has the result. */
  #learn(patch: Patch, hard: boolean): void {
    const { memory, steps } = this.#settings;
    const { frames } = this.#state;
    this.#learning = hard
      ? this.#remember(patch, memory.hardRate, steps.hard)
      : this.#remember(patch, memory.rate, frames % steps.period === 0 ? steps.periodic : 0);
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
