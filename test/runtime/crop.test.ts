import { spawnSync } from 'node:child_process';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { pixelFormats } from '../../lib/runtime/index.js';
import { Random } from '../../lib/support/random.js';
import { need } from '../support/shared.js';
import { backends, crop, identity, largestDifference, paint, useRuntime } from './support.js';

const hasFfmpeg = spawnSync('ffmpeg', ['-version']).status === 0;
const ffmpegNames = { rgb: 'rgb24', bgr: 'bgr24', i420: 'yuv420p', yuyv: 'yuyv422' };

/** The picture as ffmpeg lays it out in another format. */
function convert({ data, width, height }, format, matrix, range) {
  const scale = `scale=out_color_matrix=${matrix}:out_range=${range}:flags=accurate_rnd+area`;
  const input = `-f rawvideo -pix_fmt rgb24 -s ${width}x${height} -i -`;
  const output = `-vf ${scale} -f rawvideo -pix_fmt ${ffmpegNames[format] ?? format} -`;
  const { stdout } = spawnSync('ffmpeg', `-v error ${input} ${output}`.split(' '), { input: data });
  return { data: stdout, width, height, format, matrix, range };
}

function noise(format, width, height) {
  const random = new Random(1);
  const level = () => random.between(0, 256);
  return paint(format, width, height, () => (format === 'gray' ? level() : [0, 1, 2].map(level)));
}

/** What a patch should hold, from the colour at each of its pixels. */
function patchOf(side, colourAt) {
  const pixels = Array.from({ length: side * side }, (_, i) =>
    colourAt(i % side, Math.floor(i / side)),
  );
  return [0, 1, 2].flatMap((k) => pixels.map((pixel) => pixel[k] ?? pixel));
}

describe.each(backends)('on %s', (backend) => {
  const runtime = useRuntime(backend);

  test.each([
    ['as it is', identity, (u, v) => [u, v]],
    ['mirrored', [-1, 0, 9, 0, 1, 0], (u, v) => [8 - u, v]],
    ['turned', [0, 1, 0, -1, 0, 9], (u, v) => [v, 8 - u]],
    ['past its borders', [1, 0, -3, 0, 1, 4], (u, v) => [Math.max(u - 3, 0), Math.min(v + 4, 8)]],
  ])('a picture is copied exactly: %s', async (_, affine, source) => {
    const picture = noise('rgb', 9, 9);
    const expected = patchOf(9, (u, v) => {
      const [x, y] = source(u, v);
      return picture.data.subarray(3 * (9 * y + x));
    });
    expect([...(await crop(runtime(), picture, 9, affine))]).toEqual(expected);
  });

  test('a crop into a cell of a larger patch leaves the rest, and must fit', async () => {
    const picture = noise('rgb', 9, 9);
    const frame = runtime().hold(picture);
    const to = runtime().createTensor(3 * 12 * 12);
    const into = (cell) =>
      runtime().submit([
        { op: 'write', to, values: Array(to.length).fill(-1) },
        { op: 'crop', frame, to, side: 5, affine: identity, into: cell },
        { op: 'read', from: to },
      ]);
    const expected = patchOf(12, (u, v) =>
      u >= 7 && v >= 2 && v < 7 ? picture.data.subarray(3 * (9 * (v - 2) + u - 7)) : -1,
    );
    expect([...(await into({ side: 12, x: 7, y: 2 }))[0]]).toEqual(expected);
    for (const wrong of [{ x: 8 }, { y: 8 }, { x: -1 }, { side: 4 }, { side: 13 }]) {
      await expect(into({ side: 12, x: 0, y: 0, ...wrong })).rejects.toThrow(RangeError);
    }
    frame.release();
  });

  test('a crop on the calling thread is the same, and must fit its array', async () => {
    const [picture, affine] = [noise('rgb', 40, 30), [5, 0, 0, 0, 3.75, 0] as const];
    const [frame, to] = [runtime().hold(picture), new Float32Array(3 * 8 * 8)];
    frame.crop(8, affine, to);
    expect(largestDifference(to, await crop(runtime(), picture, 8, affine))).toBeLessThan(0.01);
    expect(() => frame.crop(9, affine, to)).toThrow(RangeError);
    frame.release();
    expect(() => frame.crop(8, affine, to)).toThrow(/released/);
  });

  test.for(pixelFormats)(
    'a thumbnail of %s shows what a crop of the whole frame does',
    async (format) => {
      const frame = runtime().createFrame({ width: 300, height: 200, format });
      // Any bytes that change slowly are a smooth picture in every format.
      const shade = (i) => 128 + 60 * Math.sin((i % frame.stride) / 300 + i / frame.stride / 90);
      frame.data.forEach((_, i) => (frame.data[i] = format === 'gray16' && i % 2 ? 30 : shade(i)));
      const [held, to] = [runtime().hold(frame), new Float32Array(3 * 10 * 10)];
      held.thumbnail(10, to);
      expect(() => held.thumbnail(9, to)).toThrow(RangeError);
      held.release();
      const cropped = await crop(runtime(), frame, 10, [30, 0, 0, 0, 20, 0]);
      expect(Math.max(...cropped) - Math.min(...cropped)).toBeGreaterThan(50);
      expect(largestDifference(to, cropped)).toBeLessThan(8);
    },
  );

  test('every map, shrinking or blurred, samples where it says', async () => {
    const ramps = paint('rgb', 256, 256, (x, y) => [x, y, 255 - x]);
    const slope = fc.double({ min: -6, max: 6, noNaN: true });
    const slant = fc.oneof(fc.constant([0, 0]), fc.tuple(slope, slope));
    const sigma = fc.double({ min: 0, max: 2, noNaN: true });
    const property = fc.asyncProperty(
      slope,
      slope,
      slant,
      fc.tuple(sigma, sigma),
      async (a, e, [b, d], blur) => {
        const patch = await crop(runtime(), ramps, 5, [a, b, 128.3, d, e, 127.9], blur);
        const expected = patchOf(5, (i, j) => {
          const x = a * (i + 0.5) + b * (j + 0.5) + 128.3 - 0.5;
          return [x, d * (i + 0.5) + e * (j + 0.5) + 127.9 - 0.5, 255 - x];
        });
        expect(largestDifference(patch, expected)).toBeLessThan(0.01);
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 200 });
  });

  test('halving is the mean of each four pixels', async () => {
    const picture = noise('gray', 16, 16);
    const at = (x, y) => picture.data[16 * y + x] + picture.data[16 * y + x + 1];
    const expected = patchOf(8, (u, v) => (at(2 * u, 2 * v) + at(2 * u, 2 * v + 1)) / 4);
    const patch = await crop(runtime(), picture, 8, [2, 0, 0, 0, 2, 0]);
    expect(largestDifference(patch, expected)).toBeLessThan(0.001);
  });

  test.each([1, 2, 3])(
    'a blur of %d spreads a point that far, along its axis alone',
    async (sigma) => {
      const point = paint('gray', 21, 21, (x, y) => (x === 10 && y === 10 ? 255 : 0));
      const patch = (await crop(runtime(), point, 21, identity, [sigma, 0])).subarray(0, 21 * 21);
      const spread = (offset) =>
        Math.sqrt(patch.reduce((sum, p, i) => sum + p * offset(i) ** 2, 0) / 255);
      expect(Math.abs(spread((i) => (i % 21) - 10) / sigma - 1)).toBeLessThan(0.12);
      expect(spread((i) => Math.floor(i / 21) - 10)).toBe(0);
    },
  );

  test('any finite map gives values from 0 to 255', async () => {
    const picture = { ...noise('gray', 3, 9), height: 5, format: 'nv12' };
    const finite = fc.double({ noNaN: true, noDefaultInfinity: true });
    const lists = (length) => fc.array(finite, { minLength: length, maxLength: length });
    const property = fc.asyncProperty(lists(6), lists(2), async (affine, blur) => {
      const patch = await crop(runtime(), picture, 4, affine, blur.map(Math.abs));
      expect(patch.every((value) => value >= 0 && value <= 255)).toBe(true);
    });
    await fc.assert(property, { seed: 1, numRuns: 300 });
  });

  const variants = pixelFormats.flatMap((format) => {
    if (/rgb|bgr/.test(format)) return [[format, 'bt601', 'full']];
    if (format === 'gray16') return [];
    const matrices = format === 'gray' ? ['bt601'] : ['bt601', 'bt709'];
    return matrices.flatMap((matrix) =>
      ['limited', 'full'].map((range) => [format, matrix, range]),
    );
  });

  test.for(variants)("ffmpeg's %s %s %s gives the crop that RGB does", async (variant, context) => {
    need(context, hasFfmpeg, 'ffmpeg');
    const [format] = variant;
    const wave = (phase) => 128 + 110 * Math.sin(phase);
    const picture = paint('rgb', 161, 121, (x, y) =>
      format === 'gray'
        ? Array(3).fill(wave(x / 30 + y / 40))
        : [x / 30, y / 25, (x - y) / 45].map(wave),
    );
    const converted = convert(picture, ...variant);
    for (const affine of [
      [2, 0, 20, 0, 2, 10],
      [1.2, -0.9, 70, 0.9, 1.2, 5],
    ]) {
      const [actual, expected] = await Promise.all(
        [converted, picture].map((frame) => crop(runtime(), frame, 48, affine)),
      );
      // The wrong matrix or range is off by 15 levels or more.
      expect(largestDifference(actual, expected)).toBeLessThan(/rgb|bgr/.test(format) ? 0.001 : 5);
    }
  });
});
