import { mkdir, rename, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';

const SPARE_BYTES = 4096;
const SPARES = 32;

/** Spare files, made while there is room, which take small records once the disk is full. */
export class Spares {
  readonly #paths: string[];
  #turn: Promise<unknown> = Promise.resolve();

  /** `folder` must be on the same file system as the records. */
  constructor(private readonly folder: string) {
    this.#paths = Array.from({ length: SPARES }, (_, i) => join(folder, `spare-${i}`));
  }

  /** Makes the spares that are missing. */
  fill(): Promise<void> {
    return this.#inTurn(async () => {
      await mkdir(this.folder, { recursive: true, mode: 0o700 });
      for (const path of this.#paths) {
        if (!(await isWhole(path))) await writeFile(path, ' '.repeat(SPARE_BYTES));
      }
    });
  }

  /** Overwrites a spare and renames it, which takes no new room. The JSON is padded with spaces. */
  write(path: string, json: string): Promise<void> {
    return this.#inTurn(async () => {
      const data = Buffer.alloc(SPARE_BYTES, ' ');
      if (Buffer.byteLength(json) > SPARE_BYTES)
        throw new Error(`${path} is too large for a spare`);
      data.write(json);
      for (const spare of this.#paths) {
        if (!(await isWhole(spare))) continue;
        await writeFile(spare, data, { flag: 'r+', flush: true });
        return rename(spare, path);
      }
      throw new Error(`no spare file is left for ${path}`);
    });
  }

  #inTurn(job: () => Promise<void>): Promise<void> {
    const done = this.#turn.then(job);
    this.#turn = done.catch(() => undefined);
    return done;
  }
}

async function isWhole(path: string): Promise<boolean> {
  return (await stat(path).catch(() => undefined))?.size === SPARE_BYTES;
}
