import { timingSafeEqual } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { MavLinkPacketSignature, MavLinkProtocolV2 } from 'node-mavlink';
import { writeAtomically } from '../../support/files.js';
import type { Clock } from '../clock.js';
import { readSecret } from '../secret.js';

/** Signing time counts in steps of 10 µs. */
const SECOND = 100_000;
const OLDEST_NEW_STREAM = 60 * SECOND;
const LATEST = 2 ** 48 - 1;
/** The time is saved this often, and this far ahead, so that no restart takes it back. */
export const SAVE_SECONDS = 10;

/** Signs packets, and refuses those that are unsigned, forged or replayed. */
export class Signing {
  readonly #key: Buffer;
  /** The last time heard from each system, component and link. */
  readonly #streams = new Map<string, number>();
  /** Signing time when the clock read 0. It only rises. */
  #epoch = -Infinity;
  #sent = 0;

  constructor(
    key: Uint8Array,
    private readonly clock: Clock,
    private readonly timeFile?: string,
  ) {
    if (key.length !== 32) throw new RangeError('a MAVLink signing key has 32 bytes');
    this.#key = Buffer.from(key);
    this.#advanceTo(Math.max(Date.now() - MavLinkProtocolV2.SIGNATURE_START_TIME, 0) * 100);
  }

  /**
   * The key file holds 64 hexadecimal digits, or a passphrase whose SHA-256 is the key. With
   * `onError`, a time that cannot be saved is reported and not thrown.
   */
  static async open(
    keyFile: string,
    timeFile: string,
    clock: Clock,
    onError?: (error: unknown) => void,
  ): Promise<Signing> {
    const text = await readSecret(keyFile, 'signing key');
    const isHex = /^[\da-f]{64}$/i.test(text);
    const key = isHex ? Buffer.from(text, 'hex') : MavLinkPacketSignature.key(text);
    const signing = new Signing(key, clock, timeFile);
    signing.#advanceTo(Number(await readFile(timeFile, 'utf8').catch(() => 0)) || 0);
    await signing.save().catch(onError);
    return signing;
  }

  async save(): Promise<void> {
    if (this.timeFile) await writeAtomically(this.timeFile, `${this.#now + SAVE_SECONDS * SECOND}`);
  }

  sign(packet: Buffer): Buffer {
    const signed = Buffer.concat([packet, Buffer.alloc(MavLinkPacketSignature.SIGNATURE_LENGTH)]);
    const signature = new MavLinkPacketSignature(signed);
    signature.timestamp = this.#sent = Math.min(Math.max(this.#now, this.#sent + 1), LATEST);
    signature.signature = signature.calculate(this.#key);
    return signed;
  }

  /** `behind` is a true signature from a new sender whose time is over a minute old. */
  judge(packet: Buffer, system: number, component: number): 'good' | 'bad' | 'behind' {
    const signature = new MavLinkPacketSignature(packet);
    const expected = Buffer.from(signature.calculate(this.#key), 'hex');
    if (!timingSafeEqual(expected, packet.subarray(-expected.length))) return 'bad';
    const stream = `${system} ${component} ${signature.linkId}`;
    const { timestamp } = signature;
    const last = this.#streams.get(stream);
    if (last === undefined && timestamp <= this.#now - OLDEST_NEW_STREAM) return 'behind';
    if (last !== undefined && timestamp <= last) return 'bad';
    this.#streams.set(stream, timestamp);
    this.#advanceTo(timestamp);
    return 'good';
  }

  get #now(): number {
    return Math.round(this.#epoch + this.clock.now() * SECOND);
  }

  #advanceTo(time: number): void {
    this.#epoch = Math.max(this.#epoch, time - this.clock.now() * SECOND);
  }
}
