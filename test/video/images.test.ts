import { copyFileSync, mkdirSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { inOrder } from '../../lib/video/image-order.js';
import { ffmpeg, scratch } from '../support/files.js';
import { colourError, counting, numberOf, readAll, upTo } from './support.js';

const at = scratch();
beforeAll(() => {
  for (const type of ['jpg', 'png', 'bmp', 'tiff', 'pgm', 'ppm'])
    ffmpeg(counting(6), '-start_number 0', [at(`%d.${type}`)]);
  ffmpeg(counting(1, '32x32'), [at('small.jpg')]);
  ffmpeg(counting(1), '-lossless 1', [at('0.webp')]);
  writeFileSync(at('text'), 'not an image');
  writeFileSync(at('empty'), '');
});

/** A folder with copies of the made files under other names. */
function folderOf(files) {
  const folder = mkdtempSync(at("100%d it's-"));
  for (const [name, original] of Object.entries(files))
    copyFileSync(at(original), join(folder, name));
  return folder;
}

test('a folder is read in natural order, without its stray files', async () => {
  const folder = folderOf({
    '10.JPG': '2.jpg',
    '2.jpg': '1.jpg',
    '1.jpg': '0.jpg',
    '11.jpeg': '3.jpg',
    '._1.jpg': 'text',
    'groundtruth.txt': 'text',
    'Thumbs.db': 'text',
  });
  mkdirSync(join(folder, '3.jpg'));
  const { frames, states, error } = await readAll(folder);
  expect([frames.map(numberOf), error]).toEqual([upTo(4), undefined]);
  expect(frames[1].time).toBeUndefined();
  expect(states).toEqual([{ state: 'open', live: false, frames: 4 }]);
});

test('a list is read in its own order, whatever the types', async () => {
  const names = ['5.png', '3.jpg', '3.jpg', '0.bmp', '4.png', '1.tiff', '2.pgm', '3.ppm', '0.webp'];
  const { frames } = await readAll(names.map((name) => at(name)));
  expect(frames.map(numberOf)).toEqual([5, 3, 3, 0, 4, 1, 2, 3, 0]);
});

test('a long list loses no image between runs of the decoder', async () => {
  const numbers = upTo(1003).map((i) => i % 6);
  const { frames } = await readAll(numbers.map((number) => at(`${number}.jpg`)));
  expect(frames.map(numberOf)).toEqual(numbers);
});

test('one image is a video of one frame', async () => {
  const { frames } = await readAll(join(folderOf({ '%03d.png': '4.png' }), '%03d.png'));
  expect(frames.map(numberOf)).toEqual([4]);
});

test('images of every sampling, mixed, keep their colours', async () => {
  const kinds = [
    'yuvj420p.jpg',
    'yuvj422p.jpg',
    'yuvj444p.jpg',
    'rgb24.png',
    'rgba.png',
    'rgb48be.png',
  ];
  for (const name of kinds) {
    const input = '-f lavfi -i color=0xdc5a28:s=66x50:d=0.04,format=rgb24,crop=65:49';
    ffmpeg(input, `-q 1 -pix_fmt ${name.split('.')[0]}`, [at(name)]);
  }
  const { frames } = await readAll([...kinds, ...kinds.toReversed()].map((name) => at(name)));
  expect(frames).toHaveLength(12);
  for (const frame of frames) expect(colourError(frame, 40, 40, [220, 90, 40])).toBeLessThan(5);
});

test.each([
  ['text', /2\.jpg: it is damaged/],
  ['empty', /2\.jpg: it is damaged/],
  ['small.jpg', /2\.jpg: it is 32×32, but the images before it are 64×48/],
])('an image that is %s stops the reading there, and is named', async (bad, message) => {
  const folder = folderOf({ '0.jpg': '0.jpg', '1.jpg': '1.jpg', '2.jpg': bad, '3.jpg': '3.jpg' });
  const { frames, error } = await readAll(folder);
  expect(frames.map(numberOf)).toEqual([0, 1]);
  expect(error).toMatchObject({ code: 'VIDEO_FAILED', message: expect.stringMatching(message) });
});

test('a missing image and a folder with none are errors', async () => {
  const { frames, error } = await readAll([at('0.jpg'), at('gone.jpg'), at('1.jpg')]);
  expect(frames).toHaveLength(1);
  expect(error.message).toMatch(/gone\.jpg: there is no such file/);
  expect((await readAll(folderOf({ 'a.txt': 'text' }))).error.message).toMatch(/holds no images/);
});

test.each(['jpg', 'png', 'bmp', 'tiff', 'pgm', 'webp'])(
  'a %s that is cut short is named, and not filled in from an earlier image',
  async (type) => {
    const [whole, cut] = [at(`whole.${type}`), at(`cut.${type}`)];
    ffmpeg('-f lavfi -i testsrc2=s=160x120 -frames:v 1', [whole]);
    const bytes = readFileSync(whole);
    writeFileSync(cut, bytes.subarray(0, bytes.length * 0.7));
    const { frames, error } = await readAll([whole, whole, cut, whole]);
    expect(frames).toHaveLength(2);
    expect(error.message).toContain(`cut.${type}: it is damaged or cut short`);
  },
);

test('a JPEG that lacks only its end marker is whole', async () => {
  writeFileSync(at('unmarked.jpg'), readFileSync(at('3.jpg')).subarray(0, -2));
  expect((await readAll([at('unmarked.jpg')])).frames.map(numberOf)).toEqual([3]);
});

test.each([
  '1700000000 1700000000.05 1700000000.1 1700000000.15 1700000000.2 1700000001',
  't9s t9.05s t9.1s t9.95s t10s',
  '2026.01.05_12.30.15.05 2026.01.05_12.30.15.1 2026.01.05_12.30.15.15',
  'shot1.1 shot1.2 shot1.9 shot1.10 shot1.11 shot2.1',
  'frame.1 frame.2 frame.11',
  '1.050 1.100 1.150 2.000',
])('images are read in the order %s', (stems) => {
  const names = stems.split(' ').map((stem) => `${stem}.jpg`);
  expect(inOrder(names.toReversed())).toEqual(names);
});

test('names that may be counts or fractions are refused', async () => {
  const { error } = await readAll(folderOf({ '1.2.jpg': '0.jpg', '1.15.jpg': '1.jpg' }));
  expect(error.code).toBe('VIDEO_FAILED');
  expect(error.message).toContain('either 1.2.jpg or 1.15.jpg could come first');
});

test('a frame rate gives images times, and a start and an end', async () => {
  const paths = upTo(6).map((i) => at(`${i}.png`));
  const { frames } = await readAll(paths, undefined, { frameRate: 10, start: 0.3, end: 0.5 });
  expect(frames.map((f) => [numberOf(f), f.index, f.time])).toEqual([
    [3, 3, 0.3],
    [4, 4, 0.4],
  ]);
  expect((await readAll(paths, undefined, { start: 1 })).error.message).toMatch(
    /needs a frame rate/,
  );
});
