import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';

const script = fileURLToPath(new URL('programs/scenario.js', import.meta.url));
const answer = [3, 5, 7, 9];

/** Rejects if the process crashes or has to be stopped. */
async function scenario(name) {
  const options = { timeout: 100_000 };
  const { stdout } = await promisify(execFile)(
    process.execPath,
    ['--expose-gc', script, name],
    options,
  );
  return JSON.parse(stdout);
}

test('an open, idle runtime lets the process end, and a working one does not', async () => {
  expect(await scenario('runOurs')).toEqual(answer);
});

test.each(['oursFirst', 'theirsFirst'])(
  'onnxruntime-node keeps its own library: %s',
  async (order) => {
    expect(await scenario(order)).toEqual({
      results: [answer, answer, answer],
      libraries: ['libkestrel_ort.so', 'libonnxruntime.so'],
    });
  },
);

test('two workers may compile their first graphs at the same instant', { repeats: 5 }, async () => {
  expect(await scenario('twoWorkers')).toEqual([answer, answer]);
});

test('workers may be ended in the middle of their work', async () => {
  expect(await scenario('workersEndedMidRun')).toEqual(answer);
});

test('process.exit in the middle of work keeps its exit code', async () => {
  await expect(scenario('exitMidRun')).rejects.toMatchObject({ code: 7, signal: null, stderr: '' });
});

test('a runtime that nothing refers to still finishes its work', async () => {
  expect(await scenario('collectedMidRun')).toEqual([0]);
});

test('opening with no file descriptor left is an error, after which it can be tried again', async () => {
  expect(await scenario('noDescriptors')).toEqual(['ENGINE_FAILED', answer]);
});

test('memory stays bounded without a forced collection, even if frames are never closed', async () => {
  // Frames wait for the collector, so memory swings by a few hundred MB. The least leak is 2,200.
  expect(await scenario('growth')).toBeLessThan(700);
});
