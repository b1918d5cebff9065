import { basename, join, relative } from 'node:path';
import { expect, test } from 'vitest';
import { openDataset, score } from '../../lib/eval/index.js';
import { folderWith, range, rows } from './fixtures.js';

const boxes = (count) => rows(Array(count).fill('10,10,20,20'));
const images = (folder, count, digits, first = 1) =>
  Object.fromEntries(
    range(count, first).map((n) => [`${folder}/${String(n).padStart(digits, '0')}.jpg`, '']),
  );
const namesOf = ({ sequences }) => sequences.map(({ name }) => name);

/** Each sequence's first and last image. */
async function spans(root, options) {
  const { sequences } = await openDataset(root, options);
  const spanOf = async ({ name, footage }) => {
    const paths = await footage();
    return [name, `${relative(root, paths[0])} to ${basename(paths.at(-1))}`];
  };
  return Object.fromEntries(await Promise.all(sequences.map(spanOf)));
}

test('UAV123 and UAV20L', async () => {
  const root = folderWith({
    'anno/UAV123/car16_1.txt': boxes(3),
    'anno/UAV123/car16_2.txt': boxes(3),
    'anno/UAV123/att/car16_1.txt': '1,0,0,0,0,0,0,0,0,0,0,1',
    'anno/UAV20L/car16.txt': boxes(420),
    ...images('data_seq/UAV123/car16', 420, 6),
  });
  expect(await spans(root)).toEqual({
    car16_1: 'data_seq/UAV123/car16/000001.jpg to 000003.jpg',
    car16_2: 'data_seq/UAV123/car16/000415.jpg to 000417.jpg',
  });
  expect(await spans(root, { subset: 'UAV20L' })).toEqual({
    car16: 'data_seq/UAV123/car16/000001.jpg to 000420.jpg',
  });
  expect((await openDataset(root)).sequences[0].attributes).toEqual([
    'scale variation',
    'similar object',
  ]);
  expect(namesOf(await openDataset(join(root, 'anno/UAV20L')))).toEqual(['car16']);
  await expect(openDataset(root, { subset: 'UAV30L' })).rejects.toThrow(/no subset UAV30L/);
});

test("UAV123 at 10 fps, by the published ranges or by the copy's own", async () => {
  const files = {
    'anno/UAV123_10fps/car16_2.txt': boxes(3),
    ...images('data_seq/UAV123_10fps/car16', 141, 6),
  };
  expect((await spans(folderWith(files))).car16_2).toMatch(
    /10fps\/car16\/000139.jpg to 000141.jpg/,
  );
  const script = String.raw`s = {struct('name','car16_2','path','D:\data_seq\UAV123_10fps\car16\','startFrame',7,'endFrame',9)};`;
  expect((await spans(folderWith({ ...files, 'configSeqs.m': script }))).car16_2).toMatch(
    /000007.jpg to 000009.jpg/,
  );
});

test("OTB's odd sequences", async () => {
  const root = folderWith({
    'BlurCar1/groundtruth_rect.txt': boxes(2),
    'David/groundtruth_rect.txt': boxes(2),
    'Human4/groundtruth_rect.1.txt': '',
    'Human4/groundtruth_rect.2.txt': boxes(2),
    'Jogging/groundtruth_rect.1.txt': boxes(2),
    'Jogging/groundtruth_rect.2.txt': boxes(2),
    'Tiger1/groundtruth_rect.txt': boxes(7),
    ...images('BlurCar1/img', 2, 4, 247),
    ...images('David/img', 301, 4),
    ...images('Human4/img', 2, 4),
    ...images('Jogging/img', 2, 4),
    ...images('Tiger1/img', 7, 4),
  });
  expect(await spans(root)).toEqual({
    BlurCar1: 'BlurCar1/img/0247.jpg to 0248.jpg',
    David: 'David/img/0300.jpg to 0301.jpg',
    Human4: 'Human4/img/0001.jpg to 0002.jpg',
    'Jogging.1': 'Jogging/img/0001.jpg to 0002.jpg',
    'Jogging.2': 'Jogging/img/0001.jpg to 0002.jpg',
    Tiger1: 'Tiger1/img/0001.jpg to 0007.jpg',
  });
  expect((await spans(root, { convention: 'pytracking' })).Tiger1).toBe(
    'Tiger1/img/0006.jpg to 0007.jpg',
  );

  const results = folderWith({
    'Jogging-1.txt': boxes(2),
    'Jogging_2.txt': boxes(2),
    'Human4-2.txt': boxes(2),
  });
  const [metrics] = await score(await openDataset(root, { only: ['Jog*', 'Human4'] }), [results]);
  expect(metrics.precision).toBe(1);
});

test("LaSOT's test set and flags", async () => {
  const root = folderWith({
    'testing_set.txt': 'bear-2\r\nbear-9\r\n',
    'bear/bear-1/groundtruth.txt': boxes(3),
    'bear/bear-1/full_occlusion.txt': '0,0,0',
    'bear/bear-2/groundtruth.txt': boxes(3),
    'bear/bear-2/full_occlusion.txt': '0,1,0',
    'bear/bear-2/out_of_view.txt': '0,0,1\n',
    ...images('bear/bear-2/img', 3, 8),
  });
  const { sequences } = await openDataset(root, { except: ['bear-9'] });
  expect(sequences).toMatchObject([
    { name: 'bear-2', benchmark: 'LaSOT', hidden: [false, true, true] },
  ]);
  expect(await sequences[0].footage()).toHaveLength(3);
  await expect(openDataset(root)).rejects.toThrow(/testing_set\.txt: names bear-9/);
});

test("GOT-10k's splits", async () => {
  const root = folderWith({
    'val/list.txt': 'GOT-10k_Val_000001\n',
    'val/GOT-10k_Val_000001/groundtruth.txt': boxes(3),
    'val/GOT-10k_Val_000001/cover.label': '8\n0\n1\n',
    'val/GOT-10k_Val_000001/meta_info.ini': '[METAINFO]\nanno_fps: 10Hz\nresolution: (1920, 1080)',
    'test/list.txt': 'GOT-10k_Test_000001\n',
    'test/GOT-10k_Test_000001/groundtruth.txt': boxes(1),
    ...images('test/GOT-10k_Test_000001', 4, 8),
  });
  expect(await openDataset(root)).toMatchObject({
    protocol: 'got10k',
    sequences: [{ hidden: [false, true, false], frameSize: { width: 1920, height: 1080 } }],
  });
  const withheld = await openDataset(root, { subset: 'test' });
  expect(await withheld.sequences[0].footage()).toHaveLength(4);
  await expect(score(withheld, [root])).rejects.toThrow(/only the benchmark's server/);
});

test("VOT's polygons, and a count of images that differs", async () => {
  const polygons = rows(Array(2).fill('10,0,20,10,10,20,0,10'));
  const root = folderWith({
    'list.txt': 'bag\nball\n',
    'bag/groundtruth.txt': polygons,
    'ball/groundtruth.txt': polygons,
    ...images('bag/color', 2, 8),
    ...images('ball', 3, 8),
  });
  const {
    protocol,
    sequences: [bag, ball],
  } = await openDataset(root);
  expect([protocol, bag.truth[0]]).toEqual(['vot', { x: 0, y: 0, width: 20, height: 20 }]);
  expect(await bag.footage()).toHaveLength(2);
  await expect(ball.footage()).rejects.toThrow(
    /ball\/groundtruth\.txt: has 2 rows, but there are 3 frames/,
  );
});

test('patterns and shards', async () => {
  const all = ['a.b', 'axb', 'car2', 'car10', 'cart'];
  const root = folderWith(
    Object.fromEntries(all.map((name) => [`${name}/groundtruth.txt`, boxes(1)])),
  );
  const chosen = async (options) => namesOf(await openDataset(root, options));
  expect(await chosen({ only: ['car*', 'a.b'], except: ['car?'] })).toEqual(['a.b', 'car10']);
  expect(await chosen({ shard: { index: 1, count: 2 } })).toEqual(['a.b', 'car2', 'cart']);
  expect(await chosen({ shard: { index: 2, count: 2 } })).toEqual(['axb', 'car10']);
  await expect(chosen({ except: ['bike*'] })).rejects.toThrow(/No sequence matches bike\*/);
  expect(namesOf(await openDataset(join(root, 'cart')))).toEqual(['cart']);
});

test('folders that are no data set', async () => {
  const twice = folderWith({ 'x/a/groundtruth.txt': boxes(1), 'y/a/groundtruth.txt': boxes(1) });
  await expect(openDataset(twice)).rejects.toThrow(/two sequences named a/);
  await expect(openDataset(folderWith({ 'a.txt': boxes(1) }))).rejects.toThrow(/not a data set/);
  await expect(openDataset(join(twice, 'z'))).rejects.toThrow(/no such folder/);
});

test('clips are found under other names, and a folder that is left out is named', async () => {
  const root = folderWith({
    'a/GroundTruth.txt': '1,1,2,2',
    'a/video.ts': '',
    'a/tracked.mp4': '',
    'b/ground_truth.txt': '1,1,2,2',
    'b/flight.MTS': '',
    'b/tracked.mp4': '',
    'c/labels.txt': '1,1,2,2',
    'c/video.mp4': '',
  });
  const { sequences, notices } = await openDataset(root);
  expect(await Promise.all(sequences.map((sequence) => sequence.footage()))).toEqual([
    join(root, 'a/video.ts'),
    join(root, 'b/flight.MTS'),
  ]);
  expect(notices).toEqual([
    `${join(root, 'c')} is left out: it has footage, but no groundtruth.txt`,
  ]);
});

test.for([
  [['tracked.mp4', 'flight.xyz'], /holds tracked\.mp4, which is named like a rendering/],
  [['flight.mp4', 'result.mp4'], /holds flight\.mp4, result\.mp4, so the footage is in doubt/],
  [['img/1.jpg', 'img/2.jpg', 'result.mp4'], /holds result\.mp4, 2 images, so/],
  [['1.jpg', '2.jpg', 'tracked.mp4'], /has 3 rows, but there are 2 frames/],
])('a rendering is never taken for the footage among %j', async ([files, message]) => {
  const root = folderWith({
    'groundtruth.txt': '1,1,2,2\n'.repeat(3),
    ...Object.fromEntries(files.map((file) => [file, ''])),
  });
  await expect((await openDataset(root)).sequences[0].footage()).rejects.toThrow(message);
});
