import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { connect, createServer, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Wakeup } from './wakeup.js';

/** More than the kernel holds for a socket, so that one read empties it. */
const WINDOW_BYTES = 512 * 1024;

/**
 * Carries pixels from a child process into frames, with no allocation. A child's ordinary pipe
 * would allocate a buffer for every 64 KiB; only a socket that we connect can reuse one.
 *
 * The socket is given that one window, never a frame's own memory. Node keeps a bare pointer to
 * what it is given, and the frame's owner may free it at any time by closing the engine.
 */
export class PixelPipe {
  readonly #window = new Uint8Array(WINDOW_BYTES);
  readonly #changed = new Wakeup();
  readonly #socket: Socket;
  #unread = this.#window.subarray(0, 0);
  #target?: Uint8Array;

  private constructor(path: string) {
    const callback = (bytes: number) => {
      this.#unread = this.#window.subarray(0, bytes);
      this.#move();
      return this.#unread.length === 0;
    };
    this.#socket = connect({ path, onread: { buffer: this.#window, callback } })
      .on('error', () => this.close())
      .on('close', () => this.#changed.wake());
  }

  /** Gives the pipe and its far end, which is to be handed to the child and then destroyed. */
  static async open(): Promise<[PixelPipe, Socket]> {
    const folder = await mkdtemp(join(tmpdir(), 'kestrel-'));
    const path = join(folder, 'pixels');
    const server = createServer({ pauseOnConnect: true });
    try {
      await once(server.listen(path), 'listening');
      const pipe = new PixelPipe(path);
      const [far] = (await once(server, 'connection')) as [Socket];
      return [pipe, far];
    } finally {
      server.close();
      await rm(folder, { recursive: true });
    }
  }

  /** Fills `target` with the next bytes. False if they ran out, or the target's memory is gone. */
  async fill(target: Uint8Array): Promise<boolean> {
    this.#target = target;
    this.#move();
    if (this.#unread.length === 0) this.#socket.resume();
    while (this.#target.length > 0 && !this.#socket.destroyed) await this.#changed.wait();
    const whole = this.#target.length === 0 && target.length > 0;
    this.#target = undefined;
    return whole;
  }

  close(): void {
    this.#socket.destroy();
  }

  #move(): void {
    if (!this.#target) return;
    const bytes = Math.min(this.#unread.length, this.#target.length);
    if (bytes > 0) {
      this.#target.set(this.#unread.subarray(0, bytes));
      this.#target = this.#target.subarray(bytes);
      this.#unread = this.#unread.subarray(bytes);
    }
    if (this.#target.length === 0) this.#changed.wake();
  }
}
