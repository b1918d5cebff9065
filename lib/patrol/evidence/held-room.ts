import { mkdir, rm, stat, statfs, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { unlessMissing } from '../disk.js';

export const HELD_BYTES = 8e6;

/** A file that holds room on the disk, and is deleted when the disk fills so that records can still be written. */
export class HeldRoom {
  held = false;

  constructor(private readonly path: string) {}

  /** Takes the room if as much again is free. */
  async take(): Promise<void> {
    if (this.held) return;
    await mkdir(dirname(this.path), { recursive: true, mode: 0o700 });
    const { bavail, bsize } = await statfs(dirname(this.path));
    const { size = 0 } = (await stat(this.path).catch(unlessMissing)) ?? {};
    if (size + bavail * bsize < 2 * HELD_BYTES) return this.release();
    if (size < HELD_BYTES) await writeFile(this.path, Buffer.alloc(HELD_BYTES));
    this.held = true;
  }

  async release(): Promise<void> {
    this.held = false;
    await rm(this.path, { force: true });
  }
}
