import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { boxAround, centreOf, overlap } from '../../lib/support/box.js';
import { sum } from '../../lib/support/numbers.js';
import { marginals } from '../../lib/tracker/associate/assignment.js';
import { ranked } from '../../lib/tracker/associate/belief.js';
import { startGallery, withDescriptor } from '../../lib/tracker/associate/gallery.js';
import type { CameraMotion } from '../../lib/tracker/associate/observation.js';
import { firstReport, nextReport } from '../../lib/tracker/result.js';
import { schedule } from '../../lib/tracker/search/schedule.js';
import { SETTINGS } from '../../lib/tracker/settings.js';
import { boxAt, follow, FRAME, person, STILL } from './observations.js';

test('at most 30 numbers are set by hand', () => {
  expect(Object.keys(SETTINGS).length).toBeLessThanOrEqual(30);
});

test('the marginals are exact where the pairs form no loop', () => {
  // The assignments weigh 1, 4, 2, 3 and, for the one with two pairs, 4 × 3.
  const { paired, missed, unclaimed } = marginals(
    [
      [4, 2],
      [0, 3],
    ],
    2,
  );
  const found = [...paired.flat(), ...missed, ...unclaimed];
  expect(found).toEqual([16, 2, 0, 15, 4, 7, 6, 5].map((weight) => expect.closeTo(weight / 22)));
});

test('whatever is observed, the probabilities add up to 1 and the tracks stay bounded', () => {
  const unit = fc.double({ min: 0, max: 1, noNaN: true });
  const anyone = fc.tuple(unit, unit, unit, unit).map(([x, y, angle, score]) => {
    return person(boxAt(60 + 100 * x, 60 + 100 * y), 2 * angle, score);
  });
  fc.assert(
    fc.property(
      fc.array(fc.array(anyone, { maxLength: 8 }), { minLength: 40, maxLength: 60 }),
      (frames) => {
        for (const { belief, box, confidence } of follow(frames.length, (i) => frames[i - 1])) {
          expect(sum(ranked(belief).map(({ probability }) => probability))).toBeCloseTo(1, 9);
          expect(belief.tracks.length).toBeLessThanOrEqual(8 + SETTINGS.missedTracks);
          expect([...Object.values(box), confidence].every(Number.isFinite)).toBe(true);
        }
      },
    ),
    { seed: 1, numRuns: 20 },
  );
});

test('the gallery stays bounded, and keeps the given descriptor and the latest', () => {
  const axis = (i: number) => {
    const signature = new Float32Array(64).map((_, j) => Number(i === j));
    return { signature, texture: signature };
  };
  const all = Array.from({ length: 40 }, (_, i) => axis(i));
  const { kept } = all.reduce(withDescriptor, startGallery([all[0]], boxAt(0), 1));
  expect([kept.length, kept[0], kept.at(-1)]).toEqual([SETTINGS.gallerySize, all[0], all[39]]);
});

describe('when someone like the target appears far away, two seconds after it vanished', () => {
  const far = boxAt(560, 280);
  const chanceOf = (results) => results.at(-1).belief.tracks[0].probability;
  const story =
    (early = (_frame: number) => []) =>
    (i: number) =>
      i < 60 ? [person(boxAt(100)), ...early(i)] : i < 80 ? [] : [person(far, 0.45, 0.7)];
  const alone = follow(90, story());

  test('they are claimed, under a new identity', () => {
    expect(alone.at(-1)).toMatchObject({ status: 'tracking', identity: 1 });
  });

  test('they are not if the search saw them there all along', () => {
    expect(follow(90, story(), undefined, [far]).at(-1).status).toBe('lost');
  });

  test('they count for less if a lookalike has passed before', () => {
    const passer = (i: number) => (i > 3 && i < 12 ? [person(boxAt(140), -0.5, 0.7)] : []);
    const results = follow(82, story(passer));
    expect(results.at(-1).belief.gallery.lookalike).toBeGreaterThan(2);
    expect(chanceOf(results)).toBeLessThan(chanceOf(alone.slice(0, 82)) - 0.1);
  });
});

describe('with a twin', () => {
  test('that walks the other way through it, the target keeps its course and its identity', () => {
    const results = follow(50, (i) => {
      const [own, twin] = [boxAt(100 + 2 * i), boxAt(200 - 2 * i, 104)];
      return overlap(own, twin) > 0.4 ? [person(twin)] : [person(own), person(twin)];
    });
    const last = results.at(-1);
    expect(overlap(last.box, boxAt(200))).toBeGreaterThan(0.8);
    expect(last.status).toBe('tracking');
  });

  test('that stays in view while the target is hidden, the twin is never claimed', () => {
    const results = follow(200, (i) => [
      ...(i < 20 ? [person(boxAt(100))] : []),
      person(boxAt(Math.max(160 - i, 80), 110)),
    ]);
    expect(results.slice(22).filter(({ status }) => status === 'tracking')).toEqual([]);
  });

  test('that comes into view five sizes away as the target goes under cover, it is not claimed for a second', () => {
    const results = follow(33, (i) => {
      if (i < 20) return [person(boxAt(100))];
      // The last views of the target are poor ones.
      if (i < 23) return [{ ...person(boxAt(100), 1, 0.25), objectness: 0, quality: 0.4 }];
      return [person(boxAt(210))];
    });
    expect(results.slice(22).filter(({ status }) => status === 'tracking')).toEqual([]);
  });

  test("in traffic, one near the target's place after a blackout is not claimed", () => {
    const traffic = [40, 160, 200].map((x) => person(boxAt(x), 1.2, 0.3));
    const results = follow(
      80,
      (i) =>
        i < 20 ? [person(boxAt(100)), ...traffic] : i < 50 ? [] : [person(boxAt(120), 0.6, 0.4)],
      (i) => (i < 20 || i > 50 ? STILL : { ...STILL, variance: 3600, cut: true }),
    );
    expect(results.slice(22).filter(({ status }) => status === 'tracking')).toEqual([]);
  });

  test('that comes out of the same cover, it is uncertain, and both are offered', () => {
    const last = follow(34, (i) => {
      if (i < 15) return [person(boxAt(100))];
      return i < 30 ? [] : [-1, 1].map((side) => person(boxAt(100 + side * (i - 15))));
    }).at(-1);
    expect(last).toMatchObject({
      status: 'uncertain',
      alternatives: [0.5, 0.5].map((half) => ({ probability: expect.closeTo(half, 0) })),
    });
    expect(last.alternatives.map(({ box }) => box.x).sort((a, b) => a - b)).toEqual(
      [81, 119].map((x) => expect.closeTo(x, -1)),
    );
  });
});

test('an object that no crop shows stays in view for a moment, and is not claimed', () => {
  const elsewhere = { x: 400, y: 0, width: 200, height: 200 };
  const results = follow(
    30,
    (i) => (i <= 20 ? [person(boxAt(100))] : []),
    undefined,
    [],
    (i) => [i <= 20 ? FRAME : elsewhere],
  );
  const statuses = [19, 20, 23, 29].map((i) => results[i].status);
  expect(statuses).toEqual(['tracking', 'uncertain', 'uncertain', 'lost']);
});

test("a lost target's guess is offered as an alternative, if it is an object in view", () => {
  const results = follow(140, (i) => {
    if (i < 60) return [person(boxAt(100))];
    return i < 100 ? [] : [person(boxAt(300), 0.75, 0.45)];
  });
  const guesses = results.filter(
    ({
      status,
      belief: {
        tracks: [track],
      },
    }) => status === 'lost' && track?.observed && track.probability > 0.05,
  );
  expect(guesses.length).toBeGreaterThan(5);
  for (const { box, alternatives } of guesses) expect(alternatives[0].box).toEqual(box);
});

test('a target that slides under cover is not learned from, and keeps its size', () => {
  const results = follow(46, (i) => {
    const height = 34 - 4.5 * Math.max(i - 40, 0);
    return [person({ ...boxAt(100, 134 - height), height }, (34 - height) / 30, height / 42)];
  });
  const { gallery } = results.at(-1).belief;
  expect(gallery.age).toBeGreaterThan(0.25);
  expect(gallery.size.height).toBeGreaterThan(28);
});

test('a target that the detector stops seeing is not learned from, unless it never saw it', () => {
  const learned = (objectness: number) =>
    follow(40, (i) => [
      i < 30
        ? { ...person(boxAt(100)), objectness }
        : { ...person(boxAt(100), 0.5, 0.55), objectness: 0 },
    ])
      .slice(30)
      .filter(({ decision }) => decision.trainingSample).length;
  expect([learned(0.7), learned(0)]).toEqual([0, 10]);
});

test('an object that is less probable than not is never claimed, however good its view', () => {
  const { belief, decision } = follow(10, () => [person(boxAt(100))]).at(-1);
  const statusAt = (probability: number) =>
    nextReport(
      firstReport(boxAt(100), 1, 1),
      belief,
      { ...decision, probability },
      { frame: FRAME, inset: { x: 1, y: 1 } },
    ).result.status;
  expect([0.45, 0.55].map(statusAt)).toEqual(['uncertain', 'tracking']);
});

test('an improbable object gets a crop of its own only if it has looked like the target', () => {
  const { belief } = follow(10, () => [person(boxAt(100)), person(boxAt(400), 1)]).at(-1);
  const regionOf = (box) => boxAround(centreOf(box), 100, 100);
  const cropsAt = (peak: number) => {
    const [own, other] = belief.tracks;
    const tracks = [
      { ...own, probability: 0.7 },
      { ...other, probability: 0.1, peak },
    ];
    const hidden = { ...belief.hidden, probability: 0.2 };
    return schedule({ ...belief, tracks, hidden }, FRAME, regionOf).places.length;
  };
  expect([0, -4].map(cropsAt)).toEqual([2, 1]);
});

test('a target alone is kept while its appearance changes', () => {
  const results = follow(100, (i) => [
    person(boxAt(100 + i), i / 60, Math.max(0.8 - i / 100, 0.25)),
  ]);
  expect(results.filter(({ status, identity }) => status !== 'tracking' || identity > 0)).toEqual(
    [],
  );
});

test('the identity stays through a short cover, and rises after a long one', () => {
  const after = (hidden: number) =>
    follow(hidden + 40, (i) => (i < 20 || i >= 20 + hidden ? [person(boxAt(100))] : [])).at(-1);
  expect(after(8)).toMatchObject({ status: 'tracking', recoveries: 1, identity: 0 });
  expect(after(80)).toMatchObject({ status: 'tracking', recoveries: 1, identity: 1 });
});

test('a far return is claimed, under a new identity, after a cut, and not without one', () => {
  const after = (camera: CameraMotion) =>
    follow(
      50,
      (i) => (i < 20 ? [person(boxAt(100))] : i < 24 ? [] : [person(boxAt(400))]),
      (i) => (i === 20 ? camera : STILL),
    ).at(-1);
  expect(after({ ...STILL, variance: 900, cut: true })).toMatchObject({
    status: 'tracking',
    identity: 1,
  });
  expect(after(STILL).status).not.toBe('tracking');
});
