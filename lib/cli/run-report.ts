import { sum } from '../support/numbers.js';
import type { Mark, VideoState } from '../video/index.js';
import { say, showProgress } from './progress.js';

/** What a run over a video tells a person, on standard error. */
export class RunReport {
  frames = 0;
  readonly #counts = { tracking: 0, uncertain: 0, lost: 0 };
  #expected?: number;
  #dropped = 0;
  #recoveries = 0;
  #firstAt = 0;
  #lastAt = 0;
  #lastNews = '';

  constructor(private readonly task: string) {}

  frame(objects: readonly (Mark & { recoveries?: number })[]): void {
    this.#lastAt = performance.now();
    if (this.frames++ === 0) this.#firstAt = this.#lastAt;
    for (const { status } of objects) this.#counts[status]++;
    this.#recoveries = sum(objects.map(({ recoveries = 0 }) => recoveries));
    // Results on the same terminal would tear the bar, and show the progress themselves.
    if (!process.stdout.isTTY) {
      showProgress({ task: this.task, done: this.frames, total: this.#expected });
    }
  }

  state(news: VideoState): void {
    switch (news.state) {
      case 'open':
        this.#expected = news.live ? undefined : news.frames;
        return;
      case 'dropped':
        this.#dropped = news.dropped;
        return;
      case 'skipped':
        return this.#tell(`Skipped ${news.frames} incomplete frames before a keyframe.`);
      case 'stalled':
        return this.#tell('The video has stalled.');
      case 'reconnecting':
        return this.#tell(`Reconnecting: ${news.reason}`);
      case 'resumed':
        return this.#tell('The video is back.');
      case 'damaged':
        return this.#tell(`The video is damaged; frames may be spoilt or missing: ${news.reason}`);
    }
  }

  summary(): void {
    const { frames } = this;
    if (frames === 0) return;
    const rate = (1000 * (frames - 1)) / (this.#lastAt - this.#firstAt);
    const parts = Object.entries(this.#counts).map(([status, count]) => `${count} ${status}`);
    if (this.#recoveries) parts.push(`${this.#recoveries}× found again`);
    if (this.#dropped) parts.push(`${this.#dropped} more dropped to keep up`);
    say(
      `${frames === 1 ? '1 frame' : `${frames} frames at ${rate.toFixed(1)} fps`}: ${parts.join(', ')}`,
    );
  }

  /** A stream that stays down fails in the same way every second. Once is enough. */
  #tell(news: string): void {
    if (news !== this.#lastNews) say(news);
    this.#lastNews = news;
  }
}
