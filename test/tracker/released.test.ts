// What release 0.1.0 stored. Its snapshots are of `plainClip(30)`: after frame 3, and after six black frames more.
import { readFileSync } from 'node:fs';
import { crc32, gunzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { Engine } from '../../lib/index.js';
import { parseSafetensors, readModelFile, serialiseSafetensors } from '../../lib/model/index.js';
import { likelihoodSchema } from '../../lib/model/likelihood.js';
import { overlap } from '../../lib/support/box.js';
import { LEARNED } from '../../lib/tracker/observe/appearance.js';
import { plainClip, trackAll } from './support.js';

const fixture = (name: string) => `test/fixtures/0.1.0/${name}`;
const { frames, truth } = plainClip(30);

describe.for([fixture('model.safetensors'), 'default'])('with the model %s', (model) => {
  test.for([
    ['tracking', 4, 0],
    ['lost', 10, 1],
  ])('a snapshot of a target that was %s goes on', async ([status, from, recoveries]) => {
    await using engine = await Engine.open({ model });
    const stored = gunzipSync(readFileSync(fixture(`${status}.snapshot.gz`)));
    const tracker = await engine.restore(stored);
    const { tensors, metadata } = parseSafetensors(stored);
    expect(tracker.result).toEqual({
      ...JSON.parse(metadata.state).result,
      identity: 0,
      alternatives: [],
    });
    const again = parseSafetensors(Buffer.from(await tracker.snapshot())).tensors;
    for (const [name, { data }] of tensors)
      expect(
        Buffer.from(again.get(name).data.slice().buffer).equals(Buffer.from(data.slice().buffer)),
      ).toBe(true);
    for (const frame of frames.slice(from)) await tracker.update(frame);
    expect(tracker.result).toMatchObject({ status: 'tracking', recoveries });
    expect(overlap(tracker.result.box, truth[29])).toBeGreaterThan(0.6);
  });
});

test("its model tracks, and learns the target afresh from another model's snapshot", async () => {
  await using old = await Engine.open({ model: fixture('model.safetensors') });
  const results = await trackAll(old, frames, truth[0]);
  expect(
    results.filter(({ status, box }, i) => status !== 'tracking' || overlap(box, truth[i]) < 0.5),
  ).toEqual([]);

  await using engine = await Engine.open();
  const tracker = await engine.track(frames[0], truth[0]);
  for (const frame of frames.slice(1, 15)) await tracker.update(frame);
  const restored = await old.restore(await tracker.snapshot());
  for (const frame of frames.slice(15)) await restored.update(frame);
  expect(restored.result).toMatchObject({ status: 'tracking', identity: 0 });
  expect(overlap(restored.result.box, truth[29])).toBeGreaterThan(0.6);
});

test('a snapshot and a likelihood that lack the optional parts of format 2 still serve', async () => {
  await using engine = await Engine.open();
  const first = await engine.track(frames[0], truth[0]);
  const { tensors, metadata } = parseSafetensors(Buffer.from(await first.snapshot()));
  const optional = ['exposure', 'brightness', 'firstBox', 'unlike'];
  const state = JSON.stringify(JSON.parse(metadata.state), (key, value) => {
    if (key === 'belief') return { ...value, recent: undefined };
    return optional.includes(key) ? undefined : value;
  });
  const checksum = String(
    LEARNED.reduce((sum, name) => crc32(tensors.get(name).data, sum), crc32(state)),
  );
  const tracker = await engine.restore(
    serialiseSafetensors({ tensors, metadata: { ...metadata, state, checksum } }),
  );
  for (const frame of frames.slice(1)) await tracker.update(frame);
  expect(tracker.result).toMatchObject({ status: 'tracking', identity: 0 });
  expect(overlap(tracker.result.box, truth[29])).toBeGreaterThan(0.6);

  const { likelihood } = (await readModelFile()).config;
  const parsed = likelihoodSchema.parse({ ...likelihood, restart: undefined, swap: undefined });
  expect([parsed.restart, parsed.swap]).toEqual([{}, undefined]);
});
