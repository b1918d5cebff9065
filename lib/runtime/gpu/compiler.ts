import { KestrelError, messageOf } from '../../support/errors.js';
import type { OnProgress } from '../../support/progress.js';
import type { GpuFacts, Handle, NativeEngine } from '../native.js';
import { portsOf } from '../program.js';
import type { GraphSource } from '../types.js';
import { PlanStore } from './plan-store.js';
import { checkProgram } from './self-check.js';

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

const TIMINGS = 'timings.bin';

/**
 * Turns graphs into programs on a GPU: from a stored plan, or from a new one that has passed the
 * self-check, or, for a small graph that fails, on the CPU.
 */
export class GpuCompiler {
  readonly checks: GraphCheck[] = [];
  readonly #native: NativeEngine;
  readonly #store: PlanStore;
  readonly #options: Options;

  constructor(native: NativeEngine, gpu: GpuFacts, options: Options) {
    this.#native = native;
    this.#store = new PlanStore(gpu);
    this.#options = options;
  }

  async compile(source: GraphSource): Promise<Handle> {
    const stem = await this.#store.stemOf(source);
    const stored = await this.#stored(source, stem);
    if (stored) return stored;
    // Whoever held the lock may have been building this very plan.
    return this.#store.alone(
      async () => (await this.#stored(source, stem)) ?? this.#build(source, stem),
      this.#stopwatch('Waiting for another process to build its plans'),
    );
  }

  async #stored(source: GraphSource, stem: string): Promise<Handle | undefined> {
    const { recheck } = this.#options;
    const plan = await this.#store.read(`${stem}.plan`);
    if (plan) return this.#load(source, plan, recheck).catch(() => undefined);
    // A failure is remembered so that every start does not spend minutes repeating it.
    const failure = recheck || source.heavy ? undefined : await this.#store.read(`${stem}.failed`);
    return failure && this.#onCpu(source, failure.toString());
  }

  async #build(source: GraphSource, stem: string): Promise<Handle> {
    const tick = this.#stopwatch(`Building the TensorRT plan for ${source.name}`);
    tick();
    const ticking = setInterval(tick, 1000);
    try {
      const known = (await this.#store.read(TIMINGS)) ?? new Uint8Array();
      const { plan, timings } = await this.#native.buildPlan(source.onnx, source.precision, known);
      const program = await this.#load(source, plan, true);
      await this.#keep({ [`${stem}.plan`]: plan, [TIMINGS]: timings }, `${stem}.failed`);
      return program;
    } catch (cause) {
      const reason = messageOf(cause);
      if (source.heavy) {
        await this.#keep({}, `${stem}.plan`);
        throw heavyFailure(source, reason, cause);
      }
      await this.#keep({ [`${stem}.failed`]: Buffer.from(reason) }, `${stem}.plan`);
      return await this.#onCpu(source, reason);
    } finally {
      clearInterval(ticking);
    }
  }

  async #load(source: GraphSource, plan: Uint8Array, check: boolean): Promise<Handle> {
    const program = await this.#native.loadPlan(plan, portsOf(source));
    if (!check) return program;
    try {
      const error = await checkProgram(this.#native, program, source);
      this.checks.push({ graph: source.name, precision: source.precision, error });
      return program;
    } catch (error) {
      this.#native.release(program);
      throw error;
    }
  }

  async #onCpu(source: GraphSource, reason: string): Promise<Handle> {
    const program = await this.#native.compileOnCpu(source.onnx, portsOf(source), source.heavy);
    this.#options.onNotice(
      `The ${source.name} graph runs on the CPU, because it failed on the GPU: ${reason}. ` +
        '`kestrel build` tries it again.',
    );
    return program;
  }

  async #keep(files: Record<string, Uint8Array>, outdated: string): Promise<void> {
    try {
      await this.#store.remove(outdated);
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

function heavyFailure({ name, precision }: GraphSource, reason: string, cause: unknown): Error {
  const other = { int8: 'the precision `fp16`, or ', fp16: 'the precision `fp32`, or ', fp32: '' };
  return new KestrelError(
    'ENGINE_FAILED',
    `The ${name} graph failed on the GPU in ${precision}: ${reason}. ` +
      `Try ${other[precision]}the back end \`cpu\`, and report it with \`kestrel doctor --json\`.`,
    { cause },
  );
}
