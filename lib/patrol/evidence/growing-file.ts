import { constants, open } from 'node:fs/promises';

/** A file that is added to. What a failed write leaves waits in memory, and goes to the same place later. */
export class GrowingFile {
  readonly #waiting: Buffer[] = [];
  /** Bytes in memory. */
  backlog = 0;
  /** Bytes that are safely on the disk. */
  saved = 0;

  constructor(private readonly path: string) {}

  add(bytes: Buffer): void {
    this.#waiting.push(bytes);
    this.backlog += bytes.length;
  }

  /** Saves what had been added when it was called. */
  async save(): Promise<void> {
    const [count, bytes] = [this.#waiting.length, Buffer.concat(this.#waiting)];
    if (count === 0) return;
    const file = await open(this.path, constants.O_WRONLY | constants.O_CREAT);
    try {
      for (let done = 0; done < bytes.length;) {
        done += (await file.write(bytes, done, bytes.length - done, this.saved + done))
          .bytesWritten;
      }
      await file.datasync();
    } finally {
      await file.close();
    }
    this.#waiting.splice(0, count);
    this.backlog -= bytes.length;
    this.saved += bytes.length;
  }
}
