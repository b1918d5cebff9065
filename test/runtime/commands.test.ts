import { describe, expect, test } from 'vitest';
import { Runtime } from '../../lib/runtime/index.js';
import { Graph } from '../../lib/graph/index.js';
import { longWork, runner, smallGraph } from './graphs.js';
import { backends, identity, paint, useRuntime, withCode } from './support.js';

describe.each(backends)('on %s', (backend) => {
  const runtime = useRuntime(backend);
  const read = async (from) => [...(await runtime().submit([{ op: 'read', from }]))[0]];

  test('tensors start as zeros, and are written, copied and read in parts', async () => {
    const [a, b] = [runtime().createTensor(4), runtime().createTensor(5)];
    const reads = await runtime().submit([
      { op: 'write', to: a, offset: 1, values: [1, 2, 3] },
      { op: 'copy', from: a, to: b },
      { op: 'read', from: b },
      { op: 'copy', from: a, fromOffset: 3, to: b, toOffset: 4 },
      { op: 'copy', from: b, fromOffset: 2, to: b, length: 2 },
      { op: 'read', from: b, offset: 1 },
      { op: 'read', from: b, length: 0 },
    ]);
    expect(reads.map((values) => [...values])).toEqual([[0, 1, 2, 3, 0], [3, 2, 3, 3], []]);
  });

  test('lists run in call order, with the values they had at the call', async () => {
    const to = runtime().createTensor(1);
    const values = new Float32Array(1);
    const results = Array.from({ length: 200 }, (_, i) => {
      values[0] = i + 1;
      return runtime().submit([
        { op: 'read', from: to },
        { op: 'write', to, values },
      ]);
    });
    expect((await Promise.all(results)).map(([[value]]) => value)).toEqual([...results.keys()]);
  });

  test('a faulty command is refused, and nothing in its list runs', async () => {
    const to = runtime().createTensor(12);
    const frame = runtime().hold(paint('gray', 2, 2, () => 9));
    const crop = { op: 'crop', frame, to, side: 2, affine: identity };
    for (const [command, kind, words] of [
      [{ op: 'write', to, offset: 11, values: [1, 2] }, RangeError, /do not fit/],
      [{ op: 'write', to, offset: 0.5, values: [1] }, RangeError, /offset/],
      [{ op: 'write', to: {}, values: [1] }, TypeError, /write\.to/],
      [{ op: 'read', from: to, offset: -1 }, RangeError, /offset/],
      [{ op: 'read', from: to, length: NaN }, RangeError, /length/],
      [{ op: 'copy', from: to, to, toOffset: 1, length: 2 }, RangeError, /overlap/],
      [{ ...crop, side: 3 }, RangeError, /do not fit/],
      [{ ...crop, side: 0 }, RangeError, /side/],
      [{ ...crop, affine: [1, 0, NaN, 0, 1, 0] }, RangeError, /finite/],
      [{ ...crop, blur: [-1, 0] }, RangeError, /negative/],
      [{ op: 'run', binding: to }, TypeError, /run\.binding/],
      [{ op: 'jump' }, TypeError, /jump/],
    ]) {
      const result = runtime().submit([{ op: 'write', to, values: [5] }, command]);
      await expect(result).rejects.toThrow(kind);
      await expect(result).rejects.toThrow(words);
    }
    expect(await read(to)).toEqual(Array(12).fill(0));
  });

  test.each([0, -1, 1.5, NaN, 2 ** 40])('a tensor of length %d is refused', (length) => {
    expect(() => runtime().createTensor(length)).toThrow(RangeError);
  });

  test.each([false, true])('bindings of a program keep apart (repeated: %s)', async (repeated) => {
    const program = await runtime().compile(await smallGraph());
    const runs = [0, 1].map(() => runner(runtime(), program, { repeated }));
    for (let i = 0; i < 6; i++) {
      expect(await runs[i % 2]([i, 1, 2, -3])).toEqual([
        [2 * i + 1, 3, 5, -5],
        [i * i, 1, 4, 9],
      ]);
    }
    expect(runtime().notices).toEqual([]);
  });

  test('binding checks names, lengths and aliases', async () => {
    const program = await runtime().compile(await smallGraph());
    const [x, y, z, long] = [4, 4, 4, 5].map((length) => runtime().createTensor(length));
    expect(() => program.bind({ x, y })).toThrow(/tensors\.z/);
    expect(() => program.bind({ x, y, z, w: z })).toThrow(/tensors\.w/);
    expect(() => program.bind({ x: long, y, z })).toThrow(/tensors\.x.*4.*5/);
    expect(() => program.bind({ x, y: x, z })).toThrow(/tensor of its own/);
    expect(() => program.bind({ x, y, z: y })).toThrow(/tensor of its own/);
  });

  test('a graph that does not compile or run is an error, and the runtime goes on', async () => {
    const source = await smallGraph({ heavy: true });
    const garbage = runtime().compile({ ...source, onnx: Uint8Array.of(1, 2, 3) });
    await expect(garbage).rejects.toMatchObject(withCode('ENGINE_FAILED'));
    const misdescribed = async () => {
      const program = await runtime().compile({ ...source, inputs: { x: [2, 2] } });
      await runner(runtime(), program)([1, 2, 3, 4]);
    };
    await expect(misdescribed()).rejects.toMatchObject(withCode('ENGINE_FAILED'));
    const [y] = await runner(runtime(), await runtime().compile(source))([1, 1, 1, 1]);
    expect(y).toEqual([3, 3, 3, 3]);
  });

  test.runIf(backend === 'cpu' && process.arch === 'x64')(
    'denormals are flushed, here alone',
    async () => {
      const program = await runtime().compile(await smallGraph());
      const [, squares] = await runner(runtime(), program)([1e-20, 0, 0, 0]);
      expect(squares[0]).toBe(0);
      expect(Math.fround(Number('1e-40'))).toBeGreaterThan(0);
    },
  );

  test('anything may be closed while work on it is queued', async () => {
    const graph = new Graph('copy');
    const source = await graph.build({ y: graph.input('x', [3]).add(1) });
    const program = await runtime().compile({ ...source, heavy: false, precision: 'fp32' });
    const [x, y] = [runtime().createTensor(3), runtime().createTensor(3)];
    const binding = program.bind({ x, y });
    const picture = runtime().createFrame({ width: 1, height: 1, format: 'rgb' });
    picture.data.set([10, 20, 30]);
    const frame = runtime().hold(picture);
    const result = runtime().submit([
      ...(await longWork(runtime())),
      { op: 'crop', frame, to: x, side: 1, affine: identity },
      { op: 'run', binding },
      { op: 'read', from: y },
    ]);
    frame.release();
    for (const thing of [picture, x, y, binding, program, x]) thing.close();
    expect([...(await result)[0]]).toEqual([11, 21, 31]);
    await expect(read(y)).rejects.toMatchObject(withCode('CLOSED'));
  });

  test('timers fire while a list runs', async () => {
    const work = await longWork(runtime());
    let ticks = 0;
    const timer = setInterval(() => ticks++, 1);
    await runtime().submit(work);
    clearInterval(timer);
    expect(ticks).toBeGreaterThan(2);
  });

  test('closing waits for work in flight, closes children and refuses later calls', async () => {
    const own = await Runtime.open({ backend, threads: 2 });
    const frame = own.createFrame({ width: 2, height: 2, format: 'gray' });
    const to = own.createTensor(1);
    const [work, source] = [await longWork(own), await smallGraph()];
    const settled = [];
    void own.submit([...work, { op: 'read', from: to }]).then(() => settled.push('list'));
    void own.compile(source).then(() => settled.push('program'));
    await Promise.all([own.close(), own.close()]);
    expect(settled.sort()).toEqual(['list', 'program']);
    expect(frame.data).toHaveLength(0);
    for (const call of [
      () => own.createTensor(1),
      () => own.createFrame({ width: 2, height: 2, format: 'gray' }),
      () => own.hold(paint('gray', 1, 1, () => 0)),
      () => own.compile(source),
      () => own.submit([]),
    ]) {
      await expect((async () => call())()).rejects.toMatchObject(withCode('CLOSED'));
    }
    to.close();
  });

  test("another runtime's tensor is refused", async () => {
    const other = await Runtime.open({ backend });
    await expect(read(other.createTensor(1))).rejects.toThrow(/of this engine/);
    await other.close();
  });
});

test('options are checked', async () => {
  await expect(Runtime.open({ backend: 'cuda' })).rejects.toThrow(/options\.backend/);
  await expect(Runtime.open({ threads: 0 })).rejects.toThrow(RangeError);
  await expect(Runtime.open({ thread: 2 })).rejects.toThrow(TypeError);
});
