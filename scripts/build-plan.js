// Builds one TensorRT plan for lib/runtime/gpu/plan-process.ts, which starts this and ends it.
import { createRequire } from 'node:module';

// A build cannot be interrupted, and exiting would wait for it.
process.on('disconnect', () => process.kill(process.pid, 'SIGKILL'));

process.once('message', async ({ addon, library, onnx, precision, timings, libraryTactics }) => {
  try {
    const engine = new (createRequire(import.meta.url)(addon).Engine)();
    await engine.open(library, 1);
    process.send({ built: await engine.buildPlan(onnx, precision, timings, libraryTactics) });
  } catch ({ message, code }) {
    process.send({ failure: { message, code } });
  }
});
