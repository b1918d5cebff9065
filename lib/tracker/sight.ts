import type { HeldFrame } from '../runtime/index.js';
import { SCORE_STRIDE, type ModelConfig } from '../model/index.js';
import { boxAround, centreOf, overlap, type Box } from '../support/box.js';
import type { Random } from '../support/random.js';
import type { Appearance, Looks } from './appearance.js';
import { mix, withOffset } from './description.js';
import { familiarity, resemblance } from './gallery.js';
import { localise, scoreNear, summit, type Location, type Peak } from './localise.js';
import { Patch } from './patch.js';
import type { State } from './state.js';

/** An object that may be the target. */
export interface Sighting extends Looks {
  /** In the frame's pixels. */
  box: Box;
  /** The classifier's, as a share of the model's full score. */
  score: number;
  /** Of its signature to the target's. */
  resemblance: number;
  /** Log-odds, by its looks alone, that this is the target. */
  likeness: number;
}

/** One look at a part of a frame. */
export interface Look {
  patch: Patch;
  flag: Location['flag'];
  /** Up to two different objects, the higher peak's first. */
  found: Sighting[];
  /** The object at a box in the frame. It can be asked for until the next look. */
  at(box: Box): Promise<Sighting>;
}

/** The likeness where no peak is high enough to examine. */
export const NOTHING = -8;
/** Two boxes that overlap by this much are of one object. */
const SAME_OBJECT = 0.4;
/** The lead in log-odds that settles which of two is the better. */
export const CLEAR_LEAD = 1;
const UNDESCRIBED: Looks = { description: new Float32Array(), signature: [] };

/** Looks for one target in one frame, and judges what it finds by looks alone. */
export class Sight {
  /** What the box head knows the target by in this frame. */
  readonly #description: Float32Array;

  constructor(
    private readonly appearance: Appearance,
    private readonly config: ModelConfig,
    private readonly frame: HeldFrame,
    private readonly state: Pick<State, 'description' | 'gallery' | 'trial'>,
    private readonly random: Random,
  ) {
    const { given, recent } = state.description;
    this.#description = new Float32Array(mix(given, recent, config.tracker.description.share));
  }

  /** Searches around a box. If the target is `expected` there, peaks far from it count for less. */
  async look(around: Box, expected: boolean): Promise<Look> {
    const { tracker: settings, box: head } = this.config;
    const centred = Patch.around(around, settings);
    const patch = settings.border === 'inside' ? centred.inside(this.frame) : centred;
    const scores = await this.appearance.look(this.frame, patch);

    const prior = patch.boxInPatch(around);
    const cellOf = (box: Box) => {
      const { x, y } = centreOf(box);
      return { x: x / SCORE_STRIDE, y: y / SCORE_STRIDE };
    };
    const size = { width: prior.width / SCORE_STRIDE, height: prior.height / SCORE_STRIDE };
    const pull = expected ? settings.motion.pull : 0;
    const { flag, peak, rival } = localise(scores, cellOf(prior), size, settings.peaks, pull);
    const at = (box: Box): Promise<Sighting> => {
      const guess = patch.boxInPatch(box);
      return this.#examine(patch, guess, scoreNear(scores, cellOf(guess)));
    };
    const atPeak = (own: Peak): Promise<Sighting> => {
      const { x, y } = summit(scores, own);
      const place = { x: x * SCORE_STRIDE, y: y * SCORE_STRIDE };
      return this.#examine(patch, boxAround(place, prior.width, prior.height), own.score);
    };

    if (flag === 'absent') return { patch, flag, found: [], at };
    const first = await atPeak(peak);
    // Only the dense head has an opinion of its own on which object is the target.
    if (flag === 'normal' || head !== 'dense') return { patch, flag, found: [first], at };
    const second = await atPeak(rival);
    if (overlap(first.box, second.box) <= SAME_OBJECT) {
      return { patch, flag: 'hard', found: [first, second], at };
    }
    const better = second.likeness > first.likeness + CLEAR_LEAD ? second : first;
    return { patch, flag: 'normal', found: [better], at };
  }

  async #examine(patch: Patch, guess: Box, score: number): Promise<Sighting> {
    const { appearance, config, state } = this;
    const weights = config.tracker.evidence;
    const estimate = await appearance.estimate(guess, this.#description, this.random);
    const box = estimate ? withOffset(estimate.box, state.description.offset) : guess;
    const looks = config.box === 'dense' ? await appearance.describe(box) : UNDESCRIBED;
    // What may be another object must not vouch for itself with its latest looks.
    const alike = (state.trial?.mingled ? familiarity : resemblance)(
      state.gallery,
      looks.signature,
    );
    const likeness =
      weights.bias +
      weights.score * Math.min(score / weights.fullScore, 1) +
      weights.quality * (estimate?.quality ?? 0) +
      weights.resemblance * alike;
    return {
      ...looks,
      box: patch.boxInFrame(box),
      score: score / weights.fullScore,
      resemblance: alike,
      likeness,
    };
  }
}
