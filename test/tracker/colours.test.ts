import { afterAll, expect, test } from 'vitest';
import { Runtime, type HeldFrame } from '../../lib/runtime/index.js';
import { overlap, type Box } from '../../lib/support/box.js';
import { cosine } from '../../lib/tracker/associate/observation.js';
import { coloursOf } from '../../lib/tracker/observe/colours.js';
import { boxesWithColours } from '../../lib/tracker/search/back-projection.js';

const runtime = await Runtime.open({ threads: 1 });
afterAll(() => runtime.close());

const PICTURE = { x: 0, y: 0, width: 400, height: 300 };
const BOX = { x: 100, y: 100, width: 20, height: 40 };
const [GRASS, SAND] = [
  [70, 120, 50],
  [190, 170, 130],
];
const [ORANGE, YELLOW, BLUE, DARK] = [
  [226, 120, 36],
  [232, 196, 52],
  [44, 92, 196],
  [58, 60, 72],
];

/** Figures leave the flanks of their boxes bare. */
function inPicture<T>(
  ground: number[],
  figures: [Box, top: number[], bottom: number[]][],
  read: (frame: HeldFrame) => T,
) {
  const { width, height } = PICTURE;
  const data = new Uint8Array(3 * width * height).map((_, i) => ground[i % 3]);
  for (const [box, top, bottom] of figures) {
    for (let y = 0; y < box.height; y++) {
      for (let x = 0.15 * box.width; x < 0.85 * box.width; x++)
        data.set(2 * y < box.height ? top : bottom, 3 * ((box.y + y) * width + box.x + x));
    }
  }
  return runtime.holding({ data, width, height, format: 'rgb' }, async (frame) => read(frame));
}

const colours = (ground: number[], top: number[], bottom: number[], box = BOX) =>
  inPicture(ground, [[box, top, bottom]], (frame) => coloursOf(frame, box));

test("an object's colours depend on its clothes, and hardly on its size or on the ground", async () => {
  const own = await colours(GRASS, ORANGE, DARK);
  expect(cosine(own, own)).toBeCloseTo(1, 5);
  const larger = { ...BOX, width: 60, height: 120 };
  expect(cosine(own, await colours(GRASS, ORANGE, DARK, larger))).toBeGreaterThan(0.9);
  expect(cosine(own, await colours(SAND, ORANGE, DARK))).toBeGreaterThan(0.8);
  expect(cosine(own, await colours(GRASS, YELLOW, DARK))).toBeLessThan(0.6);
  expect(cosine(own, await colours(GRASS, DARK, ORANGE))).toBeLessThan(0.2);
});

test('a flat picture, and a box beyond its edge, still give a unit vector', async () => {
  for (const level of [0, 255]) {
    const flat = await inPicture([level, level, level], [], (frame) =>
      coloursOf(frame, { ...BOX, x: -500 }),
    );
    expect(cosine(flat, flat)).toBeCloseTo(1, 5);
  }
});

test('back-projection proposes the figure in the same colours first, on any ground', async () => {
  const own = await colours(GRASS, ORANGE, DARK);
  const there = { ...BOX, x: 310, y: 220 };
  const [best, next] = await inPicture(
    SAND,
    [
      [BOX, BLUE, DARK],
      [there, ORANGE, DARK],
    ],
    (frame) => boxesWithColours(frame, PICTURE, BOX, own),
  );
  expect(overlap(best.box, there)).toBeGreaterThan(0.4);
  expect(overlap(next.box, BOX)).toBeGreaterThan(0);
});
