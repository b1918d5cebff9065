import { inspect, types } from 'node:util';
import { KestrelError } from '../support/errors.js';
import { validate } from '../support/validate.js';
import { levelsOf } from './contrast.js';
import { layOut, timeSchema } from './layout.js';
import type { Handle } from './native.js';
import type { Scope } from './scope.js';
import type { Affine, ColourMatrix, ColourRange, Frame, FrameInput, PixelFormat } from './types.js';

/** A frame as it was when a call received it, for `crop` commands until it is released. */
export class HeldFrame {
  readonly width: number;
  readonly height: number;
  readonly time: number | undefined;
  readonly #scope: Scope;
  readonly #onRelease: () => void;
  #image: Handle | undefined;

  /** @internal */
  constructor(
    scope: Scope,
    image: Handle,
    { width, height, time }: Pick<FrameInput, 'width' | 'height' | 'time'>,
    onRelease: () => void,
  ) {
    this.width = width;
    this.height = height;
    this.time = time;
    this.#scope = scope;
    this.#image = image;
    this.#onRelease = onRelease;
  }

  /** @internal */
  static handleOf(name: string, value: unknown, scope: Scope): Handle {
    if (!(value instanceof HeldFrame) || value.#scope !== scope) {
      throw new TypeError(`${name}: expected a frame held by this engine`);
    }
    if (!value.#image) throw new KestrelError('CLOSED', `${name} has been released`);
    return value.#image;
  }

  /** What the `crop` command writes, made at once on this thread. For small crops, which are quicker than a round trip. */
  crop(side: number, affine: Affine, to: Float32Array): void {
    const image = HeldFrame.handleOf('frame', this, this.#scope);
    this.#scope.call((native) => native.cropOnHost(image, { side, affine, blur: [0, 0] }, to));
  }

  /** The whole frame, squeezed into a square of planar RGB, made at once on this thread. */
  thumbnail(side: number, to: Float32Array): void {
    const image = HeldFrame.handleOf('frame', this, this.#scope);
    this.#scope.call((native) => native.thumbnail(image, side, to));
  }

  /** Safe twice, and with crops queued. */
  release(): void {
    if (!this.#image) return;
    this.#image = undefined;
    this.#onRelease();
  }
}

type Shape = Omit<Frame, 'data' | 'busy' | 'transfer' | 'close' | typeof Symbol.dispose>;

export class EngineFrame implements Frame {
  declare readonly data: Uint8Array;
  declare readonly width: number;
  declare readonly height: number;
  declare readonly format: PixelFormat;
  declare readonly stride: number;
  declare readonly chromaStride?: number;
  declare readonly offsets: readonly number[];
  declare readonly matrix: ColourMatrix;
  declare readonly range: ColourRange;
  time?: number;

  readonly #scope: Scope;
  readonly #image: Handle;
  readonly #disown: () => void;
  #holds = 0;
  #closed = false;

  private constructor(scope: Scope, image: Handle, shape: Shape, data: Uint8Array) {
    this.#scope = scope;
    this.#image = image;
    this.#disown = scope.adopt(this);
    const { width, height, format, stride, chromaStride, offsets, matrix, range } = shape;
    this.#fix({ width, height, format, stride, chromaStride, matrix, range });
    this.#fix({ offsets: Object.freeze(offsets), data });
  }

  static create(scope: Scope, description: unknown): EngineFrame {
    const layout = layOut(description, 'refuse');
    const { image, buffer } = scope.call((native) =>
      native.createFrame(layout.native, layout.size),
    );
    const frame = new EngineFrame(scope, image, layout, new Uint8Array(buffer));
    frame.time = layout.time;
    return frame;
  }

  get busy(): boolean {
    return this.#holds > 0;
  }

  // The buffer is dropped rather than detached: a read from a file or a socket may still be
  // filling it, so its memory must last as long as any view does.
  close(): void {
    if (this.#closed) return;
    this.#end();
    this.#releaseIfDone();
  }

  transfer(): EngineFrame {
    if (this.#closed) throw new KestrelError('CLOSED', 'The frame is closed');
    if (this.busy) throw new KestrelError('BUSY', 'The frame is in use');
    const next = new EngineFrame(this.#scope, this.#image, this, this.data);
    next.time = this.time;
    this.#end();
    return next;
  }

  [Symbol.dispose](): void {
    this.close();
  }

  /** Holds a frame of this engine in place, and any other as a copy. */
  static hold(scope: Scope, frame: FrameInput): HeldFrame {
    if (!(frame instanceof EngineFrame)) return holdCopy(scope, frame);
    if (frame.#closed) throw new KestrelError('CLOSED', 'The frame is closed');
    if (frame.data.length === 0) {
      throw new TypeError('frame.data has been transferred away; create another frame');
    }
    if (frame.#scope !== scope) return holdCopy(scope, frame);
    validate('frame.time', timeSchema, frame.time);
    frame.#holds++;
    return holdImage(scope, frame.#image, frame, () => {
      frame.#holds--;
      frame.#releaseIfDone();
    });
  }

  /** Read-only for JavaScript callers too: the engine would not see `frame.data = pixels`. */
  #fix(properties: Partial<Frame>): void {
    for (const [key, value] of Object.entries(properties)) {
      const attributes = { value, writable: false, enumerable: true, configurable: true };
      Object.defineProperty(this, key, attributes);
    }
  }

  #end(): void {
    this.#closed = true;
    this.#fix({ data: new Uint8Array() });
    this.#disown();
  }

  #releaseIfDone(): void {
    if (this.#closed && !this.busy) this.#scope.release(this.#image);
  }
}

function holdCopy(scope: Scope, frame: FrameInput): HeldFrame {
  const layout = layOut(frame, 'ignore');
  const { data } = frame;
  if (!types.isUint8Array(data) && !types.isUint8ClampedArray(data)) {
    const received = inspect(data, { depth: 0, maxArrayLength: 4, maxStringLength: 40 });
    throw new TypeError(`frame.data: expected a Uint8Array or a Buffer, but received ${received}`);
  }
  const { width, height, format, size, leastSize } = layout;
  // A spare byte for every row points to padding or to another format: either would be misread.
  const unexplained = !frame.stride && !frame.offsets && data.length >= size + height;
  if (data.length < leastSize || unexplained) {
    throw new RangeError(
      `frame.data: expected ${size} bytes for ${width}×${height} ${format}, but received ` +
        `${data.length}${unexplained ? '; check the format, or give the stride' : ''}`,
    );
  }
  const image = scope.call((native) => native.copyFrame(layout.native, leastSize, data));
  return holdImage(scope, image, { ...layout, data }, () => scope.release(image));
}

/** A 16-bit picture's contrast is set once, so that all crops of it agree. */
function holdImage(scope: Scope, image: Handle, frame: FrameInput, onRelease: () => void) {
  if (frame.format !== 'gray16') return new HeldFrame(scope, image, frame, onRelease);
  const levelled = scope.call((native) => native.withLevels(image, levelsOf(frame)));
  return new HeldFrame(scope, levelled, frame, () => {
    scope.release(levelled);
    onRelease();
  });
}
