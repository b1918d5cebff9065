// On a Jetson a frame's time depends on its trips to the engine's thread and on its small operators.
import { expect, onTestFinished, test, vi } from 'vitest';
import { buildGraphs } from '../../lib/model/graphs/index.js';
import { loadWeights, readModelFile } from '../../lib/model/index.js';
import { Runtime } from '../../lib/runtime/index.js';
import { readOnnx } from '../support/onnx.js';
import { plainClip, useEngine } from './support.js';

const opened = useEngine();

test('a calm frame is two calls to the engine, and a third only if it takes a step of learning', async () => {
  const { frames, truth } = plainClip(13);
  const tracker = await opened.engine.track(frames[0], truth[0]);
  const submit = vi.spyOn(Runtime.prototype, 'submit');
  onTestFinished(() => submit.mockRestore());
  const counts = [];
  for (const frame of frames.slice(1)) {
    submit.mockClear();
    expect((await tracker.update(frame)).status).toBe('tracking');
    counts.push(submit.mock.calls.length);
  }
  expect(Math.max(...counts)).toBe(3);
  expect(counts.filter((count) => count === 2).length).toBeGreaterThanOrEqual(counts.length / 2);
});

test('a frame has at most 110 operators outside the features', async () => {
  const model = await readModelFile();
  const graphs = buildGraphs(model.config, await loadWeights(model), { precision: 'fp16' });
  const count = async (name) => readOnnx((await graphs[name]).onnx).nodes.length;
  const { periodic, period } = model.config.tracker.steps;
  const [score, box, describe, learn] = await Promise.all(
    ['score', 'box', 'describe', 'learn'].map(count),
  );
  expect(score + box + describe + (learn * periodic) / period).toBeLessThanOrEqual(110);
});
