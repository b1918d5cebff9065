import { join } from 'node:path';
import { expect, test } from 'vitest';
import { evaluate, openDataset, readFrames, score, scoreOnePass } from '../../lib/eval/index.js';
import {
  addFiles,
  box,
  film,
  folderWith,
  range,
  rows,
  squareAt,
  squareEngine,
} from './fixtures.js';

const SEQINFO = '[Sequence]\nframeRate=5\nimWidth=128\nimHeight=64\n';
const row = (frame, id, place, rest = [1, 1, 1]) => [frame + 1, id, ...place, ...rest];
const standing = (id, place, frames, rest?) => frames.map((frame) => row(frame, id, place, rest));
const crowdOf = (list) => folderWith({ 'a/seqinfo.ini': SEQINFO, 'a/gt/gt.txt': rows(list) });

test('each pedestrian is a target from their first clear frame, if two seconds remain', async () => {
  const root = crowdOf([
    ...range(20).map((frame) => row(frame, 1, squareAt(frame))),
    ...standing(2, [60, 40, 12, 12], range(20)),
    ...standing(3, [62, 40, 12, 12], range(4)),
    ...standing(4, [90, 0, 12, 12], range(10)),
    ...standing(5, [100, 40, 12, 12], range(20), [0, 7, 1]),
    ...standing(6, [112, 20, 12, 12], range(20)),
  ]);
  const { sequences } = await openDataset(root, { only: ['a'] });
  expect(sequences.map(({ name, firstFrame, truth }) => [name, firstFrame, truth.length])).toEqual([
    ['a.1', 1, 19],
    ['a.2', 4, 16],
  ]);
  expect([0, 15].map((frame) => sequences[1].others[frame].length)).toEqual([3, 2]);
});

test('a hidden person need not be held, but a claim on someone else meanwhile is a switch', async () => {
  const [own, front] = [box(40, 20, 12, 12), box(44, 20, 12, 12)];
  const covered = range(6, 5);
  const root = crowdOf([
    ...range(15).map((f) => row(f, 1, Object.values(own), [1, 1, covered.includes(f) ? 0.2 : 1])),
    ...standing(2, Object.values(front), covered),
  ]);
  const [sequence] = (await openDataset(root)).sequences;
  const scored = (meanwhile, frames = covered) => {
    const steps = range(15).map((frame) =>
      frames.includes(frame) ? meanwhile : { box: own, status: 'tracking' },
    );
    return scoreOnePass([{ sequence, runs: [{ steps }] }]);
  };
  const right = { success: expect.closeTo(20 / 21), held: 1, offTarget: 0, switched: 0 };
  expect(scored({ box: front, status: 'lost' })).toMatchObject(right);
  expect(scored({ box: own, status: 'tracking' })).toMatchObject(right);
  const wrong = { box: front, status: 'tracking' };
  expect(scored(wrong)).toMatchObject({ ...right, offTarget: 6 / 14, switched: 1 });
  expect(scored(wrong, covered.slice(1))).toMatchObject({ offTarget: 5 / 14, switched: 0 });
});

test('the confidence gap is the worst among bins of 100 frames', () => {
  const [on, off] = [box(0, 0, 9, 9), box(50, 0, 9, 9)];
  const some = (count, box, confidence) =>
    range(count).map(() => ({ box, status: 'tracking' as const, confidence }));
  const steps = [{ box: on }, ...some(75, on, 0.95), ...some(25, off, 0.95), ...some(99, on, 0.1)];
  const sequence = { name: 'a', truth: steps.map(() => on) };
  expect(scoreOnePass([{ sequence, runs: [{ steps }] }]).calibrationGap).toBeCloseTo(0.2);
});

test("a clip's targets are run on their own frames, at the data set's rate", async () => {
  const root = crowdOf([
    ...range(12).map((frame) => row(frame, 1, squareAt(frame))),
    ...range(12, 14).map((frame) => row(frame, 2, squareAt(frame))),
  ]);
  film(join(root, 'a/img1/%06d.jpg'), 30);
  const [dataset, engine, out] = [await openDataset(root), squareEngine(), folderWith()];
  await evaluate(dataset, { engine, out });
  expect([engine.starts.map(({ frame }) => frame), engine.open]).toEqual([[1, 14], 0]);
  expect((await score(dataset, [out]))[0].byClip).toMatchObject([
    { name: 'a', sequences: 2, success: expect.closeTo(20 / 21), held: 1, switched: 0 },
  ]);
  const times = [];
  for await (const { time } of readFrames(dataset.sequences[1], { engine })) times.push(time);
  expect(times).toEqual(range(12, 14).map((frame) => frame / 5));

  addFiles(root, { 'a/gt/gt.txt': rows(standing(1, [40, 20, 12, 12], range(31))) });
  await expect(evaluate(await openDataset(root), { engine, out: folderWith() })).rejects.toThrow(
    'gt.txt: annotates frame 31, but there are 30 frames',
  );
});

test.for([
  [{ 'anno/UAV123/bike1.txt': '1,1,2,2' }, {}, 30],
  [{ 'anno/UAV123_10fps/bike1.txt': '1,1,2,2' }, {}, 10],
  [{ 'Animal1/groundtruth_rect.txt': '1,1,2,2' }, {}, 30],
  [{ 'a/groundtruth.txt': '1,1,2,2', 'a/meta_info.ini': 'anno_fps: 5Hz' }, {}, 5],
  [{ 'a/groundtruth.txt': '1,1,2,2' }, { frameRate: 12.5 }, 12.5],
])('images get their frame rate: %j', async ([files, options, rate]) => {
  expect((await openDataset(folderWith(files), options)).sequences[0].frameRate).toBe(rate);
});
