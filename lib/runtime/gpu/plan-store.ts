import { createHash, subtle } from 'node:crypto';
import { mkdir, readFile, rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { kestrelHome, writeAtomically } from '../../support/files.js';
import type { GpuFacts } from '../native.js';
import type { GraphSource } from '../types.js';

/** Raise it when the native builder's settings change, so that old plans are not found. */
const FORMAT = 1;
const SEAL_BYTES = 32;
const STALE_LOCK_MS = 30_000;
const POLL_MS = 250;

/** A SHA-256 of a label and some bytes, with the bytes hashed off the main thread. */
async function digest(label: string, bytes: Uint8Array): Promise<Buffer> {
  const inner = new Uint8Array(await subtle.digest('SHA-256', bytes));
  return createHash('sha256').update(label).update(inner).digest();
}

/** The files kept for one GPU and TensorRT version. Each ends in a seal over its name and bytes. */
export class PlanStore {
  readonly folder: string;

  constructor({ name, computeCapability, multiprocessors, cuda, tensorrt }: GpuFacts) {
    const gpu = `${name}-sm${computeCapability}x${multiprocessors}-cuda${cuda}-trt${tensorrt}`;
    this.folder = join(kestrelHome(), 'plans', gpu.replace(/[^\w.-]+/g, '_'));
  }

  /** The stem of the files that belong to a graph. */
  async stemOf({ name, precision, onnx }: GraphSource): Promise<string> {
    const hash = (await digest(String(FORMAT), onnx)).toString('hex', 0, 16);
    return `${name.replace(/\W+/g, '_')}-${precision}-${hash}`;
  }

  /** Nothing if the file is absent, damaged, or was written under another name or for another GPU. */
  async read(file: string): Promise<Buffer | undefined> {
    const sealed = await readFile(join(this.folder, file)).catch(() => Buffer.alloc(0));
    const body = sealed.subarray(0, -SEAL_BYTES);
    return (await this.#seal(file, body)).equals(sealed.subarray(-SEAL_BYTES)) ? body : undefined;
  }

  async write(file: string, body: Uint8Array): Promise<void> {
    await writeAtomically(join(this.folder, file), [body, await this.#seal(file, body)]);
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

  #seal(file: string, body: Uint8Array): Promise<Buffer> {
    return digest(join(basename(this.folder), file), body);
  }
}
