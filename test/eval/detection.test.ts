import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readCoco, readCocoResults, scoreDetections } from '../../lib/eval/index.js';
import { Random } from '../../lib/support/random.js';
import { kestrel } from '../support/cli.js';
import { box, folderWith, range } from './fixtures.js';
import { referenceScores } from './reference.js';

const CATEGORIES = ['pedestrian', 'people', 'car', 'bicycle', 'unseen'].map((name, id) => ({
  id,
  name,
}));

/** Crowded whole-pixel boxes with coarse scores, so that overlaps and scores often tie. */
function scene(seed) {
  const random = new Random(seed);
  const whole = (lowest, highest) => Math.floor(random.between(lowest, highest));
  const somewhere = () => {
    const size = [8, 32, 60, 130][whole(0, 4)];
    return [whole(0, 200), whole(0, 200), size + whole(-2, 3), size + whole(-2, 3)];
  };
  const images = range(12).map((i) => ({ id: (i * 5) % 12 }));
  const annotations = range(300, 1).map((id) => {
    const bbox = somewhere();
    const area = bbox[2] * bbox[3] * (id % 3 ? 1 : 0.6);
    return {
      id,
      image_id: whole(0, 10),
      category_id: whole(0, 4),
      bbox,
      area,
      iscrowd: Number(id % 15 === 0),
    };
  });
  const scored = (entry) => ({ ...entry, score: whole(1, 30) / 30 });
  const results = [
    ...annotations.flatMap(({ image_id, category_id, bbox }) =>
      range(whole(0, 3)).map(() =>
        scored({ image_id, category_id, bbox: bbox.map((v) => v + whole(-2, 3)) }),
      ),
    ),
    ...range(300).map((i) =>
      scored({
        image_id: i < 130 ? 3 : whole(1, 12),
        category_id: i < 130 ? 2 : whole(0, 5),
        bbox: somewhere(),
      }),
    ),
  ];
  return { truth: { images, categories: CATEGORIES, annotations }, results };
}

function files({ truth, results }) {
  const root = folderWith({
    'truth.json': JSON.stringify(truth),
    'found.json': JSON.stringify(results),
  });
  return [join(root, 'truth.json'), join(root, 'found.json')];
}

async function ours([truth, results], options?) {
  const dataset = await readCoco(truth, options);
  const found = await readCocoResults(results, dataset);
  return scoreDetections(
    dataset.images.map(({ objects }, i) => ({ objects, detections: found[i] })),
  );
}

test.for([1, 2])('scene %i scores as in pycocotools', async (seed, context) => {
  const paths = files(scene(seed));
  const metrics = await ours(paths);
  expect(metrics.ap).toBeGreaterThan(0.1);
  expect(metrics).toMatchObject(await referenceScores(context, 'coco', ...paths));
});

test('merged kinds score as pycocotools does when the rest is ignored in each', async (context) => {
  const { truth, results } = scene(3);
  const kinds = { person: ['pedestrian', 'people'], vehicle: ['car'] };
  const merged = (entry) => ({ ...entry, category_id: entry.category_id === 2 ? 2 : 0 });
  const kept = ({ category_id }) => category_id <= 2;
  // pycocotools ignores an object whose area is in no size class.
  const ignored = truth.annotations
    .filter((entry) => !kept(entry))
    .flatMap((entry) => [0, 2].map((category_id) => ({ ...entry, category_id, area: 1e11 })));
  const annotations = [...truth.annotations.filter(kept).map(merged), ...ignored]
    .sort((a, b) => a.id - b.id)
    .map((entry, i) => ({ ...entry, id: i + 1 }));
  const theirs = files({
    truth: { ...truth, annotations },
    results: results.filter(kept).map(merged),
  });
  expect(await ours(files({ truth, results }), { kinds })).toMatchObject(
    await referenceScores(context, 'coco', ...theirs),
  );
});

test('a worked example: a false box between two right ones, and one in an ignored region', () => {
  const [a, b] = [box(0, 0, 10, 10), box(50, 0, 20, 20)];
  const objects = [
    { box: a, kind: 'person' },
    { box: b, kind: 'person' },
    { box: box(0, 100, 90, 90), crowd: true },
  ];
  const detections = [box(5, 105, 9, 9), a, box(30, 30, 20, 20), b].map((box, i) => ({
    box,
    kind: 'person',
    score: 1 - i / 10,
  }));
  expect(scoreDetections([{ objects, detections }])).toMatchObject({
    ap: expect.closeTo((51 + (50 * 2) / 3) / 101, 12),
    tiny: 1,
    large: NaN,
    recall: 1,
  });
});

const TRUTH = {
  images: [{ id: 1 }],
  categories: CATEGORIES,
  annotations: [{ image_id: 1, category_id: 1, bbox: [0, 0, 10, 10] }],
};
const FOUND = { image_id: 1, bbox: [0, 0, 10, 10], score: 0.5 };

test.for([
  [{ image_id: 2, category_id: 1 }, /found\.json: entry 0: no annotated image has the id 2/],
  [{ category_id: 9 }, /found\.json: entry 0: there is no category 9/],
  [{}, /neither a category_id nor a kind/],
  [{ kind: 'person' }, /no detection of a kind that is scored: pedestrian, people/],
  [{ category_id: 1, bbox: [0, 0, 10] }, /found\.json: content\.0\.bbox/],
])('a result with %j is refused', async ([change, message]) => {
  await expect(ours(files({ truth: TRUTH, results: [{ ...FOUND, ...change }] }))).rejects.toThrow(
    message,
  );
});

test('kestrel score takes COCO files, and refuses options of other tasks', async () => {
  const paths = files({ truth: TRUTH, results: [{ ...FOUND, kind: 'person' }] });
  const run = (...args) =>
    kestrel(['score', ...paths, '--kind', 'person=pedestrian,people', ...args]);
  expect((await run()).stdout).toMatch(/kind +AP +AP 0\.5.*\n +person +100\.0 +100\.0/);
  expect(await run('--seeds', '2')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('--seeds does not apply to detections'),
  });
});
