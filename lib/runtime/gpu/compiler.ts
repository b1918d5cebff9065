import pLimit from 'p-limit';
import { KestrelError, messageOf } from '../../support/errors.js';
import type { OnProgress } from '../../support/progress.js';
import { type GpuFacts, type Handle, nativeCodeOf, type NativeEngine } from '../native.js';
import { portsOf } from '../program.js';
import type { GraphSource } from '../types.js';
import { buildPlan } from './plan-process.js';
import { PlanStore } from './plan-store.js';
import { checkProgram, Disagreement } from './self-check.js';

/** A graph that passed the self-check on the GPU. */
export interface GraphCheck {
  graph: string;
  precision: GraphSource['precision'];
  /** Relative to the CPU's result. */
  error: number;
}

interface Options {
  recheck: boolean;
  onProgress?: OnProgress;
  onNotice: (notice: string) => void;
}

/** Whether the same call may well succeed later, so that nothing should be concluded from it. */
function isPassing(cause: unknown): boolean {
  const code = nativeCodeOf(cause);
  return code === 'OUT_OF_MEMORY' || code === 'INTERRUPTED';
}

/**
 * Turns graphs into programs on a GPU: from a stored plan, or from a new one that has passed the
 * self-check, or, for a small graph that fails, on the CPU.
 */
export class GpuCompiler {
  readonly checks: GraphCheck[] = [];
  readonly #native: NativeEngine;
  readonly #store: PlanStore;
  readonly #options: Options;
  readonly #turn = pLimit(1);
  /** TensorRT 10 no longer uses cuDNN or cuBLAS. */
  readonly #hasLibraryTactics: boolean;

  constructor(native: NativeEngine, gpu: GpuFacts, options: Options) {
    this.#native = native;
    this.#store = new PlanStore(gpu);
    this.#options = options;
    this.#hasLibraryTactics = parseInt(gpu.tensorrt) < 10;
  }

  /** Graphs take turns, since a build needs most of a small board's memory. */
  compile(source: GraphSource): Promise<Handle> {
    return this.#turn(() => this.#compile(source));
  }

  async #compile(source: GraphSource): Promise<Handle> {
    const stem = await this.#store.stemOf(source);
    const stored = await this.#stored(source, stem);
    if (stored) return stored;
    // Whoever held the lock may have been building this very plan.
    return this.#store.alone(
      async () => (await this.#stored(source, stem)) ?? this.#build(source, stem),
      this.#stopwatch('Waiting for another process to build its plans'),
    );
  }

  /** Passes on what the GPU has had to say, such as that a CUDA graph could not be captured. */
  collectNotices(): void {
    this.#native.takeNotices().forEach(this.#options.onNotice);
  }

  async #stored(source: GraphSource, stem: string): Promise<Handle | undefined> {
    const { recheck } = this.#options;
    const plan = await this.#store.read(`${stem}.plan`);
    try {
      if (plan) return await this.#load(source, plan, recheck);
    } catch (cause) {
      if (isPassing(cause)) return this.#giveUp(source, cause);
      // A plan that only fails to load stays until a new one replaces it: it may load next time.
      if (cause instanceof Disagreement) await this.#keep({}, `${stem}.plan`);
    }
    // A failure is remembered so that every start does not spend minutes repeating it.
    const failure = recheck ? undefined : await this.#store.read(`${stem}.failed`);
    return failure && this.#giveUp(source, new Error(failure.toString()));
  }

  async #build(source: GraphSource, stem: string): Promise<Handle> {
    const tick = this.#stopwatch(`Building the TensorRT plan for ${source.name}`);
    tick();
    const ticking = setInterval(tick, 1000);
    try {
      return await this.#attempt(source, stem, false).catch((cause: unknown) => {
        if (isPassing(cause) || !this.#hasLibraryTactics) throw cause;
        return this.#attempt(source, stem, true);
      });
    } catch (cause) {
      if (!isPassing(cause))
        await this.#keep({ [`${stem}.failed`]: Buffer.from(messageOf(cause)) });
      return await this.#giveUp(source, cause);
    } finally {
      clearInterval(ticking);
    }
  }

  /** Timings taken with cuDNN and cuBLAS are kept apart, since they may name those tactics. */
  async #attempt(source: GraphSource, stem: string, libraryTactics: boolean): Promise<Handle> {
    const { onnx, precision } = source;
    const file = libraryTactics ? 'timings-libraries.bin' : 'timings.bin';
    const known = (await this.#store.read(file)) ?? new Uint8Array();
    const { plan, timings } = await buildPlan({ onnx, precision, timings: known, libraryTactics });
    const program = await this.#load(source, plan, true);
    await this.#keep({ [`${stem}.plan`]: plan, [file]: timings }, `${stem}.failed`);
    return program;
  }

  async #load(source: GraphSource, plan: Uint8Array, check: boolean): Promise<Handle> {
    const program = await this.#native.loadPlan(plan, portsOf(source));
    if (!check) return program;
    try {
      const error = await checkProgram(this.#native, program, source);
      this.checks.push({ graph: source.name, precision: source.precision, error });
      this.collectNotices();
      return program;
    } catch (error) {
      this.#native.release(program);
      throw error;
    }
  }

  /** Only a small graph is quick enough on the CPU. */
  async #giveUp(source: GraphSource, cause: unknown): Promise<Handle> {
    if (source.heavy) throw heavyFailure(source, cause);
    const reason = messageOf(cause);
    const program = await this.#native.compileOnCpu(source.onnx, portsOf(source), source.heavy);
    this.#options.onNotice(
      `The ${source.name} graph runs on the CPU, because it failed on the GPU: ${reason}. ` +
        '`kestrel build` tries it again.',
    );
    return program;
  }

  async #keep(files: Record<string, Uint8Array>, outdated?: string): Promise<void> {
    try {
      if (outdated) await this.#store.remove(outdated);
      for (const [file, body] of Object.entries(files)) await this.#store.write(file, body);
    } catch (error) {
      this.#options.onNotice(
        `Plans cannot be kept in ${this.#store.folder} (${(error as NodeJS.ErrnoException).code}), ` +
          'so every start builds them again. Set KESTREL_HOME to a writable folder.',
      );
    }
  }

  /** TensorRT 8.5 tells nothing of its progress, so the seconds are counted instead. */
  #stopwatch(task: string): () => void {
    const start = performance.now();
    return () => {
      const done = Math.floor((performance.now() - start) / 1000);
      this.#options.onProgress?.({ task: `${task} (seconds)`, done });
    };
  }
}

function heavyFailure({ name, precision }: GraphSource, cause: unknown): Error {
  const other = { int8: 'the precision `fp16`, or ', fp16: 'the precision `fp32`, or ', fp32: '' };
  const fix = isPassing(cause)
    ? 'Close other programs that use the GPU or much memory, and start again.'
    : `Try ${other[precision]}the back end \`cpu\`, and report it with \`kestrel doctor --json\`. ` +
      '`kestrel build` tries it again.';
  const message = `The ${name} graph failed on the GPU in ${precision}: ${messageOf(cause)}. ${fix}`;
  return new KestrelError('ENGINE_FAILED', message, { cause });
}
