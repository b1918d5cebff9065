import fc from 'fast-check';
import sharp from 'sharp';
import { describe, expect, test } from 'vitest';
import { toJpeg } from '../../lib/patrol/picture.js';
import { levelsOf, toGray } from '../../lib/runtime/contrast.js';
import { Random } from '../../lib/support/random.js';
import { backends, crop, largestDifference, useRuntime } from './support.js';

const [width, height] = [160, 120];
const ground = (x, y) => 0.5 + 0.25 * Math.sin(x / 7) + 0.25 * Math.sin(y / 5 + x / 23);

function thermal(countAt) {
  const counts = Uint16Array.from({ length: width * height }, (_, i) =>
    Math.round(countAt(i % width, Math.floor(i / width))),
  );
  return { data: new Uint8Array(counts.buffer), width, height, format: 'gray16' };
}

const plain = (x, y) => 7000 + 300 * ground(x, y);
/** The grey levels of the lower half, which no disturbance below covers. */
const lowerHalf = (countAt) => toGray(thermal(countAt)).data.subarray((width * height) / 2);

test.each([
  [7000, 1200],
  [30_000, 300],
  [0, 65_535],
])('counts from %i over a span of %i fill the grey levels alike', (lowest, span) => {
  const greys = lowerHalf((x, y) => lowest + span * ground(x, y));
  expect(Math.max(...greys) - Math.min(...greys)).toBeGreaterThan(190);
  expect(largestDifference(greys, lowerHalf(plain))).toBeLessThanOrEqual(2);
});

test.each([
  [
    'dead pixels and a dead column',
    (x, y) => (x === 9 || (x * 7 + y * 13) % 199 === 0) && y % 2,
    5,
  ],
  ['a hot object over 1% of the view', (x, y) => x < 14 && y < 14, 8],
  ['a hot object over a fifth of the view', (x, y) => x < 80 && y < 48, 20],
])('%s hardly change the rest', (_, covered, most) => {
  const disturbed = lowerHalf((x, y) => (y < 60 && covered(x, y) ? 65_535 : plain(x, y)));
  expect(largestDifference(disturbed, lowerHalf(plain))).toBeLessThan(most);
});

test('the ground keeps its contrast under a cold sky that fills half of the view', () => {
  const greys = lowerHalf((x, y) => (y < 60 ? 2000 + y / 4 : plain(x, y)));
  expect(Math.max(...greys) - Math.min(...greys)).toBeGreaterThan(130);
});

test('a small warm target is brighter than all the ground, and keeps its shades', () => {
  const levels = levelsOf(thermal(plain));
  expect(levels[7400] - levels[7300]).toBeGreaterThan(8);
  expect(levels[7600] - levels[7400]).toBeGreaterThan(3);
});

test('the contrast is steady under noise, and a blank view stays dull', () => {
  const random = new Random(1);
  const [first, second] = [0, 1].map(() =>
    levelsOf(thermal((x, y) => plain(x, y) + random.between(-5, 5))).slice(),
  );
  expect(largestDifference(first, second)).toBeLessThanOrEqual(2);
  const blank = toGray(thermal(() => 7000 + random.between(-2, 2))).data;
  expect(blank.every((grey) => Math.abs(grey - 128) < 12)).toBe(true);
});

test('a higher count is never darker, whatever the picture and the one before it', () => {
  const count = fc.oneof(fc.constantFrom(0, 1, 65_535), fc.nat(65_535));
  const rises = fc.property(fc.array(count, { minLength: 1 }), (counts) => {
    const data = new Uint8Array(Uint16Array.from(counts).buffer);
    const levels = levelsOf({ data, width: counts.length, height: 1, format: 'gray16' });
    return levels.every((level, value) => value === 0 || level >= levels[value - 1]);
  });
  fc.assert(rises, { seed: 1 });
});

test("the console's picture shows what the tracker sees", async () => {
  const picture = thermal(plain);
  const shown = await sharp(await toJpeg(picture))
    .extractChannel(1)
    .raw()
    .toBuffer();
  expect(largestDifference(shown, toGray(picture).data)).toBeLessThan(10);
});

describe.each(backends)('on %s', (backend) => {
  const runtime = useRuntime(backend);

  test.each([
    ['upright', [2.7, 0, -9, 0, 2.1, 30]],
    ['turned', [1.2, -0.9, 70, 0.9, 1.2, 5]],
  ])('an %s crop is that of the grey picture, from either kind of frame', async (_, affine) => {
    const picture = thermal((x, y) => ((x + 3 * y) % 101 ? plain(x, y) : 65_535 * (y % 2)));
    const own = runtime().createFrame({ width, height, format: 'gray16' });
    own.data.set(picture.data);
    const expected = await crop(runtime(), toGray(picture), 64, affine);
    for (const frame of [picture, own]) {
      const patch = await crop(runtime(), frame, 64, affine);
      expect(largestDifference(patch, expected)).toBeLessThan(0.001);
    }
  });
});
