import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';
import { expect, onTestFinished, test } from 'vitest';
import { evaluate, openDataset, score, writeReport } from '../../lib/eval/index.js';
import { need } from '../support/shared.js';
import { clips, film, folderWith, range, rows, squareAt, squareEngine } from './fixtures.js';

const executablePath = process.env.KESTREL_CHROMIUM ?? '/usr/bin/chromium';
const MARKUP = '<img src=x onerror="alert(1)">';

/** Runs two trackers, and opens their report. */
async function openReport(context, dataset, options) {
  need(context, existsSync(executablePath), executablePath);
  const root = folderWith();
  const folders = [join(root, 'steady'), join(root, MARKUP)];
  for (const [i, out] of folders.entries()) {
    await evaluate(dataset, {
      engine: squareEngine(),
      out,
      tracker: { jitter: 3 * i, blindAt: i ? [3, 4, 5, 8] : [] },
    });
  }
  const path = join(root, 'report.html');
  await writeReport(path, dataset, await score(dataset, folders), options);

  const browser = await chromium.launch({ executablePath });
  onTestFinished(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 400, height: 800 } });
  const requests = [];
  page.on('request', (request) => requests.push(request.url()));
  await page.goto(pathToFileURL(path).href);
  expect(requests.filter((url) => !url.startsWith('data:'))).toEqual([pathToFileURL(path).href]);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(400);
  return page;
}

/** For each still, the brightness of its picture just inside the annotation's left and right sides. */
function brightnessInBoxes(page) {
  return page.locator('.strip svg').evaluateAll((stills) =>
    Promise.all(
      stills.map(async (svg) => {
        const [view, truth] = [svg.viewBox.baseVal, svg.querySelector('rect').getBBox()];
        const image = Object.assign(new Image(), { src: svg.querySelector('image').href.baseVal });
        await image.decode();
        const canvas = new OffscreenCanvas(2000, 2000).getContext('2d');
        canvas.drawImage(image, view.x, view.y, view.width, view.height);
        const at = (x) => canvas.getImageData(x, truth.y + truth.height / 2, 1, 1).data[0];
        return Math.min(at(truth.x + 1), at(truth.x + truth.width - 2));
      }),
    ),
  );
}

test('the one-pass report stands alone, draws the right frames and keeps names as text', async (context) => {
  const page = await openReport(context, await openDataset(clips({ a: 20, [MARKUP]: 11, c: 9 })), {
    strips: 2,
  });
  expect(await page.locator('.plots figcaption').allTextContents()).toEqual([
    'Success',
    'Precision',
    'Normalised precision',
    'Success against speed',
    'Calibration',
  ]);
  expect(
    await page.locator('.plots figure').first().locator('[aria-label=line] path').count(),
  ).toBe(2);
  expect(await page.locator('.plots .legend').first().textContent()).toContain('steady [95.2]');
  expect(await page.locator('img').count()).toBe(0);
  expect(await page.locator('table').last().locator('td:first-child').allTextContents()).toEqual([
    MARKUP,
    'a',
    'c',
  ]);
  expect(await page.locator('.strip').first().locator('figcaption').allTextContents()).toEqual([
    'frame 0',
    'frame 4tracking 0.95lost 0.05: not held, frames 3 to 5',
    'frame 8tracking 0.95lost 0.05: not held, frames 8 to 8',
  ]);
  expect(await page.locator('.strip rect').count()).toBe(2 * 3 * 3);
  expect(await page.locator('dt').allTextContents()).toContain('off target');
  expect(Math.min(...(await brightnessInBoxes(page)))).toBeGreaterThan(200);
});

test('the VOT report plots EAO against speed, with strips from images', async (context) => {
  const root = folderWith({ 'a/groundtruth.txt': rows(range(110).map(squareAt)) });
  film(join(root, 'a/%08d.jpg'), 110);
  const page = await openReport(context, await openDataset(root, { protocol: 'vot' }));
  const plot = page.locator('.plots figure', { hasText: 'EAO against speed' });
  expect(await plot.locator('circle').count()).toBe(2);
  const brightness = await brightnessInBoxes(page);
  expect(brightness).toHaveLength(4);
  expect(Math.min(...brightness)).toBeGreaterThan(200);
});

test('a report replaces an earlier one, but no input', async () => {
  const root = folderWith({
    'set/a/groundtruth.txt': '1,1,2,2',
    'set/a/video.mp4': '\0\0\0 ftyp',
    'results/a.txt': '1,1,2,2',
  });
  const dataset = await openDataset(join(root, 'set'));
  const scores = await score(dataset, [join(root, 'results')]);
  const write = (file) => writeReport(join(root, file), dataset, scores, { strips: 0 });
  for (const file of ['set/a/groundtruth.txt', 'set/a/video.mp4', 'results/a.txt']) {
    const before = readFileSync(join(root, file));
    await expect(write(file)).rejects.toThrow(`${file}: it exists and is not an HTML page`);
    expect(readFileSync(join(root, file))).toEqual(before);
  }
  await write('report.html');
  await write('report.html');
});
