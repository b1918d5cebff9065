import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { pixelFormats, Runtime } from '../../lib/runtime/index.js';
import { Random } from '../../lib/support/random.js';
import { longWork } from './graphs.js';
import { backends, crop, identity, paint, useRuntime, withCode } from './support.js';

/** The bytes of a row and the number of rows, for each plane. */
function planesOf(format, width, height) {
  const [across, down] = [Math.ceil(width / 2), Math.ceil(height / 2)];
  if (format === 'nv12')
    return [
      [width, height],
      [2 * across, down],
    ];
  if (format === 'i420')
    return [
      [width, height],
      [across, down],
      [across, down],
    ];
  return [
    [{ gray: width, gray16: 2 * width, yuyv: 4 * across }[format] ?? width * format.length, height],
  ];
}

describe.each(backends)('on %s', (backend) => {
  const runtime = useRuntime(backend);
  const grey = { width: 1, height: 1, format: 'gray' } as const;

  /** Crops after a long wait, so that the test acts on the frame while the crop is still queued. */
  async function cropLater(picture, meanwhile) {
    const work = await longWork(runtime());
    const [frame, to] = [runtime().hold(picture), runtime().createTensor(3)];
    const result = runtime().submit([
      ...work,
      { op: 'crop', frame, to, side: 1, affine: identity },
      { op: 'read', from: to },
    ]);
    frame.release();
    meanwhile();
    return (await result)[0][0];
  }

  test('the engine reads its own frames in place', async () => {
    const picture = runtime().createFrame(grey);
    const [frame, to] = [runtime().hold(picture), runtime().createTensor(3)];
    picture.data[0] = 77;
    const commands = [
      { op: 'crop', frame, to, side: 1, affine: identity },
      { op: 'read', from: to },
    ];
    expect((await runtime().submit(commands))[0][0]).toBe(77);
  });

  test('a frame is busy until its last hold is released, and a hold keeps its time', () => {
    const frame = runtime().createFrame({ ...grey, time: 1 });
    const first = runtime().hold(frame);
    frame.time = 2;
    const second = runtime().hold(frame);
    expect([first.time, second.time]).toEqual([1, 2]);
    first.release();
    first.release();
    expect(frame.busy).toBe(true);
    second.release();
    expect(frame.busy).toBe(false);
    frame.time = NaN;
    expect(() => runtime().hold(frame)).toThrow(/frame\.time/);
  });

  test('a held frame outlasts its closing; a closed one cannot be held', async () => {
    const picture = runtime().createFrame(grey);
    picture.data[0] = 5;
    const [frame, to] = [runtime().hold(picture), runtime().createTensor(3)];
    picture[Symbol.dispose]();
    const commands = [
      { op: 'crop', frame, to, side: 1, affine: identity },
      { op: 'read', from: to },
    ];
    expect((await runtime().submit(commands))[0][0]).toBe(5);
    expect(() => runtime().hold(picture)).toThrow(expect.objectContaining(withCode('CLOSED')));
    frame.release();
    await expect(runtime().submit(commands)).rejects.toMatchObject(withCode('CLOSED'));
  });

  test('a transferred frame is closed, and its memory lives on in the new one', async () => {
    const old = runtime().createFrame(grey);
    const held = runtime().hold(old);
    expect(() => old.transfer()).toThrow(expect.objectContaining(withCode('BUSY')));
    held.release();
    const next = old.transfer();
    old.close();
    next.data[0] = 9;
    expect((await crop(runtime(), next, 1))[0]).toBe(9);
    expect(() => runtime().hold(old)).toThrow(expect.objectContaining(withCode('CLOSED')));
  });

  test("a frame's data and shape cannot be replaced", () => {
    const frame = runtime().createFrame(grey);
    expect(() => (frame.data = new Uint8Array(1))).toThrow(TypeError);
    expect(() => (frame.width = 2)).toThrow(TypeError);
  });

  test('a plain frame may be overwritten, transferred or followed by others at once', async () => {
    const picture = paint('gray', 1, 1, () => 40);
    const level = await cropLater(picture, () => {
      picture.data[0] = 0;
      for (let i = 0; i < 20; i++) runtime().hold(picture).release();
      structuredClone(picture.data, { transfer: [picture.data.buffer] });
    });
    expect(level).toBe(40);
    expect(() => runtime().hold(picture)).toThrow(/frame\.data/);
  });

  test("detaching an engine frame's buffer harms no queued crop, and is told afterwards", async () => {
    const frame = runtime().createFrame(grey);
    frame.data[0] = 60;
    const detach = () => new ReadableStream({ type: 'bytes', start: (c) => c.enqueue(frame.data) });
    expect(await cropLater(frame, detach)).toBe(60);
    expect(() => runtime().hold(frame)).toThrow(/frame\.data has been transferred/);
  });

  test("buffers, clamped and shared arrays, extra keys and other engines' frames are taken", async () => {
    const other = await Runtime.open({ backend });
    const shared = new Uint8Array(new SharedArrayBuffer(9), 8);
    const arrays = [Buffer.alloc(4).subarray(3), new Uint8ClampedArray(1), shared];
    const frames = [
      ...arrays.map((data) => ({ ...grey, data, channels: 1 })),
      other.createFrame(grey),
    ];
    for (const frame of frames) {
      frame.data[0] = 90;
      expect((await crop(runtime(), frame, 1))[0]).toBe(90);
    }
    await other.close();
  });

  test.each([
    [{ width: 0 }, RangeError, /frame\.width/],
    [{ height: 1.5 }, TypeError, /frame\.height/],
    [{ width: '4' }, TypeError, /frame\.width/],
    [{ format: 'yuv420p' }, RangeError, /frame\.format.*i420/],
    [{ stride: 3 }, RangeError, /frame\.stride.*at least 4/],
    [{ chromaStride: 3 }, RangeError, /frame\.chromaStride/],
    [{ offsets: [0] }, RangeError, /frame\.offsets/],
    [{ offsets: [0, 17] }, RangeError, /frame\.data/],
    [{ matrix: 'bt2020' }, RangeError, /frame\.matrix/],
    [{ time: Infinity }, RangeError, /frame\.time/],
    [{ data: new Uint8Array(23) }, RangeError, /frame\.data: expected 24 bytes/],
    [{ data: new Uint8Array(48) }, RangeError, /check the format, or give the stride/],
    [{ data: new Float32Array(24) }, TypeError, /frame\.data/],
    [{ data: undefined }, TypeError, /frame\.data/],
  ])('a frame with %o is refused', (change, kind, words) => {
    const hold = () =>
      runtime().hold({ data: new Uint8Array(24), width: 4, height: 4, format: 'nv12', ...change });
    expect(hold).toThrow(kind);
    expect(hold).toThrow(words);
  });

  test('misspelt keys, missing frames and sizes past the limits are refused', () => {
    expect(() => runtime().createFrame({ ...grey, pitch: 4 })).toThrow(/pitch/);
    expect(() => runtime().hold(undefined)).toThrow(/^frame: /);
    for (const change of [{ width: 16_385 }, { stride: 2 ** 31 }, { offsets: [2 ** 50] }]) {
      const create = () => runtime().createFrame({ ...grey, ...change });
      expect(create).toThrow(expect.objectContaining(withCode('LIMIT')));
    }
  });

  test('padding, gaps and the order of planes never change a crop', async () => {
    const [size, pad] = [fc.integer({ min: 1, max: 13 }), fc.nat(9)];
    const layouts = fc.tuple(
      fc.constantFrom(...pixelFormats),
      size,
      size,
      pad,
      pad,
      pad,
      fc.boolean(),
    );
    const property = fc.asyncProperty(
      layouts,
      async ([format, width, height, pad, chromaPad, gap, reversed]) => {
        const random = new Random(width);
        const planes = planesOf(format, width, height).map(([bytes, rows], i) => ({
          rows: Array.from({ length: rows }, () =>
            Array.from({ length: bytes }, () => random.between(0, 256)),
          ),
          stride: bytes + (i === 0 ? pad : chromaPad),
          offset: 0,
        }));
        let end = 0;
        for (const plane of reversed ? planes.toReversed() : planes) {
          plane.offset = end + gap;
          end = plane.offset + plane.stride * plane.rows.length;
        }
        const tight = {
          format,
          width,
          height,
          data: Uint8Array.from(planes.flatMap((p) => p.rows.flat())),
        };
        const [stride, chromaStride] = planes.map((plane) => plane.stride);
        const offsets = planes.map((plane) => plane.offset);
        const padded = runtime().createFrame({
          format,
          width,
          height,
          stride,
          chromaStride,
          offsets,
        });
        padded.data.fill(255);
        for (const p of planes)
          p.rows.forEach((row, y) => padded.data.set(row, p.offset + y * p.stride));

        for (const affine of [
          [2.3, 0, -2, 0, 2.3, -2],
          [2, 1, -5, -1, 2, 3],
        ]) {
          const expected = await crop(runtime(), tight, 8, affine);
          expect(await crop(runtime(), padded, 8, affine)).toEqual(expected);
          expect(await crop(runtime(), { ...padded }, 8, affine)).toEqual(expected);
        }
        padded.close();
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 200 });
  });

  test('any description is either refused by name, or read within its data', async () => {
    const odd = fc.constantFrom(0, -1, 0.5, NaN, Infinity, 2 ** 31, 2 ** 53, '3', null, {});
    const mostly = (usual) =>
      fc.oneof({ weight: 12, arbitrary: usual }, { weight: 1, arbitrary: odd });
    const descriptions = fc.record(
      {
        width: mostly(fc.integer({ min: 1, max: 6 })),
        height: mostly(fc.integer({ min: 1, max: 6 })),
        format: mostly(fc.constantFrom(...pixelFormats)),
        stride: mostly(fc.nat(40)),
        chromaStride: mostly(fc.nat(20)),
        offsets: mostly(fc.array(mostly(fc.nat(80)), { maxLength: 3 })),
      },
      { requiredKeys: ['width', 'height', 'format'] },
    );
    const outcomes = { refused: 0, read: 0 };
    const property = fc.asyncProperty(descriptions, fc.nat(250), async (description, length) => {
      // Every byte of the data is 200, and every byte around it 0.
      const data = new Uint8Array(length + 64).subarray(32, 32 + length).fill(200);
      const patch = await crop(runtime(), { ...description, data }, 8, [1, 0, -1, 0, 1, -1]).catch(
        (error) => void expect(error.message).toMatch(/^frame[.:]/),
      );
      outcomes[patch ? 'read' : 'refused']++;
      patch?.forEach((value, i) => expect(value).toBe(patch[i - (i % 64)]));
    });
    await fc.assert(property, { seed: 1, numRuns: 3000 });
    expect(Math.min(outcomes.read, outcomes.refused)).toBeGreaterThan(100);
  });
});
