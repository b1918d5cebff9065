import { mkdir, readdir, rm, truncate } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { writeAtomically } from '../../support/files.js';
import { BLOCK, bytesIn, commit, readLines, unlessMissing } from '../disk.js';
import { GrowingFile } from './growing-file.js';
import { type PathPoint, type Paths, toGeoJson } from './paths.js';
import { FILES, type IncidentRecord, mediaOf } from './record.js';

interface WaitingPicture {
  time: string;
  jpeg: Buffer;
  thumbnail?: Buffer;
}

const bytesOf = ({ jpeg, thumbnail }: WaitingPicture) =>
  jpeg.length + (thumbnail?.length ?? 0) + BLOCK;

export async function writeRecord(folder: string, record: IncidentRecord): Promise<void> {
  await writeAtomically(join(folder, FILES.record), `${JSON.stringify(record, null, 2)}\n`);
  await commit(folder);
}

/** An incident whose files are still being written. It takes everything at once, and `save` does the waiting. */
export class Draft {
  readonly #video: GrowingFile;
  readonly #points: GrowingFile;
  readonly #pictures: WaitingPicture[] = [];
  /** What the record will say once all the video that was added is saved. */
  #nextVideo?: IncidentRecord['video'];
  #changed = true;
  #created = false;
  #finished = false;
  /** What its files take, or will. */
  bytes = 8 * BLOCK;

  constructor(
    readonly folder: string,
    readonly record: IncidentRecord,
  ) {
    this.#video = new GrowingFile(join(folder, FILES.video));
    this.#points = new GrowingFile(join(folder, FILES.points));
  }

  /** Bytes in memory. */
  get backlog(): number {
    return this.#pictures.reduce(
      (sum, picture) => sum + bytesOf(picture),
      this.#video.backlog + this.#points.backlog,
    );
  }

  update(changes: Partial<IncidentRecord>): void {
    Object.assign(this.record, changes);
    this.#changed = true;
  }

  addPoint(point: PathPoint): void {
    this.#add(this.#points, Buffer.from(`${JSON.stringify(point)}\n`));
  }

  /** The first comes with a thumbnail. */
  addPicture(picture: WaitingPicture): void {
    this.#pictures.push(picture);
    this.bytes += bytesOf(picture);
  }

  addVideo(fragment: Buffer, seconds: number, lead: number): void {
    this.#add(this.#video, fragment);
    this.#nextVideo = { bytes: this.#video.saved + this.#video.backlog, seconds, lead };
  }

  /** Nothing more will be added. */
  finish(): void {
    this.#finished = true;
  }

  /** The paths as far as they are saved. */
  async paths(): Promise<Paths> {
    const points = [];
    for await (const point of readLines<PathPoint>(join(this.folder, FILES.points)))
      points.push(point);
    return toGeoJson(points);
  }

  /**
   * Writes what waits, and then the record that names it. Without `room` on the disk, the video and all
   * pictures but the first go on waiting. Returns whether the incident is complete.
   */
  async save(room: boolean): Promise<boolean> {
    const { folder, record } = this;
    if (!this.#created) {
      await mkdir(folder, { recursive: true, mode: 0o700 });
      await writeRecord(folder, record);
      await commit(dirname(folder));
      this.#created = true;
    }
    await this.#points.save();
    while (this.#pictures.length > 0 && (room || record.pictures.length === 0))
      await this.#savePicture();
    if (room && this.#video.backlog > 0) {
      const video = this.#nextVideo;
      await this.#video.save();
      this.update({ video });
    }
    if (this.#changed) {
      this.#changed = false;
      await writeRecord(folder, record).catch((error: unknown) => {
        this.#changed = true;
        throw error;
      });
    }
    if (!this.#finished || this.backlog > 0) return false;
    await this.#complete();
    return true;
  }

  #add(file: GrowingFile, bytes: Buffer): void {
    file.add(bytes);
    this.bytes += bytes.length;
  }

  async #savePicture(): Promise<void> {
    const [{ time, jpeg, thumbnail }] = this.#pictures;
    const file = `${this.record.pictures.length + 1}.jpg`;
    if (thumbnail) await writeAtomically(join(this.folder, FILES.thumbnail), thumbnail);
    await writeAtomically(join(this.folder, file), jpeg);
    this.#pictures.shift();
    this.update({ pictures: [...this.record.pictures, { file, time }] });
  }

  /** Also removes whatever a crash left half written. */
  async #complete(): Promise<void> {
    const { folder, record } = this;
    const kept = [FILES.record, FILES.points, ...mediaOf(record)];
    for (const name of await readdir(folder)) {
      if (!kept.includes(name)) await rm(join(folder, name), { force: true, recursive: true });
    }
    if (record.video)
      await truncate(join(folder, FILES.video), record.video.bytes).catch(unlessMissing);
    await writeAtomically(join(folder, FILES.paths), JSON.stringify(await this.paths()));
    const bytes = await bytesIn(folder);
    await writeRecord(folder, { ...record, bytes });
    await rm(join(folder, FILES.points), { force: true });
    record.bytes = bytes;
  }
}
