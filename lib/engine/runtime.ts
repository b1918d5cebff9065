import { availableParallelism } from 'node:os';
import { z } from 'zod';
import type { OnProgress } from '../support/progress.js';
import { validate } from '../support/validate.js';
import { type Command, encode } from './commands.js';
import { EngineFrame, type HeldFrame } from './frame.js';
import { loadCpuAddon, onnxRuntimeLibrary } from './native.js';
import { portsOf, Program, Tensor } from './program.js';
import { Scope } from './scope.js';
import type { BackendName, Frame, FrameDescription, FrameInput, GraphSource } from './types.js';

export interface RuntimeOptions {
  /** Default `auto`: TensorRT on a Jetson, or wherever `kestrel build` has been run. */
  backend?: BackendName | 'auto';
  /** For graphs that run on the CPU. Default: the available cores, at most 4. */
  threads?: number;
  onProgress?: OnProgress;
}

const optionsSchema = z.strictObject({
  backend: z.enum(['auto', 'tensorrt', 'cpu']).default('auto'),
  threads: z.int().min(1).max(256).optional(),
  onProgress: z
    .custom<OnProgress>((v) => typeof v === 'function', 'expected a function')
    .optional(),
});

/** Frames, tensors and programs on one back end, and the thread that works on them. */
export class Runtime {
  readonly notices: readonly string[] = [];
  readonly #scope: Scope;

  private constructor(
    scope: Scope,
    readonly backend: BackendName,
    readonly threads: number,
    /** The widest INT8 weights that this back end multiplies without saturating. */
    readonly int8WeightBits: 7 | 8,
  ) {
    this.#scope = scope;
  }

  static async open(options: RuntimeOptions = {}): Promise<Runtime> {
    const { threads = Math.min(availableParallelism(), 4) } = validate(
      'options',
      optionsSchema,
      options,
    );
    const addon = loadCpuAddon();
    const scope = new Scope(new addon.Engine());
    await scope.track((native) => native.open(onnxRuntimeLibrary, threads));
    return new Runtime(scope, 'cpu', threads, addon.int8WeightBits);
  }

  createFrame(description: FrameDescription): Frame {
    return new EngineFrame(this.#scope, description);
  }

  /** Marks a frame of this runtime as busy, or copies any other, until it is released. */
  hold(frame: FrameInput): HeldFrame {
    return this.#scope.call(() => EngineFrame.hold(this.#scope, frame));
  }

  /** It starts as zeros. */
  createTensor(length: number): Tensor {
    return new Tensor(this.#scope, length);
  }

  compile(source: GraphSource): Promise<Program> {
    return this.#scope.track(async (native) => {
      const ports = portsOf(source);
      return new Program(this.#scope, await native.compileOnCpu(source.onnx, ports), ports);
    }, `The ${source.name} graph could not be compiled`);
  }

  /**
   * Lists run whole and in call order. Resolves to one array for each `read`.
   * If any command is faulty, none of the list runs.
   */
  submit(commands: readonly Command[]): Promise<Float32Array[]> {
    const scope = this.#scope;
    return scope.track((native) => native.submit(commands.map((c) => encode(c, scope))));
  }

  /** Waits for work in flight, then frees everything made here. Safe twice. */
  close(): Promise<void> {
    return this.#scope.close();
  }
}
