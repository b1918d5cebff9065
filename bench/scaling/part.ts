import { join } from 'node:path';
import type { Engine } from '../../lib/index.js';
import { film } from '../footage.js';
import { RATE, repeatVideo, writeRound } from '../h264.js';
import type { Timing } from '../timing.js';

export type Part = (workspace: Workspace) => AsyncGenerator<Timing>;

export const SIZES = {
  '720p': { width: 1280, height: 720 },
  '4K': { width: 3840, height: 2160 },
};
export type SizeName = keyof typeof SIZES;

/** Frames that are rendered for a video. It has a keyframe each time that they have run both ways. */
const FILMED = { '720p': 31, '4K': 11 };

/** What the parts share: an engine, a temporary folder, and the videos that were made in it. */
export class Workspace {
  readonly #videos = new Map<SizeName, string>();

  constructor(
    readonly engine: Engine,
    readonly folder: string,
  ) {}

  /** A rendered scene as H.264: just over an hour of 720p, or a minute of 4K. */
  async video(size: SizeName): Promise<string> {
    const known = this.#videos.get(size);
    if (known) return known;
    const [round, path] = [`round-${size}.mp4`, `${size}.mp4`].map((name) =>
      join(this.folder, name),
    );
    const { width, height } = SIZES[size];
    const length = await writeRound(film(width, height, FILMED[size]).frames, round);
    repeatVideo(round, Math.ceil(((size === '4K' ? 60 : 3660) * RATE) / length), path);
    this.#videos.set(size, path);
    return path;
  }
}
