import fc from 'fast-check';
import { expect, test } from 'vitest';
import { coveredShare, sizeOf } from '../../lib/support/box.js';
import { marginals, pairChances } from '../../lib/tracker/associate/assignment.js';
import { planCrops } from '../../lib/tracker/watch/plan.js';
import { objectsOf } from '../../lib/tracker/watch/report.js';
import {
  EMPTY_SCENE,
  predictScene,
  updateScene,
  withProposals,
} from '../../lib/tracker/watch/scene.js';
import { sweep } from '../../lib/tracker/watch/sweep.js';
import { observationOf } from '../../lib/tracker/watch/track.js';

const frame = { width: 1280, height: 720 };
const STILL = { affine: [1, 0, 0, 0, 1, 0], variance: 0 } as const;
const boxAt = (x, y = 300) => ({ x, y, width: 16, height: 40 });

/** A detection. Two of different `appearance` have a cosine of 0.36, as strangers do. */
function seen(x, appearance?: number, score = 0.8) {
  const vector = Float32Array.from({ length: 8 }, (_, i) =>
    i === 7 ? 0.6 : 0.8 * +(i === appearance),
  );
  const descriptor = appearance === undefined ? undefined : { signature: vector, texture: vector };
  return observationOf({ box: boxAt(x), score, kind: 'person' }, descriptor);
}

/** The objects in each frame, from what is seen at each time. */
function play(seconds, observe, { rate = 20, camera = STILL, examined = true } = {}) {
  let scene = EMPTY_SCENE;
  return Array.from({ length: seconds * rate + 1 }, (_, i) => {
    scene = predictScene(scene, 1 / rate, camera);
    scene = updateScene(scene, observe(i / rate), () => examined);
    return objectsOf(scene, frame, 'other');
  });
}
const idsOf = (frames) => [...new Set(frames.flat().map(({ id }) => id))];
const leftToRight = (objects) => objects.toSorted((a, b) => a.box.x - b.box.x).map(({ id }) => id);

test('two who cross keep their ids by motion alone, though one is hidden meanwhile', () => {
  const frames = play(4, (t) => [
    seen(100 + 30 * t),
    ...(Math.abs(t - 2) < 0.2 ? [] : [seen(220 - 30 * t)]),
  ]);
  expect(leftToRight(frames.at(-1))).toEqual([1, 0]);
  expect(frames[40].map(({ status }) => status)).toEqual(['tracking', 'uncertain']);
});

test('two who meet and turn back keep their ids by their appearance', () => {
  const apart = (t) => 30 * Math.abs(t - 2);
  const frames = play(4, (t) => [seen(158 - apart(t), 0), seen(162 + apart(t), 1)]);
  expect(leftToRight(frames.at(-1))).toEqual([0, 1]);
});

test.for([
  ['the same person after 3 s has their id', 0, 3, 0],
  ['another person in their place has a new one', 1, 3, 1],
  ['anyone after 7 s has a new one', 0, 7, 1],
] as const)('%s', ([, appearance, gap, id]) => {
  const frames = play(gap + 2, (t) =>
    t < 1 ? [seen(100, 0)] : t < 1 + gap ? [] : [seen(150, appearance)],
  );
  expect(frames[40]).toEqual([]);
  expect(frames.at(-1)).toMatchObject([{ id, status: 'tracking' }]);
});

test.for([
  [30, 200],
  [5, 100],
  [1, 20],
])('at %i frames a second, an object at %i px/s keeps its id', ([rate, speed]) => {
  for (const appearance of [0, undefined]) {
    expect(idsOf(play(5, (t) => [seen(50 + speed * t, appearance)], { rate }))).toEqual([0]);
  }
});

test('a row of twins keeps its ids while the camera pans by their spacing', () => {
  const camera = { affine: [1, 0, 40, 0, 1, 0], variance: 1 } as const;
  const frames = play(1, (t) => [0, 40, 80].map((x) => seen(x + 800 * t, 0)), { camera });
  expect(leftToRight(frames.at(-1))).toEqual([0, 1, 2]);
});

test('a weak detection continues a track but starts none, and a flicker gets no id', () => {
  const frames = play(2, (t) => [
    seen(100, 0, t < 1 ? 0.8 : 0.3),
    seen(400, 1, 0.3),
    ...(t === 0.5 ? [seen(700, 2, 0.55)] : []),
  ]);
  expect(idsOf(frames)).toEqual([0]);
  expect(frames.at(-1)).toMatchObject([{ status: 'tracking' }]);
});

test('an object that is in no crop is not missed, but becomes uncertain', () => {
  const frames = play(1, (t) => (t === 0 ? [seen(100, 0)] : []), { examined: false });
  expect([frames[4][0].status, frames[20][0].status]).toEqual(['tracking', 'uncertain']);
});

test('a proposal has an id only once a crop has found it', () => {
  const proposals = [100, 400].map((x) => ({ box: boxAt(x), score: 0.99 }));
  const scene = withProposals(EMPTY_SCENE, proposals);
  expect(
    objectsOf(
      updateScene(scene, [], () => false),
      frame,
      'other',
    ),
  ).toEqual([]);
  expect(updateScene(scene, [seen(400, 0)], () => true).tracks).toMatchObject([{ id: 0 }]);
});

test('leaving out impossible pairs changes no chance', () => {
  const odds = [
    [3, 0.5, 0],
    [0, 8, 2],
  ];
  const pairs = odds.flatMap((row, track) => row.map((weight, seen) => ({ track, seen, weight })));
  const { paired } = marginals(odds, 3);
  const chances = pairChances(pairs.filter(({ weight }) => weight > 0));
  expect(chances.map(({ weight }) => weight)).toEqual(paired.flat().filter(Boolean));
});

test('the sweep covers every tile within a second, and a long gap costs no more than a short one', () => {
  const tiles = [...Array(29).keys()];
  for (const rate of [5, 12, 60]) {
    let passes = 0;
    const visited = Array.from({ length: Math.floor(0.85 * rate) }, () => {
      const step = sweep(tiles, passes, 1 / rate);
      passes = step.passes;
      return step.due;
    });
    expect(new Set(visited.flat()).size).toBe(tiles.length);
  }
  expect(sweep(tiles, 0, 60).due).toEqual(sweep(tiles, 0, 0.2).due);
});

test('every object that is due is planned once, whole and large enough', () => {
  const request = fc
    .tuple(
      fc.nat(1000),
      fc.nat(400),
      fc.integer({ min: 4, max: 100 }),
      fc.integer({ min: 1, max: 3 }),
    )
    .map(([x, y, width, aspect]) => {
      return { box: { x, y, width, height: aspect * width }, slack: width / 8, urgency: 1 };
    });
  fc.assert(
    fc.property(
      fc.array(request, { maxLength: 30 }),
      fc.constantFrom(128, 176),
      (requests, side) => {
        const views = planCrops(requests, frame, side, Infinity);
        const planned = views.flatMap(({ boxes }) => boxes.flat());
        expect(planned).toHaveLength(requests.length);
        expect(new Set(planned).size).toBe(requests.length);
        for (const { side, squares, boxes } of views) {
          squares.forEach((square, i) => {
            for (const box of boxes[i]) {
              expect(coveredShare(box, square)).toBeCloseTo(1);
              expect((sizeOf(box) * side) / square.width).toBeGreaterThan(15.99);
            }
          });
        }
      },
    ),
    { seed: 1, numRuns: 40 },
  );
});

test('objects far apart share a mosaic, the most urgent first', () => {
  const requests = [0, 1, 2, 3, 4].map((i) => ({ box: boxAt(300 * i), slack: 2, urgency: 1 + i }));
  const views = planCrops(requests, frame, 176, 1);
  expect(views.map(({ boxes }) => boxes.flat().map(({ x }) => x))).toEqual([[1200, 900, 600, 300]]);
});
