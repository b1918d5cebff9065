import { copyFileSync, mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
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
