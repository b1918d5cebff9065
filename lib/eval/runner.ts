import type { Box } from '../support/box.js';
import type { Status, Step, TimedRun } from './metrics/run.js';
import { votOverlap } from './metrics/vot.js';
import { hasArea, uprightBoxOf } from './region.js';
import type { Annotation } from './sequence.js';

/** After a failure, VOT starts the tracker afresh this many frames later. */
const RESTART_AFTER = 5;

/** What an evaluation needs of a tracker. */
export interface FrameTracker<F> {
  update(frame: F): Promise<{ box: Box; status?: Status; confidence?: number }>;
  close(): Promise<void>;
}

/** Makes one run out of a sequence's frames, given in order: one pass, or with VOT's resets. */
export class Runner<F> {
  readonly run: TimedRun;
  private tracker?: FrameTracker<F>;
  private nextStart: number;

  constructor(
    private readonly sequence: Annotation,
    start: number,
    private readonly resets: boolean,
    private readonly track: (frame: F, box: Box) => Promise<FrameTracker<F>>,
  ) {
    this.run = { start, steps: [], seconds: [] };
    this.nextStart = start;
  }

  async take(frame: F, index: number): Promise<void> {
    if (index < this.run.start) return;
    const began = performance.now();
    let step: Step;
    if (this.tracker) {
      const { box, status, confidence } = await this.tracker.update(frame);
      step = { box, status, confidence };
    } else {
      step = await this.begin(frame, index);
    }
    this.run.seconds.push(this.tracker ? (performance.now() - began) / 1000 : 0);

    if (this.resets && !step.event && votOverlap(this.sequence, index, step) === 0) {
      step = { ...step, box: null, event: 'failure' };
      this.nextStart = index + RESTART_AFTER;
      await this.close();
    }
    this.run.steps.push(step);
    if (index === this.sequence.truth.length - 1) await this.close();
  }

  async close(): Promise<void> {
    await this.tracker?.close();
    this.tracker = undefined;
  }

  private async begin(frame: F, index: number): Promise<Step> {
    const box = this.sequence.truth[index];
    if (!hasArea(box) || index < this.nextStart) {
      return this.resets ? { box: null, event: 'skipped' } : { box: null };
    }
    const region = this.resets && this.sequence.regions?.[index];
    this.tracker = await this.track(frame, (region && uprightBoxOf(region)) || box);
    return this.resets ? { box: null, event: 'start' } : { box };
  }
}
