import type { HeldFrame } from '../engine/index.js';
import { SCORE_STRIDE, type ModelConfig } from '../model/index.js';
import { boxAround, centreOf, overlap, type Box } from '../support/box.js';
import type { Random } from '../support/random.js';
import type { Appearance } from './appearance.js';
import { mix, withOffset } from './description.js';
import { localise, summit, type Location, type Peak } from './localise.js';
import { separation } from './motion.js';
import { Patch } from './patch.js';
import { noteRival, rivalAt } from './rivals.js';
import type { State } from './state.js';

/** What one look at a part of a frame found. */
export interface Sighting {
  patch: Patch;
  flag: Location['flag'];
  /** In the frame's pixels. */
  box: Box;
  /** As a share of the model's full score. */
  score: number;
  /** Log-odds that this is the target: by its looks alone, and with its place counted too. */
  likeness: number;
  evidence: number;
}

/** The evidence where no peak is high enough to examine. */
const NOTHING = -6;
/** Jumps count against a sighting up to this many target sizes. */
const LONGEST_JUMP = 1.5;
/** Two boxes that overlap by this much are of one object. */
const SAME_OBJECT = 0.4;
/** The lead in evidence that settles which of two objects is the target. */
const CLEAR_LEAD = 1;
/** What it costs a sighting to be where a known rival should be. */
const KNOWN_RIVAL = 6;

/** Looks for one target in one frame. */
export class Sight {
  constructor(
    private readonly appearance: Appearance,
    private readonly config: ModelConfig,
    private readonly frame: HeldFrame,
    private readonly state: Pick<State, 'box' | 'description' | 'rivals'>,
    private readonly random: Random,
  ) {}

  /** Searches around a box. If the target is `expected` there, peaks far from it count for less. */
  async at(around: Box, expected: boolean): Promise<Sighting> {
    const { tracker: settings, box: head } = this.config;
    const centred = Patch.around(around, settings);
    const patch = settings.border === 'inside' ? centred.inside(this.frame) : centred;
    const scores = await this.appearance.look(this.frame, patch);

    const prior = patch.boxInPatch(around);
    const centre = centreOf(prior);
    const { flag, peak, rival } = localise(
      scores,
      { x: centre.x / SCORE_STRIDE, y: centre.y / SCORE_STRIDE },
      { width: prior.width / SCORE_STRIDE, height: prior.height / SCORE_STRIDE },
      settings.peaks,
      expected ? settings.motion.pull : 0,
    );
    if (flag === 'absent')
      return { patch, flag, box: around, score: 0, likeness: NOTHING, evidence: NOTHING };

    const { rivals } = this.state;
    const examine = async (own: Peak): Promise<Sighting> => {
      const { x, y } = summit(scores, own);
      const guess = boxAround(
        { x: x * SCORE_STRIDE, y: y * SCORE_STRIDE },
        prior.width,
        prior.height,
      );
      const score = own.score / settings.evidence.fullScore;
      const examined = await this.#examine(guess, score);
      const seen = { box: patch.boxInFrame(examined.box), score };
      const known = rivalAt(rivals, seen, expected ? around : this.state.box);
      if (known) noteRival(rivals, seen);
      const likeness = examined.likeness - (known ? KNOWN_RIVAL : 0);
      const jump = expected ? Math.min(separation(seen.box, around), LONGEST_JUMP) : 0;
      return { ...seen, patch, flag, likeness, evidence: likeness + settings.evidence.jump * jump };
    };
    const first = await examine(peak);
    // Only the dense head has an opinion of its own on which object is the target.
    if (flag === 'normal' || head !== 'dense') return first;
    const second = await examine(rival);
    const lead = first.evidence - second.evidence;
    if (overlap(first.box, second.box) > SAME_OBJECT) {
      return { ...(lead > -CLEAR_LEAD ? first : second), flag: 'normal' };
    }
    const [best, other] = lead >= 0 ? [first, second] : [second, first];
    if (Math.abs(lead) < CLEAR_LEAD) return { ...best, flag: 'uncertain' };
    if (expected && best.evidence >= settings.needs.regain) noteRival(rivals, other);
    return { ...best, flag: 'hard' };
  }

  async #examine(guess: Box, score: number): Promise<{ box: Box; likeness: number }> {
    const { evidence: weights, description: blend } = this.config.tracker;
    const { given, recent, offset } = this.state.description;
    const estimate = await this.appearance.estimate(
      guess,
      mix(given, recent, blend.share),
      this.random,
    );
    const { quality = 0, match = 0 } = estimate ?? {};
    const likeness =
      weights.bias +
      weights.score * Math.min(score, 1) +
      weights.quality * quality +
      weights.match * Math.sqrt(match);
    return { box: estimate ? withOffset(estimate.box, offset) : guess, likeness };
  }
}
