import { mkdir, rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { checksumOf, readChecksummed, writeChecksummed } from '../../support/checksummed.js';
import { kestrelHome } from '../../support/files.js';
import type { GpuFacts } from '../native.js';
import type { GraphSource } from '../types.js';

/** Raise it when the native builder's settings change, so that old plans are not found. */
const FORMAT = 2;
const STALE_LOCK_MS = 30_000;
const POLL_MS = 250;

/** The files kept for one GPU and TensorRT version. */
export class PlanStore {
  readonly folder: string;

  constructor({ name, computeCapability, multiprocessors, cuda, tensorrt }: GpuFacts) {
    const gpu = `${name}-sm${computeCapability}x${multiprocessors}-cuda${cuda}-trt${tensorrt}`;
    this.folder = join(kestrelHome(), 'plans', gpu.replace(/[^\w.-]+/g, '_'));
  }

  /** The stem of the files that belong to a graph. */
  async stemOf({ name, precision, onnx }: GraphSource): Promise<string> {
    const hash = (await checksumOf(onnx, String(FORMAT))).slice(0, 32);
    return `${name.replace(/\W+/g, '_')}-${precision}-${hash}`;
  }

  /** Nothing if the file is absent, damaged, or was written under another name or for another GPU. */
  read(file: string): Promise<Buffer | undefined> {
    return readChecksummed(join(this.folder, file), this.#labelOf(file));
  }

  write(file: string, body: Uint8Array): Promise<void> {
    return writeChecksummed(join(this.folder, file), body, this.#labelOf(file));
  }

  async remove(file: string): Promise<void> {
    await rm(join(this.folder, file), { force: true });
  }

  /**
   * Runs `job` while no other process builds here: two builders would spoil each other's timings.
   * The files are safe without the lock, so a folder that cannot be locked stops nothing.
   */
  async alone<T>(job: () => Promise<T>, onWait: () => void): Promise<T> {
    // Loaded late, because it installs signal handlers.
    const { lock } = await import('proper-lockfile');
    const options = { stale: STALE_LOCK_MS, onCompromised: () => undefined };
    let unlock: (() => Promise<void>) | undefined;
    while (!unlock) {
      try {
        await mkdir(this.folder, { recursive: true });
        unlock = await lock(this.folder, options);
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== 'ELOCKED') break;
        onWait();
        await setTimeout(POLL_MS);
      }
    }
    try {
      return await job();
    } finally {
      await unlock?.().catch(() => undefined);
    }
  }

  #labelOf(file: string): string {
    return join(basename(this.folder), file);
  }
}
