import { chmod, readdir, readFile, stat, truncate, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { afterAll, afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { Engine, type Progress } from '../../lib/index.js';
import { sha256 } from '../../lib/model/file.js';
import { fromFloat16 } from '../../lib/model/float16.js';
import {
  cachePathOf,
  loadWeights,
  readModelFile,
  serialiseSafetensors,
  writeModelFile,
} from '../../lib/model/index.js';
import { overlap } from '../../lib/support/box.js';
import { temporaryFolder } from '../support/files.js';
import { plainClip } from '../tracker/support.js';

const shipped = await readModelFile();
let folder: string;
beforeEach(() => void (folder = temporaryFolder()));
afterEach(() => void vi.unstubAllEnvs());

describe('the backbone cache', async () => {
  const tensor = { shape: [3], data: Float32Array.of(1, 2, 3) };
  const tensors = new Map(
    ['net.conv1.weight', 'net.layer4.0.weight'].map((name) => [name, tensor]),
  );
  const file = serialiseSafetensors({ tensors, metadata: {} });
  const source = {
    repository: 'a/b',
    revision: 'main',
    file: 'w.safetensors',
    prefix: 'net.',
    sha256: sha256(file),
  };
  const model = {
    ...shipped,
    config: { ...shipped.config, backbone: { ...shipped.config.backbone, source } },
  };
  const load = async (options = {}) => [
    ...(await loadWeights(model, options)).get('feature_extractor.conv1.weight').data,
  ];

  let requests: string[];
  /** Answers that come before the usual one. */
  let hiccups: ('dropped' | 'busy')[];
  let answer: 'whole' | 'other' | 'dropped' | 'absent';
  const server = createServer((request, response) => {
    requests.push(request.url ?? '');
    const now = hiccups.shift() ?? answer;
    response.writeHead({ absent: 404, busy: 503 }[now] ?? 200, { 'content-length': file.length });
    if (now === 'dropped') response.write(file.subarray(0, 20), () => response.destroy());
    else response.end(answer === 'whole' ? file : Buffer.alloc(file.length));
  });
  await new Promise<void>((listening) => server.listen(0, '127.0.0.1', listening));
  afterAll(() => void server.close());
  beforeEach(() => {
    [requests, hiccups, answer] = [[], [], 'whole'];
    vi.stubEnv('KESTREL_HOME', folder);
    vi.stubEnv('HF_ENDPOINT', `http://127.0.0.1:${(server.address() as AddressInfo).port}/`);
  });

  test('is fetched once, with progress', async () => {
    const progress: Progress[] = [];
    expect(await load({ onProgress: (step: Progress) => progress.push(step) })).toEqual([1, 2, 3]);
    await chmod(cachePathOf(source), 0o444);
    expect(await load()).toEqual([1, 2, 3]);
    expect(requests).toEqual(['/a/b/resolve/main/w.safetensors']);
    expect(progress.at(-1)).toMatchObject({ done: file.length, total: file.length });
  });

  test('is fetched in spite of a dropped connection and a busy server', async () => {
    hiccups = ['dropped', 'busy'];
    expect(await load()).toEqual([1, 2, 3]);
    expect([requests.length, await readdir(folder)]).toEqual([3, ['backbones']]);
  });

  test.for([
    ['other', /SHA-256/],
    ['dropped', /cannot fetch/],
    ['absent', /404.*kestrel model pull/],
  ] as const)('keeps nothing of a download that is %s', async ([fault, message]) => {
    answer = fault;
    await expect(load()).rejects.toMatchObject({
      code: 'MODEL_MISSING',
      message: expect.stringMatching(message),
    });
    expect(await readdir(folder)).toEqual([]);
    expect(requests).toHaveLength(fault === 'dropped' ? 4 : 1);
  });

  test('is fetched again when cut short, altered or foreign', async () => {
    await load();
    const path = cachePathOf(source);
    const good = await readFile(path);
    const altered = Buffer.from(good).fill(7, good.length - 66, good.length - 65);
    const foreign = Buffer.concat([file, Buffer.from(sha256(file))]);
    for (const bad of [good.subarray(0, 50), altered, foreign, '']) {
      await writeFile(path, bad);
      expect(await load()).toEqual([1, 2, 3]);
      expect(await readFile(path)).toEqual(good);
    }
    expect(requests).toHaveLength(5);
  });

  test('is left whole by several fetches at once', async () => {
    expect(await Promise.all([load(), load(), load()])).toEqual(Array(3).fill([1, 2, 3]));
    expect(await readdir(dirname(cachePathOf(source)))).toHaveLength(1);
  });

  test('can be filled from a folder', async () => {
    await writeFile(join(folder, source.file), file);
    expect(await load({ from: folder })).toEqual([1, 2, 3]);
    expect(requests).toEqual([]);
  });

  test('says so when it cannot be written', async () => {
    await writeFile(join(folder, 'file'), '');
    vi.stubEnv('KESTREL_HOME', join(folder, 'file'));
    await expect(load()).rejects.toThrow(/KESTREL_HOME to a writable folder/);
  });
});

describe('a model file', () => {
  const path = () => join(folder, 'model.safetensors');
  const refused = (code: string, message: RegExp) =>
    expect(Engine.open({ model: path() })).rejects.toMatchObject({
      code,
      message: expect.stringMatching(message),
    });

  test('reads back as it was written', async () => {
    await writeModelFile(path(), shipped);
    const { config, ranges, tensors } = await readModelFile(path());
    expect({ config, ranges }).toEqual({ config: shipped.config, ranges: shipped.ranges });
    expect(tensors.get('box_head.embed.weight')).toEqual(
      shipped.tensors.get('box_head.embed.weight'),
    );
  });

  test('keeps every finite float16 value, and its size, when it is written again', async () => {
    const halves = Uint16Array.from({ length: 2 ** 16 }, (_, i) => i).filter(
      (bits) => (bits & 0x7c00) !== 0x7c00,
    );
    const data = fromFloat16(halves);
    expect([1, 0x3c00, 0x3555, 0x7bff].map((bits) => data[bits])).toEqual([
      2 ** -24,
      1,
      0.333251953125,
      65504,
    ]);
    expect([...fromFloat16(Uint16Array.of(0xc000, 0xfc00, 0x7e00))]).toEqual([-2, -Infinity, NaN]);
    // The odd length leaves the float32 tensor unaligned.
    const tensors = new Map([
      ['half', { shape: [data.length - 1], data: data.subarray(1), half: true }],
      ['single', { shape: [1], data: Float32Array.of(0.1) }],
    ]);
    await writeModelFile(path(), { config: shipped.config, tensors });
    const first = await readFile(path());
    expect(first.subarray(-2 * data.length - 2, -4)).toEqual(Buffer.from(halves.buffer, 2));
    const model = await readModelFile(path());
    expect(model.tensors).toEqual(tensors);
    await writeModelFile(path(), model);
    expect((await readFile(path())).equals(first)).toBe(true);
  });

  test('named fast is small, and tracks and detects with no backbone to fetch', async () => {
    vi.stubEnv('KESTREL_HOME', folder);
    const { path: own, config } = await readModelFile('fast');
    expect(config.backbone.source).toBeUndefined();
    expect((await stat(own)).size).toBeLessThan(6e6);
    const { frames, truth } = plainClip(2);
    const engine = await Engine.open({ model: 'fast', backend: 'cpu' });
    const { box } = await (await engine.track(frames[0], truth[0])).update(frames[1]);
    const [found] = await engine.detect(frames[1], { kinds: ['person'] });
    await engine.close();
    expect(Math.min(overlap(box, truth[1]), overlap(found.box, truth[1]))).toBeGreaterThan(0.5);
    expect(await readdir(folder)).toEqual([]);
  });

  test('is refused, with the cause, when absent, cut short, huge, newer or incomplete', async () => {
    await refused('MODEL_MISSING', /model\.safetensors/);
    await writeModelFile(path(), shipped);
    await truncate(path(), 100_000);
    await refused('MODEL_INVALID', /cut short/);
    await truncate(path(), 2 ** 30 + 1);
    await refused('LIMIT', /1 GiB/);
    await writeFile(
      path(),
      serialiseSafetensors({ tensors: new Map(), metadata: { kestrel: '{"format":3}' } }),
    );
    await refused('MODEL_INVALID', /newer Kestrel/);
    const tensors = new Map(shipped.tensors);
    for (const half of [false, true]) {
      tensors.set('x', { shape: [2], data: Float32Array.of(1, half ? -Infinity : NaN), half });
      await writeModelFile(path(), { ...shipped, tensors });
      await refused('MODEL_INVALID', /x holds NaN/);
    }
    tensors.delete('x');
    tensors.delete('box_head.embed.weight');
    await writeModelFile(path(), { ...shipped, tensors });
    await refused('MODEL_INVALID', /box_head\.embed\.weight/);
  });

  test('without scales runs in float, and cannot be asked for INT8', async () => {
    await writeModelFile(path(), { ...shipped, ranges: undefined });
    const engine = await Engine.open({ model: path(), backend: 'cpu' });
    expect(engine.info.precision).toBe('fp32');
    await engine.close();
    await expect(Engine.open({ model: path(), precision: 'int8' })).rejects.toThrow(
      /model calibrate/,
    );
  });

  test('with any bytes changed is read or refused as invalid', async () => {
    const tensors = new Map([['a', { shape: [2, 2], data: new Float32Array(4) }]]);
    await writeModelFile(path(), { config: shipped.config, tensors });
    const good = await readFile(path());
    const edits = fc.array(fc.tuple(fc.nat(good.length - 1), fc.nat(255)), {
      minLength: 1,
      maxLength: 4,
    });
    const property = fc.asyncProperty(edits, async (changes) => {
      const bytes = Buffer.from(good);
      for (const [at, value] of changes) bytes[at] = value;
      await writeFile(path(), bytes);
      await readModelFile(path()).catch((error) => expect(error.code).toBe('MODEL_INVALID'));
    });
    await fc.assert(property, { seed: 1, numRuns: 200 });
  });
});
