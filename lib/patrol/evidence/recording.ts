import sharp from 'sharp';
import { type Box, centreOf, clamp } from '../../support/box.js';
import type { Place } from '../control/geometry.js';
import type { View } from '../view.js';
import type { Clip } from './clip.js';
import type { Draft } from './draft.js';
import { markedJpeg } from './marks.js';
import { type PathName, pathSampler } from './paths.js';
import type { Facts } from './record.js';

/** Seconds from the first picture to the second. Each later one waits twice as long. */
const FIRST_GAP = 3;
const THUMBNAIL_SIDE = 160;

/** The frame in which an incident's object was seen, and its box there. */
export interface Sighted {
  view: View;
  box: Box;
}

export interface RecordingOptions {
  clip?: Clip;
  /** Runs the making of a picture in its turn, or leaves it out. */
  schedule(job: () => Promise<void>): Promise<void>;
}

/** A square around the box, out of the marked picture. */
async function thumbnailOf(jpeg: Buffer, { view, box }: Sighted): Promise<Buffer> {
  const { width, height } = await sharp(jpeg).metadata();
  const scale = width / view.shot.frame.width;
  const wanted = Math.max(2.5 * scale * Math.max(box.width, box.height), THUMBNAIL_SIDE / 2);
  const side = Math.round(Math.min(wanted, width, height));
  const { x, y } = centreOf(box);
  const start = (middle: number, length: number) =>
    clamp(Math.round(middle * scale - side / 2), 0, length - side);
  return sharp(jpeg)
    .extract({ left: start(x, width), top: start(y, height), width: side, height: side })
    .resize(THUMBNAIL_SIDE)
    .jpeg()
    .toBuffer();
}

/** Chooses what to keep of one open incident. */
export class Recording {
  readonly #samplers = { drone: pathSampler(), target: pathSampler() };
  #pictures: Promise<unknown> = Promise.resolve();
  #hasThumbnail = false;
  #next = { due: -Infinity, gap: FIRST_GAP };
  /** The last sighting, unless it has a picture. */
  #last?: Sighted;

  constructor(
    private readonly draft: Draft,
    readonly options: RecordingOptions,
  ) {}

  update(facts: Facts, sighted?: Sighted): void {
    this.draft.update(facts);
    if (facts.place) this.trace('target', facts.place, facts.seen.uptime);
    if (!sighted) return;
    this.#last = sighted;
    const { due, gap } = this.#next;
    if (facts.seen.uptime < due) return;
    this.#next = { due: facts.seen.uptime + gap, gap: 2 * gap };
    this.#takePicture();
  }

  trace(path: Exclude<PathName, 'zone'>, { latitude, longitude }: Place, uptime: number): void {
    if (!this.#samplers[path]({ latitude, longitude }, uptime)) return;
    const { opened } = this.draft.record;
    const time = new Date(Date.parse(opened.time) + 1000 * (uptime - opened.uptime)).toISOString();
    this.draft.addPoint({ path, latitude, longitude, time });
  }

  async finish(): Promise<void> {
    this.#takePicture();
    await Promise.all([this.#pictures, this.options.clip?.close()]);
    this.draft.finish();
  }

  #takePicture(): void {
    const [sighted, { time }] = [this.#last, this.draft.record.seen];
    if (!sighted) return;
    this.#last = undefined;
    const taken = this.options.schedule(async () => {
      const jpeg = await markedJpeg(sighted.view);
      const thumbnail = this.#hasThumbnail ? undefined : await thumbnailOf(jpeg, sighted);
      this.#hasThumbnail = true;
      this.draft.addPicture({ time, jpeg, thumbnail });
    });
    this.#pictures = Promise.all([this.#pictures, taken]);
  }
}
