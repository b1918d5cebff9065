import {
  existsSync,
  mkdirSync,
  readFileSync,
  renameSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { writeAtomically } from '../support/files.js';
import { commit } from './disk.js';
import type { Patrol } from './patrol.js';
import { type PatrolEvent, SELF } from './state.js';
import type { Trouble } from './trouble.js';

export const SWITCH_VERSION = 1;

/** Why it was switched off, if that could be written. */
function reasonIn(path: string): string {
  try {
    const { by, why } = JSON.parse(readFileSync(path, 'utf8')) as Record<string, unknown>;
    if (typeof by === 'string' && typeof why === 'string') return `${why} (${by})`;
  } catch {
    // The file's name is the switch, and its text only explains.
  }
  return 'it was switched off';
}

/**
 * Keeps the switch of unattended following across restarts, as the name of a file. Renaming needs no
 * room on the disk, and is done before the order that caused it is answered. Where the switch could
 * not be kept, it starts off. Returns what waits for the last write.
 */
export function keepUnattendedSwitch(patrol: Patrol, folder: string, trouble: Trouble) {
  const [onFile, offFile] = ['on', 'off'].map((state) => join(folder, `unattended.${state}`));
  const record = (more = {}) => JSON.stringify({ version: SWITCH_VERSION, ...more });
  let writing = Promise.resolve();

  function rename(from: string, to: string): void {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    if (existsSync(from)) renameSync(from, to);
    // Touching it fails on a disk that has become read-only.
    else if (existsSync(to)) utimesSync(to, new Date(), new Date());
    else writeFileSync(to, '');
  }

  function save({ type, by, detail: why }: Pick<PatrolEvent, 'type' | 'by' | 'detail'>): void {
    if (type === 'unattended-on') rename(offFile, onFile);
    else rename(onFile, offFile);
    const path = join(folder, 'unattended.json');
    writing = writing
      .then(() => commit(folder))
      .then(() => writeAtomically(path, record({ by, why })))
      .then(trouble.onRecovered, trouble.onError);
  }

  if (existsSync(offFile)) {
    const why = `before the restart, ${reasonIn(join(folder, 'unattended.json'))}`;
    patrol.setUnattended(false, { by: SELF, why });
  } else {
    try {
      // A Stop may have come already.
      const { on, why } = patrol.state.unattended ?? {};
      save({
        type: on ? 'unattended-on' : 'unattended-off',
        by: SELF,
        detail: on ? undefined : why,
      });
    } catch (error) {
      trouble.onError(error);
      patrol.setUnattended(false, { by: SELF, why: 'its switch cannot be kept on the disk' });
    }
  }
  patrol.on('event', (event) => {
    try {
      if (event.type.startsWith('unattended-')) save(event);
    } catch (error) {
      trouble.onError(error);
    }
  });
  return () => writing;
}
