import type { LimitFunction } from 'p-limit';
import type { Network } from '../model/index.js';
import type { HeldFrame } from '../runtime/index.js';
import { centreOf, clamp, clipped, type Box, type Point } from '../support/box.js';
import { logistic } from '../support/numbers.js';
import { Random } from '../support/random.js';
import type { TrackOptions, UpdateOptions } from './api/arguments.js';
import { corrected, redescribed } from './associate/amend.js';
import { associate } from './associate/associate.js';
import { predict, ranked } from './associate/belief.js';
import { decide, updateGallery } from './associate/decision.js';
import { firstBoxOf, restartBox, reviewFirstBox } from './associate/first-box.js';
import { weigh } from './associate/link.js';
import {
  descriptorOf,
  similarity,
  type CameraMotion,
  type Descriptor,
  type Observation,
} from './associate/observation.js';
import type { Measurement } from './associate/transitions.js';
import { firstState } from './first-state.js';
import { Appearance } from './observe/appearance.js';
import { cameraChange, takeThumbnail } from './observe/camera.js';
import { coloursOf } from './observe/colours.js';
import { mix } from './observe/description.js';
import type { Detection } from './observe/detections.js';
import { compensated, exposureAfter } from './observe/exposure.js';
import { Learner } from './observe/learner.js';
import { distinctObservations, observe, type Observed } from './observe/observe.js';
import { confine, padded } from './observe/padding.js';
import { Patch } from './observe/patch.js';
import { objectAt } from './observe/point.js';
import { presenceTerms } from './observe/presence.js';
import type { Start } from './observe/start.js';
import { afterOutage, nextReport, type TrackResult } from './result.js';
import { advanced, NO_COVERAGE, restarted } from './search/coverage.js';
import { likeliestPlace } from './search/schedule.js';
import { search } from './search/search.js';
import { SETTINGS } from './settings.js';
import { encodeSnapshot, type Snapshot } from './api/snapshot.js';
import type { State } from './state.js';

/** Seconds: the shortest step. */
const INSTANT = 1e-3;

/** Receives all of association's input, so that it can be replayed without the network. */
export interface Recorder {
  start(box: Box, descriptors: Descriptor[]): void;
  relearn(descriptors: Descriptor[]): void;
  /** Nothing that follows continues what came before. */
  restart(): void;
  frame(camera: CameraMotion, measurement: Measurement): void;
}

/** Takes one target through each frame. The caller makes one call at a time. */
export class Target {
  readonly #appearance: Appearance;
  readonly #learner: Learner;
  #state!: Omit<State, 'random'>;
  #random = new Random(0);
  /** What was queued behind the last result. It ends before this target is next tracked. */
  #learning: Promise<unknown> = Promise.resolve();

  /** `turn` runs a job while no other target uses the network's shared tensors. */
  constructor(
    private readonly network: Network,
    private readonly turn: LimitFunction,
    private readonly recorder?: Recorder,
  ) {
    this.#appearance = new Appearance(network);
    this.#learner = new Learner(this.#appearance, network.runtime, turn);
  }

  get result(): TrackResult {
    const { result } = this.#state.report;
    const alternatives = result.alternatives.map((one) => ({ ...one, box: { ...one.box } }));
    return { ...result, box: { ...result.box }, alternatives };
  }

  async start(
    frame: HeldFrame,
    given: Box | Point,
    { seed, learning, recovery }: Required<TrackOptions>,
  ): Promise<void> {
    this.#random = new Random(seed);
    const asked = 'width' in given ? given : await objectAt(given, this.#startOn(frame));
    const first = await firstState(asked, this.#startOn(frame), this.network.likelihood);
    const { motion } = first.belief.tracks[0];
    this.recorder?.start(motion.box, first.belief.gallery.kept);
    this.#state = { ...first, learning, recovery, frames: 0, firstBox: firstBoxOf(motion.box) };
  }

  async update(
    frame: HeldFrame,
    { cameraShift, detections = [] }: UpdateOptions = {},
  ): Promise<TrackResult> {
    const meant = await this.#step(frame, cameraShift, async (seconds, camera) => {
      const [state, { likelihood }] = [this.#state, this.network];
      const crops = await this.#observe(frame, detections);
      const measurement = {
        seconds,
        examined: crops.map(({ patch }) => clipped(patch.core, frame)),
        observations: distinctObservations(crops),
        bystanders: state.coverage.proposals.filter((one) => one.bystander).map(({ box }) => box),
      };
      this.recorder?.frame(camera, measurement);

      const association = associate(state.belief, measurement, likelihood);
      const decision = decide(association, likelihood);
      const { trainingSample, best } = decision;
      if ((trainingSample?.objectness ?? 0) > SETTINGS.sureObject) state.presence = 1;
      const confidence = decision.confidence * state.presence;
      state.belief = updateGallery(association, decision, state.learning);
      state.report = nextReport(
        state.report,
        state.belief,
        { ...decision, confidence },
        { frame, inset: state.inset },
      );
      if (state.learning && trainingSample) this.#learn(crops[0], trainingSample, best.motion.box);
      const review = reviewFirstBox(state.firstBox, association, best, { camera, seconds });
      state.firstBox = review.firstBox;
      return restartBox(review.contenders, likelihood);
    });
    if (meant) await this.#restart(frame, confine(meant, frame));
    return this.result;
  }

  async correct(frame: HeldFrame, asked: Box): Promise<TrackResult> {
    await this.#step(frame, undefined, async () => {
      const [state, appearance] = [this.#state, this.#appearance];
      const { box, inset } = padded(asked, frame);
      const patch = Patch.around(box, appearance.settings);
      const own = patch.boxInPatch(box);
      const { detections } = await appearance.scan(frame, patch);
      const [described] = await appearance.head.describe([own]);
      const colours = coloursOf(compensated(frame, state.exposure), box);
      const descriptor = descriptorOf({ ...described, colours });
      const familiar = state.belief.gallery.kept.some(
        (known) => similarity(known, descriptor) > 1 - SETTINGS.novelty,
      );
      const terms = await presenceTerms(appearance, detections, own, this.#random);
      const found = logistic(weigh(this.network.likelihood.presence, terms));
      const presence = Math.max(found, familiar ? state.presence : 0);
      if (presence < SETTINGS.claimFrom) {
        const refused = { box: asked, status: 'uncertain', confidence: presence } as const;
        state.report.result = { ...state.report.result, ...refused, alternatives: [] };
        return;
      }
      const belief = corrected(state.belief, box, descriptor, this.network.likelihood);
      Object.assign(state, { belief, inset, presence, firstBox: undefined });
      const decision = { best: ranked(belief)[0], probability: 1, confidence: 1, alternatives: [] };
      const settled = { ...state.report, contested: false, unlike: false };
      state.report = nextReport(settled, belief, decision, { frame, inset });
      state.report.result.box = asked;
      await this.#learner.correct(state.knowledge, own, described.description, detections);
    });
    return this.result;
  }

  async snapshot(): Promise<Uint8Array> {
    await this.#learning;
    const state = { ...this.#state, random: this.#random.state };
    return encodeSnapshot(state, await this.#appearance.read(), this.network);
  }

  async restore({ state: { random, ...state }, learned }: Snapshot): Promise<void> {
    this.#state = state;
    this.#random = new Random(random);
    await (learned ? this.#appearance.write(learned) : this.#relearn());
  }

  async close(): Promise<void> {
    await Promise.allSettled([this.#learning]);
    this.#appearance.close();
  }

  /** Moves the belief on to a frame, and then does a job on it. */
  async #step<Outcome>(
    frame: HeldFrame,
    shift: Point | undefined,
    job: (seconds: number, camera: CameraMotion) => Promise<Outcome>,
  ): Promise<Outcome> {
    const state = this.#state;
    const thumbnail = takeThumbnail(frame);
    const passed = (frame.time ?? NaN) - (state.time ?? NaN);
    const step = passed > 0 ? clamp(passed, INSTANT, 1e6) : SETTINGS.nominalStep;
    const given = { shift, at: centreOf(state.report.result.box) };
    const { motion, light, gain, same, frozen, switched } = cameraChange(
      state.thumbnail,
      thumbnail,
      step + state.frozen,
      given,
    );
    await this.#learning;
    // Where the search has been says nothing of a picture that has only now come back.
    if (same && !state.matched) state.coverage = restarted(state.coverage);
    state.coverage = advanced(state.coverage, motion, frame);
    state.matched = same;
    // A repeated picture does not show that the target has stopped. Its time passes with the next one.
    const stalled = frozen && state.report.result.status === 'tracking';
    const seconds = stalled ? INSTANT : step + state.frozen;
    motion.resumed = !stalled && state.frozen > 2 * SETTINGS.appearanceMemory;
    state.frozen = stalled ? state.frozen + step : 0;
    state.thumbnail = { ...thumbnail, light };
    state.exposure = exposureAfter(state.exposure, gain);
    state.time = frame.time;
    state.frames++;
    state.knowledge.sinceExemplar += seconds;
    if (switched && state.knowledge.exemplars.length > 0) await this.#relearn();
    state.belief = predict(state.belief, seconds, motion, this.network.likelihood);
    state.report = afterOutage(state.report, state.belief);
    return this.turn(() => job(seconds, motion));
  }

  /** Crops a frame where the belief and the search ask, the likeliest place first. */
  async #observe(frame: HeldFrame, detections: Detection[]): Promise<Observed[]> {
    const [state, { settings }] = [this.#state, this.#appearance];
    const { places, coverage } = state.recovery
      ? await search(this.network, frame, { ...state, detections })
      : { places: [likeliestPlace(state.belief, frame)], coverage: NO_COVERAGE };
    const { given, recent, ...offsets } = state.knowledge.description;
    const description = mix(given, recent, settings.description.share);
    const { exposure } = state;
    const query = { frame, exposure, description, ...offsets, detections, random: this.#random };
    // The likeliest place is cropped last, since only the last crop can be learned from.
    const crops: Observed[] = [];
    for (const place of places.toReversed()) {
      crops.unshift(await observe(this.#appearance, confine(place, frame), query));
    }
    state.coverage = coverage;
    return crops;
  }

  /** Queues the learning of a sample with its filtered box, if the last crop showed it. */
  #learn(crop: Observed, sample: Observation, box: Box): void {
    const [state, { steps }] = [this.#state, this.#appearance.settings];
    if (!crop.observations.includes(sample)) return;
    this.#learning = this.#learner.learn(state.knowledge, {
      box: crop.patch.boxInPatch(box),
      description: crop.descriptions.get(sample),
      light: state.thumbnail.light,
      hard: crop.rivalled || sample.score < steps.surprise,
      due: state.frames % steps.period === 0,
    });
    // A failure is reported by the next call, which awaits this.
    this.#learning.catch(() => undefined);
  }

  #startOn(frame: HeldFrame): Start {
    return { frame, appearance: this.#appearance, random: this.#random, turn: this.turn };
  }

  /** Forgets what was followed, and starts on the object that the first box meant. */
  async #restart(frame: HeldFrame, box: Box): Promise<void> {
    const { identity, recoveries } = this.#state.report.result;
    await this.#learning;
    await this.#appearance.forget();
    const first = await firstState(box, this.#startOn(frame), this.network.likelihood);
    Object.assign(first.report.result, { identity: identity + 1, recoveries });
    Object.assign(this.#state, first, { firstBox: undefined });
    this.recorder?.restart();
  }

  async #relearn(): Promise<void> {
    const state = this.#state;
    const descriptors = await this.#learner.relearn(
      state.knowledge,
      state.thumbnail.light,
      this.#random,
    );
    state.exposure = 1;
    state.belief = redescribed(state.belief, descriptors);
    this.recorder?.relearn(descriptors);
  }
}
