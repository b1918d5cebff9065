import type { HeldFrame } from '../engine/index.js';
import { SCORE_STRIDE, type ModelConfig } from '../model/index.js';
import { boxAround, centreOf, overlap, type Box } from '../support/box.js';
import type { Random } from '../support/random.js';
import type { Appearance } from './appearance.js';
import { mix, withOffset } from './description.js';
import { localise, summit, type Location, type Peak } from './localise.js';
import { separation } from './motion.js';
import { Patch } from './patch.js';
import type { Description } from './state.js';

/** What one look at a part of a frame found. */
export interface Sighting {
  patch: Patch;
  flag: Location['flag'];
  /** In the frame's pixels. */
  box: Box;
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

/** Looks for one target in one frame. */
export class Sight {
  constructor(
    private readonly appearance: Appearance,
    private readonly config: ModelConfig,
    private readonly frame: HeldFrame,
    private readonly description: Description,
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
      return { patch, flag, box: around, likeness: NOTHING, evidence: NOTHING };

    const examine = async (own: Peak): Promise<Sighting> => {
      const { x, y } = summit(scores, own);
      const guess = boxAround(
        { x: x * SCORE_STRIDE, y: y * SCORE_STRIDE },
        prior.width,
        prior.height,
      );
      const { box, likeness } = await this.#examine(guess, own.score);
      const jump = expected ? Math.min(separation(box, prior), LONGEST_JUMP) : 0;
      const evidence = likeness + settings.evidence.jump * jump;
      return { patch, flag, box: patch.boxInFrame(box), likeness, evidence };
    };
    const first = await examine(peak);
    // Only the dense head has an opinion of its own on which object is the target.
    if (flag === 'normal' || head !== 'dense') return first;
    const second = await examine(rival);
    const lead = first.evidence - second.evidence;
    if (overlap(first.box, second.box) > SAME_OBJECT) {
      return { ...(lead > -CLEAR_LEAD ? first : second), flag: 'normal' };
    }
    return {
      ...(lead >= 0 ? first : second),
      flag: Math.abs(lead) < CLEAR_LEAD ? 'uncertain' : 'hard',
    };
  }

  async #examine(guess: Box, score: number): Promise<{ box: Box; likeness: number }> {
    const { evidence: weights, description: blend } = this.config.tracker;
    const { given, recent, offset } = this.description;
    const estimate = await this.appearance.estimate(
      guess,
      mix(given, recent, blend.share),
      this.random,
    );
    const { quality = 0, match = 0 } = estimate ?? {};
    const likeness =
      weights.bias +
      weights.score * Math.min(score / weights.fullScore, 1) +
      weights.quality * quality +
      weights.match * Math.sqrt(match);
    return { box: estimate ? withOffset(estimate.box, offset) : guess, likeness };
  }
}
