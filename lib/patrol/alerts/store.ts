import { mkdir, readdir, readFile, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { writeAtomically } from '../../support/files.js';
import { commit } from '../disk.js';
import { Spares } from './spares.js';
import type { Trouble } from '../trouble.js';
import type { Alert } from './alert.js';
import { withoutPicture } from './channel.js';

/** A folder with one file for each alert that has yet to be delivered. It reports its own errors. */
export class AlertStore {
  readonly #spares: Spares;

  constructor(
    private readonly folder: string,
    private readonly trouble: Trouble,
  ) {
    this.#spares = new Spares(join(folder, 'spares'));
  }

  /** Gives the ids that an earlier run left, the oldest first. */
  async open(): Promise<string[]> {
    await this.#spares.fill().catch(this.trouble.onError);
    const names = await readdir(this.folder).catch(() => []);
    for (const name of names.filter((each) => each.endsWith('.partial'))) {
      await rm(join(this.folder, name)).catch(this.trouble.onError);
    }
    return names.flatMap((name) => /^(.*)\.json$/.exec(name)?.[1] ?? []).sort();
  }

  /** Says how much is now on the disk: a full one takes all but the picture. `onDisk` is from before. */
  async save(alert: Alert, onDisk: boolean): Promise<'whole' | 'text' | undefined> {
    const path = this.#pathOf(alert.id);
    try {
      await mkdir(this.folder, { recursive: true, mode: 0o700 });
      await writeAtomically(path, JSON.stringify(alert));
      await commit(this.folder);
      this.trouble.onRecovered();
      await this.#spares.fill().catch(this.trouble.onError);
      return 'whole';
    } catch (error) {
      this.trouble.onError(error);
    }
    if (onDisk) return 'text';
    return this.#spares
      .write(path, JSON.stringify(withoutPicture(alert)))
      .then(() => commit(this.folder))
      .then(
        () => 'text',
        () => undefined,
      );
  }

  /** Nothing if the file has gone, or is damaged. A damaged one is kept under another name. */
  async load(id: string): Promise<Alert | undefined> {
    const path = this.#pathOf(id);
    try {
      const alert = JSON.parse(await readFile(path, 'utf8')) as Alert | null;
      if (alert?.id === id) return alert;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
      if (!(error instanceof SyntaxError)) throw error;
    }
    this.trouble.onError(new Error(`${path} is damaged, and is kept as ${id}.damaged`));
    await rename(path, join(this.folder, `${id}.damaged`)).catch(this.trouble.onError);
    return undefined;
  }

  async remove(id: string): Promise<void> {
    await rm(this.#pathOf(id), { force: true }).catch(this.trouble.onError);
  }

  #pathOf(id: string): string {
    return join(this.folder, `${id}.json`);
  }
}
