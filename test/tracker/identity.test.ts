import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { hull, overlap } from '../../lib/support/box.js';
import { cross, neighbourOf } from '../../lib/tracker/crossing.js';
import { keep, resemblance, startGallery } from '../../lib/tracker/gallery.js';
import { advanceRivals, noteRival, rivalAt } from '../../lib/tracker/rivals.js';

const signature = (angle: number) => [Math.cos(angle), Math.sin(angle)];
const personAt = (x: number) => ({ x, y: 0, width: 10, height: 30 });
/** The target's signature is at angle 0. */
const sighting = (box, angle = 0) => {
  return { box, signature: signature(angle), resemblance: Math.cos(angle), likeness: 5 };
};
const STILL = { velocity: { x: 0, y: 0 }, cleared: true };

function rivalOf(seen) {
  const rivals = [];
  noteRival(rivals, seen, STILL);
  return rivals[0];
}

test('the gallery stays bounded, keeps the given looks, and knows the latest', () => {
  const axis = (i: number) => Array.from({ length: 64 }, (_, j) => Number(i === j));
  fc.assert(
    fc.property(fc.array(fc.nat(63), { minLength: 60, maxLength: 200 }), (seen) => {
      const gallery = startGallery([axis(0)]);
      for (const i of seen) keep(gallery, axis(i));
      expect(gallery.kept.length).toBe(Math.min(new Set([0, ...seen]).size, 32));
      expect(resemblance(gallery, axis(0))).toBeCloseTo(1);
      expect(resemblance(gallery, axis(seen.at(-1)))).toBeCloseTo(1);
    }),
    { seed: 1, numRuns: 20 },
  );
});

test('a twin is known by its course, even where the target might be, until it is forgotten', () => {
  let rivals = [];
  for (let x = 0; x <= 20; x += 2) {
    rivals = advanceRivals(rivals, 0.1, true);
    noteRival(rivals, sighting(personAt(x)), STILL);
  }
  expect(rivals).toHaveLength(1);
  rivals = advanceRivals(rivals, 2, true);
  expect(rivalAt(rivals, sighting(personAt(60)), 1)).toBe(rivals[0]);
  expect(rivalAt(rivals, sighting(personAt(20)), 1)).toBeUndefined();
  expect(advanceRivals(rivals, 3, true)).toEqual([]);
});

describe('in a crossing', () => {
  const needs = { claim: 0 };
  const lookAt = (...found) => ({ found, at: async () => found[0] });

  test('only a rival that touches the target counts', () => {
    const rivals = [40, 11].map((x) => rivalOf(sighting(personAt(x))));
    expect(neighbourOf(rivals, personAt(0))).toBe(rivals[1]);
    expect(neighbourOf(rivals, personAt(-20))).toBeUndefined();
  });

  test('two boxed as one leave the target its size and its side', async () => {
    const rival = rivalOf(sighting(personAt(9)));
    const look = lookAt(sighting(hull(personAt(0), personAt(9))));
    const { target, view } = await cross(look, personAt(0), rival, true, needs);
    expect([view, target.box]).toEqual(['merged', personAt(0)]);
  });

  test('a rival that is seen alone does not take the box with it', async () => {
    const rival = rivalOf(sighting(personAt(7), 0.5));
    const look = lookAt(sighting(personAt(10), 0.5));
    const { target, view } = await cross(look, personAt(0), rival, true, needs);
    expect([view, overlap(target.box, personAt(0))]).toEqual(['rivalled', 1]);
  });

  test.for([
    ['twins are told apart by their layout', 0, 8],
    ['unlike people by their looks, against the layout', 0.6, 19],
  ])('%s, though the camera has moved both', async ([, angle, x]) => {
    const rival = rivalOf(sighting(personAt(11), angle));
    const pair = [sighting(personAt(27 - x), angle), sighting(personAt(x))];
    const { target, others } = await cross(lookAt(...pair), personAt(0), rival, false, needs);
    expect([target, others]).toEqual([pair[1], [{ seen: pair[0], rival }]]);
  });
});
