import { createHash, subtle } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { writeAtomically } from './files.js';

const CHECKSUM_LENGTH = 64;

/** The SHA-256 of some bytes in hexadecimal, worked out off the main thread. */
export async function checksumOf(bytes: Uint8Array, label?: string): Promise<string> {
  const own = Buffer.from(await subtle.digest('SHA-256', bytes)).toString('hex');
  return label ? createHash('sha256').update(label).update(own).digest('hex') : own;
}

/** Writes a cache file: the bytes, then a checksum of them and of a label that says what they are. */
export async function writeChecksummed(
  path: string,
  body: Uint8Array,
  label?: string,
): Promise<void> {
  await writeAtomically(path, [body, await checksumOf(body, label)]);
}

/** Nothing if the file is absent or damaged, or was written under another label. */
export async function readChecksummed(path: string, label?: string): Promise<Buffer | undefined> {
  const file = await readFile(path).catch(() => Buffer.alloc(0));
  const body = file.subarray(0, -CHECKSUM_LENGTH);
  const whole = (await checksumOf(body, label)) === file.subarray(-CHECKSUM_LENGTH).toString();
  return whole ? body : undefined;
}
