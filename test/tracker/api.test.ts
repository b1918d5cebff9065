import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { Worker } from 'node:worker_threads';
import { gunzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { Engine, type Box } from '../../lib/index.js';
import { overlap, shifted } from '../../lib/support/box.js';
import { plainClip, trackAll, useEngine } from './support.js';

const opened = useEngine();
const { frames, truth } = plainClip(12);
const [first, second] = frames;

describe('misuse', () => {
  test.for([
    [{ x: 5, y: 5, width: 0, height: 9 }, RangeError, /box\.width/],
    [{ x: 5, y: 5, width: 9, height: -1 }, RangeError, /box\.height/],
    [{ x: NaN, y: 5, width: 9, height: 9 }, RangeError, /box\.x/],
    [{ x: 5, y: 5, width: Infinity, height: 9 }, RangeError, /box\.width/],
    [{ x: '5', y: 5, width: 9, height: 9 }, TypeError, /box\.x/],
    [{ x: 5, y: 5, w: 9, h: 9 }, TypeError, /box\.width/],
    [{ x: 320, y: 5, width: 9, height: 9 }, RangeError, /wholly outside the 320×240/],
    [{ x: 5, y: -9, width: 9, height: 9 }, RangeError, /wholly outside/],
    [{ x: 0, y: 0, width: 1e9, height: 9 }, RangeError, /4 times the size/],
    [[5, 5, 9, 9], TypeError, /box/],
    [undefined, TypeError, /box/],
  ] as const)(
    'the box %j is refused by name, and nothing changes',
    async ([box, kind, message]) => {
      const tracker = await opened.engine.track(first, truth[0]);
      for (const call of [
        () => opened.engine.track(first, box as Box),
        () => tracker.correct(first, box as Box),
      ]) {
        const error = await call().catch((thrown) => thrown);
        expect(error).toBeInstanceOf(kind);
        expect(error.message).toMatch(message);
      }
      expect(overlap((await tracker.update(second)).box, truth[1])).toBeGreaterThan(0.6);
      await tracker.close();
    },
  );

  test('a bad frame is refused by name, and the track goes on as if it had not come', async () => {
    const expected = await trackAll(opened.engine, [first, second], truth[0]);
    const tracker = await opened.engine.track(first, truth[0]);
    await expect(tracker.update({ ...second, data: second.data.subarray(1) })).rejects.toThrow(
      /frame\.data/,
    );
    await expect(tracker.update({ ...second, stride: 100 })).rejects.toThrow(/frame\.stride/);
    await expect(tracker.update(second, { cameraShift: { x: NaN, y: 0 } })).rejects.toThrow(
      /options\.cameraShift\.x/,
    );
    expect(await tracker.update(second)).toEqual(expected[1]);
    await tracker.close();
  });

  test('unknown or ill-typed options are refused', async () => {
    await expect(Engine.open({ thread: 2 } as object)).rejects.toThrow(/no option thread/);
    await expect(Engine.open({ threads: 0 })).rejects.toThrow(RangeError);
    await expect(Engine.open({ backend: 'cpu', precision: 'fp16' })).rejects.toThrow(
      /needs TensorRT/,
    );
    await expect(opened.engine.track(first, truth[0], { seed: 0.5 })).rejects.toThrow(
      /options\.seed/,
    );
    await expect(opened.engine.track(first, { x: -1, y: 5 })).rejects.toThrow(
      /point -1,5 is outside/,
    );
  });

  test('a second call on a busy tracker is BUSY, and the first is unharmed', async () => {
    const tracker = await opened.engine.track(first, truth[0]);
    const running = tracker.update(second);
    const others = [tracker.update(second), tracker.correct(second, truth[1]), tracker.snapshot()];
    for (const call of others) await expect(call).rejects.toMatchObject({ code: 'BUSY' });
    expect((await running).status).toBe('tracking');
    await tracker.close();
  });
});

describe('ownership', () => {
  test('a plain frame may be overwritten as soon as the call returns', async () => {
    const expected = await trackAll(opened.engine, [first, second], truth[0]);
    const scratch = { ...first, data: first.data.slice() };
    const starting = opened.engine.track(scratch, truth[0]);
    scratch.data.set(second.data);
    const tracker = await starting;
    const updating = tracker.update({ ...scratch, time: second.time });
    scratch.data.fill(0);
    expect(await updating).toEqual(expected[1]);
    await tracker.close();
  });

  test('boxes given and returned belong to the caller', async () => {
    const expected = await trackAll(opened.engine, frames.slice(0, 3), truth[0]);
    const given = { ...truth[0], score: 0.9 };
    const tracker = await opened.engine.track(first, given);
    given.x = 0;
    (await tracker.update(second)).box.x = 0;
    expect(await tracker.update(frames[2])).toEqual(expected[2]);
    await tracker.close();
  });

  test('closing waits for the calls in flight, reaches trackers, and is safe twice', async () => {
    const engine = await Engine.open();
    const tracker = await engine.track(first, truth[0]);
    const [updating, starting] = [tracker.update(second), engine.track(first, truth[0])];
    await Promise.all([engine.close(), engine.close()]);
    expect((await updating).status).toBe('tracking');
    for (const closed of [tracker, await starting]) {
      await expect(closed.update(second)).rejects.toMatchObject({ code: 'CLOSED' });
      await closed.close();
    }
    await expect(engine.track(first, truth[0])).rejects.toMatchObject({ code: 'CLOSED' });
    expect(() => engine.createFrame({ width: 8, height: 8, format: 'gray' })).toThrow(/closed/);
  });
});

describe('repeatability', () => {
  test('the same seed gives the same boxes, and another seed others', async () => {
    const run = (seed: number) => trackAll(opened.engine, frames, truth[0], { seed });
    expect(await run(5)).toEqual(await run(5));
    expect(await run(5)).not.toEqual(await run(6));
  });

  test.for([1, 3])('%i threads give the same boxes as the default', async (threads) => {
    const engine = await Engine.open({ threads });
    const results = await trackAll(engine, frames, truth[0]);
    await engine.close();
    expect(results).toEqual(await trackAll(opened.engine, frames, truth[0]));
  });

  test('interleaved trackers give the same boxes as each alone', async () => {
    const other = plainClip(12, 2);
    const jobs = [
      () => trackAll(opened.engine, frames, truth[0]),
      () => trackAll(opened.engine, other.frames, other.truth[0], { seed: 1 }),
      () => trackAll(opened.engine, frames.slice(0, 7), shifted(truth[0], { x: 60, y: 50 })),
    ];
    const alone = [];
    for (const job of jobs) alone.push(await job());
    expect(await Promise.all(jobs.map((job) => job()))).toEqual(alone);
  });

  test('two workers give the same boxes as the main thread, while a third is ended mid-frame', async () => {
    const start = (rounds: number) =>
      new Worker(new URL('./worker.js', import.meta.url), {
        workerData: { frames, box: truth[0], rounds },
      });
    const doomed = start(Infinity);
    const ended = once(doomed, 'message').then(() => doomed.terminate());
    const answers = await Promise.all(
      [start(1), start(1)].map((worker) => once(worker, 'message')),
    );
    await ended;
    const expected = await trackAll(opened.engine, frames, truth[0]);
    expect(answers).toEqual([[expected], [expected]]);
  });
});

describe('snapshots', () => {
  test('continue with the same boxes in another engine, also from the middle of a search', async () => {
    const dark = frames.slice(5, 9).map((frame) => ({ ...frame, data: frame.data.map(() => 0) }));
    const clip = [...frames.slice(0, 5), ...dark, ...frames.slice(9)];
    const tracker = await opened.engine.track(first, truth[0], { seed: 3 });
    const [snapshots, expected] = [[], []] as [Uint8Array[], unknown[]];
    for (const frame of clip.slice(1)) {
      snapshots.push(await tracker.snapshot());
      expected.push(await tracker.update(frame));
    }
    await tracker.close();
    const engine = await Engine.open();
    for (const from of [0, 3, 7]) {
      const restored = await engine.restore(snapshots[from]);
      const results = [];
      for (const frame of clip.slice(from + 1)) results.push(await restored.update(frame));
      expect(results).toEqual(expected.slice(from));
    }
    await engine.close();
  });

  test('are refused when damaged, newer, or of another model and without crops', async () => {
    const tracker = await opened.engine.track(first, truth[0]);
    const good = Buffer.from(await tracker.snapshot());
    await tracker.close();
    const edited = (from: string, to: string) =>
      Buffer.from(good.toString('latin1').replace(from, to), 'latin1');
    const released = gunzipSync(readFileSync('test/fixtures/0.1.0/lost.snapshot.gz')).toString(
      'latin1',
    );
    for (const [bytes, message] of [
      [good.subarray(0, -1), /cut short/],
      [Buffer.from(good).fill(1, good.length - 1), /damaged/],
      [edited('tracking', 'trackinG'), /damaged/],
      [edited('"snapshot":"2"', '"snapshot":"3"'), /newer Kestrel/],
      [
        Buffer.from(released.replace('59e5681ef8218fe5', '0'.repeat(16)), 'latin1'),
        /taken with model 0+/,
      ],
      [new Uint8Array(), /cut short/],
    ] as const) {
      const refusal = { code: 'SNAPSHOT_INVALID', message: expect.stringMatching(message) };
      await expect(opened.engine.restore(bytes)).rejects.toMatchObject(refusal);
    }
    await expect(opened.engine.restore('text' as never)).rejects.toThrow(TypeError);
  });
});
