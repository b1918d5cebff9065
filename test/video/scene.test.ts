import { expect, test } from 'vitest';
import { createScene } from '../../examples/scene/index.js';
import { overlap } from '../../lib/support/box.js';
import { upTo } from './support.js';

const small = { width: 240, height: 160, frames: 150 };
const same = (a, b) => Buffer.from(a.data).equals(b.data);

test('a seed fixes the scene', () => {
  const [a, b, other] = [1, 1, 2].map((seed) => createScene({ ...small, seed }).frame(40));
  expect([same(a, b), same(a, other)]).toEqual([true, false]);
});

test.each([1, 2, 3])(
  'with seed %i, the truth says where the walker is drawn and when it is hidden',
  (seed) => {
    const [scene, empty] = [true, false].map((target) => createScene({ ...small, seed, target }));
    const truths = upTo(150).map((index) => scene.truth(index));
    expect([truths[0].visible, truths[93].visible, truths[149].visible]).toEqual([1, 0, 1]);
    expect(overlap(truths[45].box, truths[45].lookalike)).toBeGreaterThan(0);

    for (const index of [0, 20, 93, 149]) {
      const [{ data }, { data: without }] = [scene.frame(index), empty.frame(index)];
      const reddened = upTo(240 * 160).filter(
        (i) => data[3 * i] - data[3 * i + 1] > without[3 * i] - without[3 * i + 1] + 60,
      );
      expect(reddened.length > 20).toBe(truths[index].visible === 1);
      for (const i of reddened) {
        const pixel = { x: i % 240, y: Math.floor(i / 240), width: 1, height: 1 };
        expect(overlap(pixel, truths[index].box)).toBeGreaterThan(0);
      }
    }
  },
);
