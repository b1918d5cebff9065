import { mkdir, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { PlainFrame } from '../runtime/index.js';
import type { Place } from './control/geometry.js';
import { BLOCK, bytesIn, commit } from './disk.js';
import { toJpeg } from './picture.js';
import type { PatrolEvent } from './state.js';

export const LOG_VERSION = 1;
export const [EVENTS_FILE, PATH_FILE] = ['events.jsonl', 'path.jsonl'];

export interface LogOptions {
  folder: string;
  megabytes: number;
  /** Told when writing starts to fail. The service flies on, and the log tries again. */
  onError?: (error: unknown) => void;
  /** Told when it works again. */
  onRecovered?: () => void;
}

/** Parts are numbered, not dated, so that a wrong clock can neither reorder nor overwrite them. */
export const PART = /^part-(\d{6,})$/;
/** The log is dropped a part at a time, and a part is this share of it. */
const PART_SHARE = 1 / 8;
/** Records waiting for the disk, beyond which pictures, and then records, are left out. */
const [MOST_PICTURES, MOST_RECORDS] = [16, 10_000];

/** Places are written this many at a time, and with each event. */
const PLACES_AT_ONCE = 10;

interface Part {
  number: number;
  path: string;
  bytes: number;
}

async function partsIn(folder: string): Promise<Part[]> {
  const parts: Part[] = [];
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    const [, number] = PART.exec(entry.name) ?? [];
    if (!number || !entry.isDirectory()) continue;
    const path = join(folder, entry.name);
    parts.push({ number: Number(number), path, bytes: await bytesIn(path) });
  }
  return parts.sort((a, b) => a.number - b.number);
}

/** Events as JSON Lines, with their pictures, in a bounded folder. */
export class EventLog {
  #parts: Part[] = [];
  /** A run never appends to an earlier part, whose last line a power cut may have torn. */
  #part?: Part;
  /** The number of this run's first part. */
  #run?: number;
  readonly #places: string[] = [];
  #sequence = 0;
  #waiting = 0;
  #failing = false;
  #queue = Promise.resolve();

  private constructor(private readonly options: LogOptions) {}

  /** With `onError`, a folder that cannot be written is reported and not thrown. */
  static async open(options: LogOptions): Promise<EventLog> {
    const log = new EventLog(options);
    await log.#startPart().catch(options.onError && ((error: unknown) => log.#fail(error)));
    return log;
  }

  /** Numbers this run, from when something has been written. */
  get run(): number | undefined {
    return this.#run;
  }

  /** Returns at once. A record that had to be left out shows as a gap in `sequence`. */
  write(event: PatrolEvent, frame?: PlainFrame): void {
    const sequence = this.#sequence++;
    this.#savePlaces();
    if (this.#waiting >= MOST_RECORDS) return;
    const record = { sequence, ...event, systemTime: new Date().toISOString() };
    const picture = this.#waiting < MOST_PICTURES ? frame : undefined;
    this.#enqueue(() => this.#append(record, picture));
  }

  /** Adds to the drone's path. `time` is in ISO 8601. */
  writePlace(place: Place & { time: string }): void {
    const line = `${JSON.stringify({ version: LOG_VERSION, ...place })}\n`;
    if (this.#places.push(line) >= PLACES_AT_ONCE) this.#savePlaces();
  }

  /** Waits until all that was written is on the disk. */
  flush(): Promise<void> {
    this.#savePlaces();
    return this.#queue;
  }

  #enqueue(job: () => Promise<void>): void {
    this.#waiting++;
    this.#queue = this.#queue
      .then(job)
      .catch((error: unknown) => this.#fail(error))
      .finally(() => this.#waiting--);
  }

  /** After a failure only an event starts a new part, so that a full disk is not littered with them. */
  #savePlaces(): void {
    const lines = this.#places.splice(0).join('');
    if (!lines || this.#waiting >= MOST_RECORDS) return;
    this.#enqueue(async () => {
      if (this.#failing) return;
      const part = await this.#partWithRoom();
      await this.#makeRoom(part, lines.length);
      await commit(join(part.path, PATH_FILE), lines);
    });
  }

  #fail(error: unknown): void {
    this.#part = undefined;
    if (!this.#failing) this.options.onError?.(error);
    this.#failing = true;
  }

  async #append(record: { sequence: number }, frame?: PlainFrame): Promise<void> {
    const jpeg = frame && (await toJpeg(frame));
    const picture = jpeg && `${record.sequence}.jpg`;
    const frameSize = frame && { width: frame.width, height: frame.height };
    const part = await this.#partWithRoom();
    const head = { version: LOG_VERSION, run: this.#run };
    const line = `${JSON.stringify({ ...head, ...record, picture, frame: frameSize })}\n`;
    await this.#makeRoom(part, Buffer.byteLength(line) + (jpeg ? jpeg.length + BLOCK : 0));
    // The picture first, so that no record names a file that is not there.
    if (picture) await commit(join(part.path, picture), jpeg);
    await commit(join(part.path, EVENTS_FILE), line);
    await commit(part.path);
    if (this.#failing) this.options.onRecovered?.();
    this.#failing = false;
  }

  async #partWithRoom(): Promise<Part> {
    const roomy = this.#part && this.#part.bytes < this.options.megabytes * 1e6 * PART_SHARE;
    return (roomy && this.#part) || this.#startPart();
  }

  /** Counts bytes into a part, and deletes the oldest parts to stay within the budget. */
  async #makeRoom(part: Part, added: number): Promise<void> {
    part.bytes += added;
    const total = () => this.#parts.reduce((sum, { bytes }) => sum + bytes, 0);
    while (this.#parts[0] !== part && total() > this.options.megabytes * 1e6) {
      await rm(this.#parts[0].path, { recursive: true, force: true });
      this.#parts.shift();
    }
  }

  async #startPart(): Promise<Part> {
    const { folder } = this.options;
    await mkdir(folder, { recursive: true, mode: 0o700 });
    if (this.#run === undefined) this.#parts = await partsIn(folder);
    for (let number = (this.#parts.at(-1)?.number ?? 0) + 1; ; number++) {
      const path = join(folder, `part-${String(number).padStart(6, '0')}`);
      // Nothing is returned if another process has taken this number.
      if (!(await mkdir(path, { recursive: true }))) continue;
      await commit(folder);
      this.#parts.push((this.#part = { number, path, bytes: 3 * BLOCK }));
      this.#run ??= number;
      return this.#part;
    }
  }
}
