import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { KestrelError, messageOf } from '../support/errors.js';
import { packageRoot } from '../support/files.js';
import type { Affine, GraphSource, Placement } from './types.js';

declare const opaque: unique symbol;

/** A tensor, image, program or binding inside the addon. */
export interface Handle {
  readonly [opaque]: never;
}

/** One of R, G, B or Y, U, V. Its sample (x, y) is the byte at offset + y·stride + x·step. */
export interface Channel {
  offset: number;
  stride: number;
  step: number;
  width: number;
  height: number;
  /** Samples per pixel of the picture. */
  densityX: number;
  densityY: number;
}

export interface NativeLayout {
  channels: readonly Channel[];
  /** Three rows that give R, G and B from the three channels and a constant. */
  colour: readonly (readonly number[])[];
}

export interface Port {
  name: string;
  shape: readonly number[];
  isOutput: boolean;
}

export type NativeCommand =
  | {
      op: 'crop';
      frame: Handle;
      to: Handle;
      side: number;
      affine: Affine;
      blur: readonly number[];
      into?: Placement;
    }
  | { op: 'write'; to: Handle; offset: number; values: Float32Array }
  | { op: 'copy'; from: Handle; to: Handle; fromOffset: number; toOffset: number; length: number }
  | { op: 'run'; binding: Handle }
  | { op: 'read'; from: Handle; offset: number; length: number };

/** What a plan is tied to. */
export interface GpuFacts {
  name: string;
  computeCapability: string;
  multiprocessors: string;
  cuda: string;
  tensorrt: string;
}

export interface BuiltPlan {
  plan: Uint8Array;
  /** What was measured so far; it shortens later builds. */
  timings: Uint8Array;
}

/** Known causes of failure: those of native/core/failure.h, and two that TypeScript finds. */
export type NativeCode =
  | 'NO_GPU'
  | 'OUT_OF_MEMORY'
  | 'LIBRARY_MISSING'
  | 'DLA_LIBRARY_MISSING'
  | 'ADDON_MISSING'
  | 'INTERRUPTED';

export function nativeFailure(message: string, code?: NativeCode): Error {
  return Object.assign(new Error(message), { code });
}

export function nativeCodeOf(failure: unknown): NativeCode | undefined {
  return (failure as { code?: NativeCode } | undefined)?.code;
}

/** Misuse is a `RangeError`. Any other failure is an `Error`, with a `code` if its cause is known. */
export interface NativeEngine {
  open(onnxRuntimeLibrary: string, threads: number): Promise<GpuFacts | undefined>;
  createTensor(length: number): Handle;
  createFrame(layout: NativeLayout, size: number): { image: Handle; buffer: ArrayBuffer };
  copyFrame(layout: NativeLayout, size: number, data: Uint8Array | Uint8ClampedArray): Handle;
  /** The same memory read as 16-bit samples, each of which stands for its entry in `levels`. */
  withLevels(image: Handle, levels: Uint8Array): Handle;
  thumbnail(image: Handle, side: number, to: Float32Array): void;
  /** A crop on the calling thread, whatever the back end. */
  cropOnHost(
    image: Handle,
    crop: { side: number; affine: Affine; blur: readonly number[] },
    to: Float32Array,
  ): void;
  /**
   * Only a `threaded` program uses more than one thread. On a GPU, the program copies its tensors to
   * the host and back at every run.
   */
  compileOnCpu(onnx: Uint8Array, ports: readonly Port[], threaded: boolean): Promise<Handle>;
  buildPlan(
    onnx: Uint8Array,
    precision: GraphSource['precision'],
    timings: Uint8Array,
    libraryTactics: boolean,
  ): Promise<BuiltPlan>;
  loadPlan(plan: Uint8Array, ports: readonly Port[]): Promise<Handle>;
  /** What has cost speed on the GPU since the last call. */
  takeNotices(): string[];
  bind(program: Handle, tensors: readonly Handle[], repeated: boolean): Handle;
  submit(commands: readonly NativeCommand[]): Promise<Float32Array[]>;
  /** Work already submitted keeps its own share of the object. */
  release(handle: Handle): void;
  /** Blocks until the running jobs end, and starts no more. */
  halt(): void;
  close(): void;
}

export interface Addon {
  Engine: new () => NativeEngine;
  int8WeightBits: 7 | 8;
  prefersOwnConvolution: boolean;
}

const prebuilds = join('prebuilds', `${process.platform}-${process.arch}`);

/** Under the package. */
export const cpuAddonFile = join(prebuilds, 'kestrel.node');

export const onnxRuntimeLibrary = join(packageRoot, prebuilds, 'libkestrel_ort.so.1');

/** Where `kestrel build` puts the TensorRT addon, under the package. package.json's `binary` agrees. */
export const tensorRtAddonFile = 'addons/napi-v8/kestrel_tensorrt.node';

export function hasTensorRtAddon(): boolean {
  return existsSync(join(packageRoot, tensorRtAddonFile));
}

export function loadTensorRtAddon(): Addon {
  return loadAddon(join(packageRoot, tensorRtAddonFile));
}

function loadAddon(path: string): Addon {
  return createRequire(import.meta.url)(path) as Addon;
}

export function loadCpuAddon(): Addon {
  try {
    return loadAddon(join(packageRoot, cpuAddonFile));
  } catch (cause) {
    throw new KestrelError(
      'ENGINE_FAILED',
      `The engine could not be loaded: ${messageOf(cause).split('\n')[0]}. ` +
        'It needs Linux on x64 or arm64 with glibc 2.28 or later. ' +
        'In a clone of the repository, run `npm run build`.',
      { cause },
    );
  }
}

/** Leaves misuse and our own errors as they are, and gives any other failure its code. */
export function engineError(cause: unknown, doing = 'The engine failed'): Error {
  if (cause instanceof RangeError || cause instanceof TypeError || cause instanceof KestrelError) {
    return cause;
  }
  return new KestrelError('ENGINE_FAILED', `${doing}: ${messageOf(cause)}`, { cause });
}
