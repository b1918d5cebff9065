import type { HeldFrame } from '../engine/index.js';
import { SCORE_STRIDE, type TrackerSettings } from '../model/index.js';
import { boxAround, centreOf, type Box } from '../support/box.js';
import type { Random } from '../support/random.js';
import type { Appearance } from './appearance.js';
import { localise, summit, type Location } from './localise.js';
import { Patch } from './patch.js';
import { T } from './tune.js';

/** What one look at a part of a frame found. */
export interface Sighting {
  patch: Patch;
  flag: Location['flag'];
  /** In the frame's pixels. */
  box: Box;
  score: number;
  rivalScore: number;
  /** The box head's opinion of the box; 0 if it was not asked or saw none. */
  quality: number;
  match: number;
}

/** Looks for one target in one frame. */
export class Sight {
  constructor(
    private readonly appearance: Appearance,
    private readonly settings: TrackerSettings,
    private readonly frame: HeldFrame,
    private readonly description: number[],
    private readonly random: Random,
  ) {}

  /** Searches around a box. `pull`, from 0 to 1, is how much peaks near that box are favoured. */
  async at(expected: Box, pull: number): Promise<Sighting> {
    const { appearance, settings, frame } = this;
    const around = Patch.around(expected, settings);
    const patch = settings.border === 'inside' ? around.inside(frame) : around;
    const scores = await appearance.look(frame, patch);

    const prior = patch.boxInPatch(expected);
    const { width, height } = prior;
    const centre = centreOf(prior);
    const { flag, peak, rival } = localise(
      scores,
      { x: centre.x / SCORE_STRIDE, y: centre.y / SCORE_STRIDE },
      { width: T.hood * width / SCORE_STRIDE, height: T.hood * height / SCORE_STRIDE },
      settings.peaks,
      pull,
    );
    const { x, y } = summit(scores, peak);
    const guess = boxAround({ x: x * SCORE_STRIDE, y: y * SCORE_STRIDE }, width, height);
    const estimate =
      flag === 'absent' ? undefined : await appearance.estimate(guess, this.description, this.random);
    const box = patch.boxInFrame(estimate?.box ?? guess);
    return { patch, flag, box, score: peak.score, rivalScore: rival.score, quality: estimate?.quality ?? 0, match: estimate?.match ?? 0 };
  }
}
