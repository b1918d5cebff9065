import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { packageRoot } from '../../lib/support/files.js';
import { person, YARD } from '../evidence/camera.js';
import { fixedCamera, storeIncident } from '../evidence/support.js';
import { folder as newFolder } from '../patrol/rig.js';
import { eventually, LAPTOP, openPage, phone } from './browser.js';

const reviewAt = (url: string, hash = '') => url.replace('/?', '/review?') + hash;

test('on a phone an incident plays, seeks and downloads, and its names stay text', async (context) => {
  const { run, end, url, get } = await fixedCamera();
  await run(6);
  await run(4, [person()]);
  await end();
  const [{ id, video }] = (await get('incidents')).items;
  const { page, shows } = await openPage(context, url, phone(320, 568));
  await page.getByRole('link', { name: 'Review' }).tap();
  await page.locator('.row', { hasText: `Person in ${YARD.name}` }).tap();
  await shows('dd', '=1+1 <b>');
  const player = page.locator('video');
  await eventually(async () =>
    expect(await player.evaluate((video) => video.duration)).toBeCloseTo(video.seconds, 0),
  );
  await player.evaluate((video) => ((video.currentTime = video.duration - 0.5), video.play()));
  await eventually(async () =>
    expect(await player.evaluate((video) => [video.ended, video.videoWidth])).toEqual([true, 320]),
  );
  expect(await page.locator('main').evaluate((main) => main.scrollWidth - main.clientWidth)).toBe(
    0,
  );

  const [download] = await Promise.all([
    page.waitForEvent('download'),
    page.getByText('Download').tap(),
  ]);
  expect(download.suggestedFilename()).toBe(`incident-${id}.zip`);
  expect(readFileSync(await download.path()).length).toBeGreaterThan(video.bytes);
  await page.getByRole('link', { name: 'Flight 1' }).tap();
  await shows('.events', YARD.name);
  await shows('main .row', YARD.name);
  expect(await page.locator('img[src="x"], dd b').count()).toBe(0);
});

test('of 1,000 incidents, a page is loaded at a time, and any is found by a search', async (context) => {
  const folder = newFolder();
  for (let serial = 1; serial <= 1000; serial++) storeIncident(folder, serial);
  const { url } = await fixedCamera({ watch: {} }, folder);
  const { page, shows } = await openPage(context, reviewAt(url), LAPTOP);
  await shows('#list', '1,000 incidents');
  expect(await page.locator('.row').count()).toBe(50);
  await page.locator('.row').last().scrollIntoViewIfNeeded();
  await shows('.row', 'rule-901-');
  const numbers = (await page.locator('.row').allTextContents()).map((text) =>
    Number(/rule-(\d+)/.exec(text)[1]),
  );
  expect(numbers).toEqual(Array.from({ length: 100 }, (_, i) => 1000 - i));
  await page.getByRole('searchbox').fill('PERSON rule-7-');
  await shows('#list .note', /^1 incident$/);
  await page.locator('.row').click();
  await shows('main', 'No video was recorded');
});

test('an event log of 0.1.0 shows whole, with its picture, box and paths', async (context) => {
  const folder = newFolder();
  cpSync(join(packageRoot, 'test/fixtures/0.1.0/log'), folder, { recursive: true });
  const { url, get } = await fixedCamera({ watch: {} }, folder);
  const { features } = (await get('flights/1')).paths;
  expect(
    features.map(({ properties, geometry }) => [properties.name, geometry.coordinates.length]),
  ).toEqual([
    ['drone', 7],
    ['target', 5],
  ]);
  const { page, shows } = await openPage(context, reviewAt(url, '#flights'), LAPTOP);
  await page.locator('.row', { hasText: 'Flight 12027-01-02 13:32:23 UTC · 6 s' }).click();
  await shows('.events', 'consent given for 120 s (simulated operator)');
  expect(await page.locator('.events li').count()).toBe(10);
  await page.locator('canvas').waitFor();
  await eventually(async () =>
    expect(await page.locator('figure img').evaluate((img) => img.naturalWidth)).toBe(640),
  );
  const [picture, box] = await Promise.all(
    ['figure img', '.box'].map((each) => page.locator(each).boundingBox()),
  );
  expect(((box.x - picture.x) * 640) / picture.width).toBeCloseTo(307.25, 0);
  expect(((box.y - picture.y) * 360) / picture.height).toBeCloseTo(128.5, 0);
});
