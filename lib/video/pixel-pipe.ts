import { once } from 'node:events';
import { open } from 'node:fs/promises';
import { connect, createServer, type Socket } from 'node:net';
import { withTemporaryFolder } from '../support/files.js';
import { Wakeup } from './wakeup.js';

/**
 * Node makes every socket non-blocking, and a child inherits that. ffmpeg would then sleep for a
 * millisecond whenever the socket is full, which is several times in each frame.
 */
function blocking(socket: Socket): Socket {
  (socket as Socket & { _handle: { setBlocking(on: boolean): void } })._handle.setBlocking(true);
  return socket;
}

/**
 * Carries pixels from a child process into frames: the kernel copies them, and nothing is
 * allocated. A child's ordinary pipe cannot be read so; only a socket that we connect can.
 *
 * Node asks for the next read's buffer as each read ends, before the next frame is known. So the
 * first byte of every frame is read on its own, and the rest in place.
 */
export class PixelPipe {
  readonly #firstByte = new Uint8Array(1);
  readonly #changed = new Wakeup();
  readonly #socket: Socket;
  #target: Uint8Array = new Uint8Array();
  #filled = 0;
  /** Takes the bytes that nobody wants, once draining has begun. */
  #sink?: Uint8Array;

  private constructor(path: string) {
    const buffer = () =>
      this.#sink ??
      (this.#filled > 0 && this.#hungry ? this.#target.subarray(this.#filled) : this.#firstByte);
    const callback = (bytes: number) => {
      if (this.#sink) return true;
      if (this.#filled === 0) this.#target[0] = this.#firstByte[0];
      this.#filled += bytes;
      if (!this.#hungry) this.#changed.wake();
      return this.#hungry;
    };
    this.#socket = connect({ path, onread: { buffer, callback } })
      .pause()
      .on('error', () => this.close())
      .on('close', () => this.#changed.wake());
  }

  /** Gives the pipe and its far end, which is to be handed to the child and then destroyed. */
  static open(): Promise<[PixelPipe, Socket]> {
    return withTemporaryFolder('VIDEO_FAILED', async (folder) => {
      // A socket's path is cut at 107 bytes. This one is short, however long the folder's is.
      const handle = await open(folder);
      const path = `/proc/self/fd/${handle.fd}/pixels`;
      const server = createServer({ pauseOnConnect: true });
      try {
        await once(server.listen({ path, exclusive: true }), 'listening');
        const pipe = new PixelPipe(path);
        const [[far]] = await Promise.all([
          once(server, 'connection'),
          once(pipe.#socket, 'connect'),
        ]);
        return [pipe, blocking(far)];
      } finally {
        server.close();
        await handle.close();
      }
    });
  }

  /** Fills `target` with the next bytes. False if they ran out. */
  async fill(target: Uint8Array): Promise<boolean> {
    this.#target = target;
    this.#filled = 0;
    this.#socket.resume();
    while (this.#hungry && !this.#sink && !this.#socket.destroyed) await this.#changed.wait();
    return !this.#hungry;
  }

  /** Gives up filling, and throws away what still comes, so that the writer is never blocked. */
  drain(): void {
    this.#sink ??= new Uint8Array(2 ** 16);
    this.#socket.resume();
    this.#changed.wake();
  }

  close(): void {
    this.#socket.destroy();
  }

  get #hungry(): boolean {
    return this.#filled < this.#target.length;
  }
}
