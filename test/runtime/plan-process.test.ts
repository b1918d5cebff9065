// The child process that builds plans, with stand-ins for the TensorRT addon.
import { writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { buildPlan } from '../../lib/runtime/gpu/plan-process.js';
import { scratch } from '../support/files.js';

const at = scratch();

function buildWith(body: string) {
  const methods = `async open() {} async buildPlan(onnx, precision, timings, tactics) { ${body} }`;
  writeFileSync(at('addon.cjs'), `exports.Engine = class { ${methods} };`);
  const [onnx, timings] = [new Uint8Array(2 ** 20).fill(7), Uint8Array.of(1)];
  return buildPlan({ onnx, precision: 'fp16', timings, libraryTactics: true }, at('addon.cjs'));
}

test('the request reaches the addon, and its plan comes back', async () => {
  const { plan, timings } = await buildWith(
    'return { plan: onnx, timings: Buffer.from([precision, timings, tactics].join()) };',
  );
  expect([plan.length, plan.at(-1), `${timings}`]).toEqual([2 ** 20, 7, 'fp16,1,true']);
});

test.for([
  ['throw Object.assign(Error("full"), { code: "OUT_OF_MEMORY" });', /^full$/, 'OUT_OF_MEMORY'],
  [
    'console.error("Assertion failed"); process.kill(process.pid, "SIGABRT");',
    /crashed with SIGABRT: Assertion failed/,
    undefined,
  ],
  ['process.kill(process.pid, "SIGKILL");', /ended by SIGKILL/, 'INTERRUPTED'],
])('a builder that does `%s` fails only its build', async ([body, message, code]) => {
  const failure = await buildWith(body).catch((error) => error);
  expect(failure.message).toMatch(message);
  expect(failure.code).toBe(code);
});
