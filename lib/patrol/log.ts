import { mkdir, open, readdir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { PlainFrame } from '../runtime/index.js';
import { toJpeg } from './picture.js';
import type { PatrolEvent } from './state.js';

export const LOG_VERSION = 1;

export interface LogOptions {
  folder: string;
  megabytes: number;
  /** Told when writing starts to fail. The service flies on, and the log tries again. */
  onError?: (error: unknown) => void;
  /** Told when it works again. */
  onRecovered?: () => void;
}

/** Parts are numbered, not dated, so that a wrong clock can neither reorder nor overwrite them. */
const PART = /^part-(\d{6,})$/;
/** The log is dropped a part at a time, and a part is this share of it. */
const PART_SHARE = 1 / 8;
/** What a file or a folder takes on disk at the least. */
const BLOCK = 4096;
/** Records waiting for the disk, beyond which pictures, and then records, are left out. */
const [MOST_PICTURES, MOST_RECORDS] = [16, 10_000];

interface Part {
  number: number;
  path: string;
  bytes: number;
}

/** Appends to a file, or with no data only flushes a folder, and waits until it is on the disk. */
async function commit(path: string, data?: string | Buffer): Promise<void> {
  const file = await open(path, data ? 'a' : 'r');
  try {
    if (data) await file.writeFile(data);
    await file.sync();
  } finally {
    await file.close();
  }
}

async function partsIn(folder: string): Promise<Part[]> {
  const parts: Part[] = [];
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    const [, number] = PART.exec(entry.name) ?? [];
    if (!number || !entry.isDirectory()) continue;
    const path = join(folder, entry.name);
    let bytes = BLOCK;
    for (const name of await readdir(path)) bytes += (await stat(join(path, name))).size + BLOCK;
    parts.push({ number: Number(number), path, bytes });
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

  /** Returns at once. A record that had to be left out shows as a gap in `sequence`. */
  write(event: PatrolEvent, frame?: PlainFrame): void {
    const sequence = this.#sequence++;
    if (this.#waiting >= MOST_RECORDS) return;
    const record = { sequence, ...event, systemTime: new Date().toISOString() };
    const picture = this.#waiting++ < MOST_PICTURES ? frame : undefined;
    this.#queue = this.#queue
      .then(() => this.#append(record, picture))
      .catch((error: unknown) => this.#fail(error))
      .finally(() => this.#waiting--);
  }

  /** Waits until all that was written is on the disk. */
  flush(): Promise<void> {
    return this.#queue;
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
    const budget = this.options.megabytes * 1e6;
    const roomy = this.#part && this.#part.bytes < budget * PART_SHARE;
    const part = (roomy && this.#part) || (await this.#startPart());
    const head = { version: LOG_VERSION, run: this.#run };
    const line = `${JSON.stringify({ ...head, ...record, picture, frame: frameSize })}\n`;
    part.bytes += Buffer.byteLength(line) + (jpeg ? jpeg.length + BLOCK : 0);
    while (
      this.#parts[0] !== part &&
      this.#parts.reduce((sum, { bytes }) => sum + bytes, 0) > budget
    ) {
      await rm(this.#parts[0].path, { recursive: true, force: true });
      this.#parts.shift();
    }
    // The picture first, so that no record names a file that is not there.
    if (picture) await commit(join(part.path, picture), jpeg);
    await commit(join(part.path, 'events.jsonl'), line);
    await commit(part.path);
    if (this.#failing) this.options.onRecovered?.();
    this.#failing = false;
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
      this.#parts.push((this.#part = { number, path, bytes: 2 * BLOCK }));
      this.#run ??= number;
      return this.#part;
    }
  }
}
