import { availableParallelism } from 'node:os';
import { z } from 'zod';
import type { OnProgress } from '../support/progress.js';
import { validate } from '../support/validate.js';
import { type Backend, openBackend } from './backend.js';
import { type RuntimeCommand, encode } from './commands.js';
import { EngineFrame, type HeldFrame } from './frame.js';
import { GpuCompiler, type GraphCheck } from './gpu/compiler.js';
import type { GpuFacts } from './native.js';
import { portsOf, Program, Tensor } from './program.js';
import type { Scope } from './scope.js';
import type {
  BackendName,
  Frame,
  FrameDescription,
  FrameInput,
  GraphSource,
  Int8Form,
} from './types.js';

export interface RuntimeOptions {
  /** Default `auto`: TensorRT on a Jetson, or wherever `kestrel build` has been run. */
  backend?: BackendName | 'auto';
  /** For graphs that run on the CPU. Default: the available cores, at most 4. */
  threads?: number;
  /** Checks stored plans against the CPU as new ones are, and retries graphs that failed before. */
  recheck?: boolean;
  onProgress?: OnProgress;
}

const optionsSchema = z.strictObject({
  backend: z.enum(['auto', 'tensorrt', 'cpu']).optional(),
  threads: z.int().min(1).max(256).optional(),
  recheck: z.boolean().optional(),
  onProgress: z
    .custom<OnProgress>((v) => typeof v === 'function', 'expected a function')
    .optional(),
});

/** Frames, tensors and programs on one back end, and the thread that works on them. */
export class Runtime {
  readonly backend: BackendName;
  readonly threads: number;
  readonly int8Form: Int8Form;
  /** What a user should know, such as a graph that runs on the CPU. Compiling adds to it. */
  readonly notices: readonly string[];
  /** Absent on the CPU. */
  readonly gpu: GpuFacts | undefined;
  readonly #scope: Scope;
  readonly #compiler: GpuCompiler | undefined;

  private constructor(backend: Backend, threads: number, options: RuntimeOptions) {
    const { scope, gpu, int8Form, notices } = backend;
    const { recheck = false, onProgress } = options;
    const onNotice = (notice: string) => void (notices.includes(notice) || notices.push(notice));
    this.backend = gpu ? 'tensorrt' : 'cpu';
    this.threads = threads;
    this.int8Form = int8Form;
    this.notices = notices;
    this.gpu = gpu;
    this.#scope = scope;
    this.#compiler = gpu && new GpuCompiler(scope.native, gpu, { recheck, onProgress, onNotice });
  }

  static async open(options: RuntimeOptions = {}): Promise<Runtime> {
    const checked = validate('options', optionsSchema, options);
    const { backend = 'auto', threads = Math.min(availableParallelism(), 4) } = checked;
    return new Runtime(await openBackend(backend, threads), threads, checked);
  }

  /** The self-checks that this runtime's plans have passed. */
  get checks(): readonly GraphCheck[] {
    return this.#compiler?.checks ?? [];
  }

  createFrame(description: FrameDescription): Frame {
    return EngineFrame.create(this.#scope, description);
  }

  /** Marks a frame of this runtime as busy, or copies any other, until it is released. */
  hold(frame: FrameInput): HeldFrame {
    return this.#scope.call(() => EngineFrame.hold(this.#scope, frame));
  }

  /** Keeps a frame's pixels as they are now, until the job has settled. */
  async holding<T>(frame: FrameInput, job: (held: HeldFrame) => Promise<T>): Promise<T> {
    const held = this.hold(frame);
    try {
      return await job(held);
    } finally {
      held.release();
    }
  }

  /** It starts as zeros. */
  createTensor(length: number): Tensor {
    return new Tensor(this.#scope, length);
  }

  compile(source: GraphSource): Promise<Program> {
    return this.#scope.track(async (native) => {
      const ports = portsOf(source);
      const handle = await (this.#compiler?.compile(source) ??
        native.compileOnCpu(source.onnx, ports, source.heavy && !source.foreign));
      return new Program(this.#scope, handle, ports);
    }, `The ${source.name} graph could not be compiled`);
  }

  /**
   * Lists run whole and in call order. Resolves to one array for each `read`.
   * If any command is faulty, none of the list runs.
   */
  submit(commands: readonly RuntimeCommand[]): Promise<Float32Array[]> {
    const scope = this.#scope;
    return scope.track((native) => {
      const reads = native.submit(commands.map((c) => encode(c, scope)));
      return this.#compiler ? reads.finally(() => this.#compiler?.collectNotices()) : reads;
    });
  }

  /** Waits for work in flight, then frees everything made here. Safe twice. */
  close(): Promise<void> {
    return this.#scope.close();
  }
}
