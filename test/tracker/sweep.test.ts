import fc from 'fast-check';
import { expect, test } from 'vitest';
import { nextFar, startSweep } from '../../lib/tracker/sweep.js';

test('a pass of the sweep covers the whole frame, outwards, and visits no place twice', () => {
  const share = fc.double({ min: 0, max: 1, noNaN: true });
  const side = fc.integer({ min: 50, max: 2000 });
  const property = fc.property(
    side,
    side,
    fc.integer({ min: 60, max: 900 }),
    fc.tuple(share, share, share, share),
    (width, height, pitch, [a, b, c, d]) => {
      const origin = { x: a * width, y: b * height };
      const sweep = startSweep(origin);
      const places = [origin];
      for (let place; (place = nextFar(sweep, origin, pitch, { width, height }));)
        places.push(place);
      const away = (from: typeof origin) =>
        places.map(({ x, y }) => Math.max(Math.abs(x - from.x), Math.abs(y - from.y)) / pitch);
      expect(Math.min(...away({ x: c * width, y: d * height }))).toBeLessThanOrEqual(0.5 + 1e-9);
      const rings = away(origin).map(Math.round);
      expect(rings).toEqual(rings.toSorted((p, q) => p - q));
      expect(new Set(places.map((place) => JSON.stringify(place))).size).toBe(places.length);
      expect(sweep.passes).toBe(1);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 200 });
});
