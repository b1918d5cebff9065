import { common, minimal } from 'node-mavlink';
import type { Clock } from '../clock.js';
import { COMPONENT, type Link } from './link.js';

const CHUNK_BYTES = 50;
/** Seconds without a ground station's heartbeat after which it may have missed a text. */
const SILENCE = 2.5;
const MOST_KEPT = 10;

/** Sends `STATUSTEXT`, which nothing acknowledges, and again if no ground station was listening. */
export class StatusTexts {
  /** The newest that were sent since a ground station was last heard. */
  #unconfirmed: string[] = [];
  #heard = -Infinity;
  #id = 0;

  constructor(
    private readonly link: Link,
    clock: Clock,
  ) {
    link.on(minimal.Heartbeat, ({ type }) => {
      if (type !== minimal.MavType.GCS) return;
      if (clock.now() - this.#heard > SILENCE)
        this.#unconfirmed.forEach((text) => this.#send(text));
      this.#unconfirmed = [];
      this.#heard = clock.now();
    });
  }

  send(text: string): void {
    if (this.#unconfirmed.push(text) > MOST_KEPT) this.#unconfirmed.shift();
    this.#send(text);
  }

  #send(text: string): void {
    // A ground station may show the text as HTML.
    const chunks = chunksOf(text.replaceAll('<', '(').replaceAll('>', ')'));
    const id = chunks.length > 1 ? (this.#id = (this.#id % 0xffff) + 1) : 0;
    chunks.forEach((chunk, chunkSeq) =>
      this.link.send(COMPONENT.companion, common.StatusText, {
        severity: common.MavSeverity.WARNING,
        // The library writes one byte for each character.
        text: Buffer.from(chunk).toString('latin1'),
        id,
        chunkSeq,
      }),
    );
  }
}

/**
 * A chunk that is not full ends the text, and each may be decoded alone. So a character that would
 * straddle two is moved to the next by spaces.
 */
function chunksOf(text: string): string[] {
  const chunks = [''];
  for (const character of text) {
    const last = chunks.length - 1;
    const room = CHUNK_BYTES - Buffer.byteLength(chunks[last]);
    if (Buffer.byteLength(character) <= room) chunks[last] += character;
    else chunks.splice(last, 1, chunks[last] + ' '.repeat(room), character);
  }
  const full = chunks.length > 1 && Buffer.byteLength(chunks[chunks.length - 1]) === CHUNK_BYTES;
  return full ? [...chunks, ''] : chunks;
}
