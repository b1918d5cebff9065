import { KestrelError } from '../support/errors.js';
import { engineError, type Handle, type NativeEngine } from './native.js';

/** Engines with work in flight. */
const working = new Set<NativeEngine>();

// process.exit() tears libraries down without waiting, under the feet of a running graph.
process.on('exit', () => working.forEach((native) => native.halt()));

/** The life of one native engine: the work in flight and the objects that end with it. */
export class Scope {
  readonly #pending = new Set<Promise<unknown>>();
  readonly #children = new Set<WeakRef<{ close(): void }>>();
  readonly #collected = new FinalizationRegistry<WeakRef<{ close(): void }>>((child) =>
    this.#children.delete(child),
  );
  #closing: Promise<void> | undefined;
  #ended = false;

  constructor(readonly native: NativeEngine) {}

  /** Makes a synchronous call to an engine that is still open. */
  call<T>(action: (native: NativeEngine) => T): T {
    if (this.#closing) throw new KestrelError('CLOSED', 'The engine is closed');
    try {
      return action(this.native);
    } catch (error) {
      throw engineError(error);
    }
  }

  /** Starts work at once. Closing waits for it. */
  async track<T>(action: (native: NativeEngine) => Promise<T>, doing?: string): Promise<T> {
    const work = this.call(action);
    this.#pending.add(work);
    working.add(this.native);
    try {
      return await work;
    } catch (error) {
      throw engineError(error, doing);
    } finally {
      this.#pending.delete(work);
      if (this.#pending.size === 0) working.delete(this.native);
    }
  }

  /** Closes `child` with the engine, unless it is collected or the returned function is called. */
  adopt(child: { close(): void }): () => void {
    const reference = new WeakRef(child);
    this.#children.add(reference);
    this.#collected.register(child, reference, reference);
    return () => {
      this.#children.delete(reference);
      this.#collected.unregister(reference);
    };
  }

  release(handle: Handle): void {
    if (!this.#ended) this.native.release(handle);
  }

  close(): Promise<void> {
    this.#closing ??= Promise.allSettled(this.#pending).then(() => {
      this.#children.forEach((child) => child.deref()?.close());
      this.#ended = true;
      this.native.close();
    });
    return this.#closing;
  }
}

/** A native object that belongs to one engine. */
export class Resource {
  readonly #scope: Scope;
  readonly #disown: () => void;
  #handle: Handle | undefined;

  /** @internal */
  constructor(scope: Scope, handle: Handle) {
    this.#scope = scope;
    this.#handle = handle;
    this.#disown = scope.adopt(this);
  }

  /** @internal The handle behind an argument called `name`, which must be open and in `scope`. */
  static handleOf(name: string, value: unknown, scope: Scope): Handle {
    if (!(value instanceof this) || value.#scope !== scope) {
      throw new TypeError(`${name}: expected a ${this.name} of this engine`);
    }
    if (!value.#handle) throw new KestrelError('CLOSED', `${name} is closed`);
    return value.#handle;
  }

  /** Safe twice, and with work queued, which keeps what it needs. */
  close(): void {
    if (!this.#handle) return;
    this.#scope.release(this.#handle);
    this.#handle = undefined;
    this.#disown();
  }
}
