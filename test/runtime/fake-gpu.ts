import { setTimeout } from 'node:timers/promises';

const MAGIC = 'plan:';

/** What the stand-in GPU is and does. Tests change it. */
export const gpu = {} as ReturnType<typeof soundGpu>;

function soundGpu() {
  return {
    jetson: true,
    built: true,
    facts: {
      name: 'Xavier',
      computeCapability: '7.2',
      multiprocessors: '6',
      cuda: '11.4',
      tensorrt: '8.5.2',
    },
    openError: undefined,
    buildError: undefined,
    loadError: undefined,
    /** The graph builds only with cuDNN and cuBLAS. */
    needsLibraries: false,
    notices: [],
    buildMs: 0,
    /** An ONNX graph that plans compute in place of the one they were built from. */
    miscompileAs: undefined,
    /** Plans from before this last changed do not load. */
    driver: 1,
    cropShift: 0,
    /** The timings that each build was given. */
    builds: [],
  };
}

export function resetGpu() {
  Object.assign(gpu, soundGpu());
}

export const coded = (code, message = code) => Object.assign(new Error(message), { code });

/** Stands in for lib/runtime/gpu/plan-process.ts. */
export async function buildPlan({ onnx, timings, libraryTactics }) {
  gpu.builds.push(Buffer.from(timings).toString());
  await setTimeout(gpu.buildMs);
  if (gpu.buildError) throw gpu.buildError;
  if (gpu.needsLibraries && !libraryTactics) throw new Error('no implementation');
  const plan = Buffer.concat([Buffer.from(MAGIC + gpu.driver), gpu.miscompileAs ?? onnx]);
  return { plan, timings: Buffer.from(`after ${gpu.builds.length}`) };
}

/** The CPU addon, dressed as the TensorRT one: a plan is a header and an ONNX graph. */
function fakeAddon(cpu) {
  class Engine extends cpu.Engine {
    async open(...args) {
      if (gpu.openError) throw gpu.openError;
      await super.open(...args);
      return gpu.facts;
    }

    takeNotices() {
      return gpu.notices.splice(0);
    }

    async loadPlan(plan, ports) {
      if (gpu.loadError) throw gpu.loadError;
      const header = MAGIC + gpu.driver;
      if (plan.toString('latin1', 0, header.length) !== header) throw new Error('not my plan');
      return this.compileOnCpu(plan.subarray(header.length), ports);
    }

    submit(commands) {
      const shift = (affine) => affine.with(2, affine[2] + gpu.cropShift);
      return super.submit(commands.map((c) => (c.affine ? { ...c, affine: shift(c.affine) } : c)));
    }
  }
  return { ...cpu, Engine };
}

/** lib/runtime/native.ts with the stand-in installed. */
export function fakeNative(real) {
  return {
    ...real,
    hasTensorRtAddon: () => gpu.built,
    loadTensorRtAddon: () => fakeAddon(real.loadCpuAddon()),
  };
}
