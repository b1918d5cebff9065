export type BackendName = 'cpu' | 'tensorrt';

/**
 * The INT8 that a back end runs fastest: TensorRT's, or on a CPU that with the widest weights that do
 * not saturate, and the engine's `own` operators or ONNX Runtime's.
 */
export type Int8Form = 'signed' | { weightBits: 7 | 8; own: boolean };

/** A compiled graph's source. Inputs and outputs are float32 and have static shapes. */
export interface GraphSource {
  name: string;
  onnx: Uint8Array;
  inputs: Record<string, readonly number[]>;
  outputs: Record<string, readonly number[]>;
  /** For each input, the span of ordinary values, from which a self-check draws its own. */
  ranges: Record<string, readonly [number, number]>;
  /** Worth several CPU threads, and too heavy to run on the CPU in place of a GPU that fails it. */
  heavy: boolean;
  /** Its heavy work is in the engine's own operators, which bring their own threads. */
  foreign?: boolean;
  /** `int8` graphs carry their own Q/DQ nodes. `fp16` is a float graph that may run in half. */
  precision: 'fp32' | 'fp16' | 'int8';
}

/** The crop's map from patch to frame: x = a·u + b·v + c, y = d·u + e·v + f. */
export type Affine = readonly [a: number, b: number, c: number, d: number, e: number, f: number];

/** Where a crop goes: the square at `x`, `y` of a patch of this `side`. */
export interface Placement {
  side: number;
  x: number;
  y: number;
}

/** `gray16` is little-endian, and its contrast is set from each picture. */
export const pixelFormats = [
  'rgb',
  'bgr',
  'rgba',
  'bgra',
  'gray',
  'gray16',
  'nv12',
  'i420',
  'yuyv',
] as const;
export type PixelFormat = (typeof pixelFormats)[number];
export type ColourMatrix = 'bt601' | 'bt709';
export type ColourRange = 'limited' | 'full';

/** A picture of at most 16,384 pixels a side and 1 GiB. The chroma of an odd size rounds up. */
export interface FrameDescription {
  width: number;
  height: number;
  format: PixelFormat;
  /** Bytes from one row of the first plane to the next. Default: rows are not padded. */
  stride?: number;
  /** The same for chroma planes. Default: `stride` for `nv12`, half of it for `i420`. */
  chromaStride?: number;
  /** The byte at which each plane starts. Default: each follows the one before. */
  offsets?: readonly number[];
  /** For `nv12`, `i420` and `yuyv`. Default `bt601`. */
  matrix?: ColourMatrix;
  /** Default `limited` for `nv12`, `i420` and `yuyv`, and `full` for `gray`. RGB and `gray16` have none. */
  range?: ColourRange;
  /** When the picture was taken, in seconds on a clock that never goes back. */
  time?: number;
}

/** A picture in anyone's memory. It is copied during the call, so `data` may be reused at once. */
export interface PlainFrame extends FrameDescription {
  data: Uint8Array | Uint8ClampedArray;
}

/** A picture in the engine's memory, which the engine reads in place. */
export interface Frame extends PlainFrame, Disposable {
  /** Empty once the frame is closed. */
  readonly data: Uint8Array;
  readonly width: number;
  readonly height: number;
  readonly format: PixelFormat;
  readonly stride: number;
  readonly chromaStride?: number;
  readonly offsets: readonly number[];
  readonly matrix: ColourMatrix;
  readonly range: ColourRange;
  /** True until every call given this frame has settled. Do not write to `data` meanwhile. */
  readonly busy: boolean;
  /** Closes this frame and gives its memory to a new one, so that old references cannot see new pictures. */
  transfer(): Frame;
  /** Safe twice, and while busy: calls in flight finish first. */
  close(): void;
}

export type FrameInput = Frame | PlainFrame;
