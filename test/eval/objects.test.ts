import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readMotResults, scoreObjects } from '../../lib/eval/index.js';
import { Random } from '../../lib/support/random.js';
import { kestrel } from '../support/cli.js';
import { box, folderWith, range, rows } from './fixtures.js';
import { referenceScores } from './reference.js';

const FRAMES = 60;

/** Walkers of every class who cross, and a tracker that misses, doubles, swaps and renumbers them. */
function clip(seed, people) {
  const random = new Random(seed);
  const [truth, found] = [[], []];
  let fresh = 100;
  const labels = range(people, 1);
  const walkers = range(people).map((i) => ({
    place: [random.between(0, 120), random.between(0, 30)],
    speed: random.between(-2, 2),
    from: random.between(-20, 30),
    category: [1, 1, 1, 7, 1, 1, 9, 1, 12][i % 9],
  }));
  for (const frame of range(FRAMES, 1)) {
    const [a, b] = [0, 1].map(() => Math.floor(random.between(0, people)));
    if (frame % 7 === 0) [labels[a], labels[b]] = [labels[b], labels[a]];
    if (frame % 9 === 0) labels[a] = fresh++;
    for (const [i, { place, speed, from, category }] of walkers.entries()) {
      if (frame < from || frame > from + 45) continue;
      const where = [place[0] + speed * frame, place[1], 20, 50];
      truth.push([
        frame,
        i + 1,
        ...where,
        Number(category === 1 && random.uniform() > 0.05),
        category,
        1,
      ]);
      const report = (id) =>
        found.push([frame, id, ...where.map((v) => v + random.between(-4, 4)), 1, -1, -1, -1]);
      if (frame % 20 === 0) continue;
      if (random.uniform() > 0.15) report(labels[i]);
      if (random.uniform() < 0.1) report(1000 + i);
    }
  }
  return { truth, found };
}

function files(clips) {
  const entries = Object.entries(clips).flatMap(([name, { truth, found }]) => [
    [`set/${name}/gt/gt.txt`, rows(truth)],
    [`set/${name}/seqinfo.ini`, `[Sequence]\nseqLength=${FRAMES}\n`],
    [`trackers/ours/data/${name}.txt`, found.join('\n')],
  ]);
  const root = folderWith(Object.fromEntries(entries));
  return [join(root, 'set'), join(root, 'trackers/ours')];
}

test('crowds score as in TrackEval, each clip and all together', async (context) => {
  const paths = files({
    a: clip(1, 18),
    b: clip(2, 5),
    c: clip(3, 9),
    d: { ...clip(4, 3), found: [] },
  });
  const metrics = scoreObjects(await readMotResults(...paths));
  expect(metrics.idSwitches).toBeGreaterThan(20);
  expect(metrics).toMatchObject(await referenceScores(context, 'mot', ...paths));
});

test('a worked example: a person who is renumbered half way, beside a distractor', () => {
  const [person, statue] = [box(0, 0, 10, 10), box(50, 0, 10, 10)];
  const frames = ['a', 'a', 'b', 'b'].map((id) => ({
    truth: [
      { id: 1, box: person },
      { id: 2, box: statue, role: 'distractor' as const },
    ],
    objects: [
      { id, box: person },
      { id: 'c', box: statue },
    ],
  }));
  expect(scoreObjects([{ name: 'a', frames }])).toMatchObject({
    hota: expect.closeTo(Math.SQRT1_2, 12),
    idf1: 0.5,
    mota: 0.75,
    idSwitches: 1,
  });
});

const ROW = [1, 1, 0, 0, 10, 10];

test.for([
  [[ROW, ROW], /a\.txt: line 2: identity 1 is on frame 1 twice/],
  [[ROW.with(0, 0)], /a\.txt: line 1: frames count from 1/],
  [[ROW.with(0, 61)], /a\.txt: has frame 61, but there are 60 frames/],
  [[ROW.slice(2)], /a\.txt: line 1: expected at least 6 numbers/],
  [['1,1,0,5,0,5,10,5,10,5,1,-1,-1,-1'], /a\.txt: line 1: .*semicolons/],
])('the result %j is refused', async ([found, message]) => {
  await expect(readMotResults(...files({ a: { truth: [ROW], found } }))).rejects.toThrow(message);
});

test('kestrel score knows MOTChallenge results by their names', async () => {
  const found = ['frame,id,x,y,w,h', ROW, ',,,,,', ROW.with(0, 2)];
  const { stdout } = await kestrel(['score', ...files({ a: { truth: [ROW], found } })]);
  expect(stdout).toMatch(
    /clip +HOTA +DetA +AssA +IDF1 +MOTA.*\n +a +50\.0 +50\.0 +50\.0 +66\.7 +0\.0/,
  );
});
