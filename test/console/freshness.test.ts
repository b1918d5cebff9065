import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { serveConsole } from '../../lib/patrol/index.js';
import { eventually, openConsole } from './browser.js';
import { gate } from './relay.js';

const OF_THE_DRONE = ['#phase', '#vehicle', '#consent', '#distance', '#speed', '#height'];
const ALL = [...OF_THE_DRONE, '#status', '#confidence'];

test('a picture delayed by 2.3 s shows that age, and is never called live', async (context) => {
  const { page, shows, hides, link } = await openConsole(context, { following: true });
  let delivered = 0;
  link.onReply = async ({ path }) => {
    await sleep(2300);
    if (path.startsWith('/picture')) delivered++;
  };
  await eventually(() => expect(delivered).toBeGreaterThan(0));
  while (delivered < 3) {
    const [, age] = (await page.textContent('#age')).match(/^Not live · (.*) s old/);
    expect(Number(age)).toBeGreaterThanOrEqual(2.3);
    expect(await page.isVisible('#alarm')).toBe(true);
    expect(await page.isDisabled('#follow')).toBe(true);
    await sleep(100);
  }
  link.onReply = undefined;
  await shows('#age', 'Live · 0.');
  await hides('#alarm');
});

test("a picture's age includes the camera's latency", async (context) => {
  const { service, patrol } = await openConsole(context, { config: { camera: { latency: 0.4 } } });
  const { headers } = await fetch(service.url.replace('/?', '/picture?'));
  expect(patrol.config.camera.latency).toBe(0.4);
  expect(JSON.parse(headers.get('kestrel-picture')).age).toBeGreaterThanOrEqual(0.4);
});

test.for([
  ['the service pauses', '/', 'slow to answer'],
  ['only the pictures stall', '/picture', 'The picture is out of date'],
])('when %s, the warning comes within a second', async ([, stalled, warning], context) => {
  const { page, shows, link } = await openConsole(context);
  link.onRequest = ({ path }) => path.startsWith(stalled) && gate().opened;
  // The page's clock goes no further than that second, however slow this machine is.
  await page.evaluate(() => {
    const now = performance.now.bind(performance);
    const end = now() + 1001;
    performance.now = () => Math.min(now(), end);
    Date.now = () => 0;
  });
  await shows('#age', 'Not live');
  await shows('#alarm', warning);
});

test("a picture ages while the phone sleeps, though the browser's own clock stands still", async (context) => {
  const { page, shows, link } = await openConsole(context);
  link.onRequest = () => gate().opened;
  await page.evaluate(() => {
    const { now } = Date;
    Date.now = () => now() + 600_000;
  });
  await shows('#age', /Not live · 6\d\d s old/);
});

test('frozen video is announced', async (context) => {
  const { shows, faults } = await openConsole(context);
  faults.video = 'frozen';
  await shows('#alarm', 'No video');
  await shows('#age', 'Not live');
});

test('when the service goes away every value is grey, and a new token is explained', async (context) => {
  const { page, shows, hueOf, service, patrol, link } = await openConsole(context, {
    following: true,
  });
  await eventually(async () => expect(await hueOf('#phase')).toBe('green'));
  await eventually(async () => expect(await hueOf('#status')).toBe('green'));
  await service.close();
  await shows('#alarm', 'No connection to the drone');
  await shows('#advice', 'the pilot has to take over');
  for (const value of ALL) expect([value, await hueOf(value)]).toEqual([value, 'grey']);
  await shows('#age', 'Not live');
  expect(await page.$eval('#video', (video) => getComputedStyle(video).filter)).toMatch(/gray/);
  expect(await page.isDisabled('#follow')).toBe(true);

  const restarted = await serveConsole(patrol);
  onTestFinished(restarted.close);
  link.to = new URL(restarted.url).port;
  await shows('#alarm', 'restarted with a new token');
  await page.tap('#stop');
  await shows('#outcome', /Could not stop: .*token/);
});

test('when the autopilot falls silent its values are grey, before the service gives it up', async (context) => {
  const { page, shows, hides, hueOf, faults } = await openConsole(context, { following: true });
  faults.deaf = () => true;
  await shows('#alarm', 'The autopilot is not heard');
  expect(await page.textContent('#vehicle')).toMatch(/Guided/);
  for (const value of OF_THE_DRONE) expect([value, await hueOf(value)]).toEqual([value, 'grey']);
  await shows('#vehicle', 'No autopilot');
  faults.deaf = () => false;
  await hides('#alarm');
  await shows('#notice', /Following ended: .*link/);
  await eventually(async () => expect(await hueOf('#height')).toBe('white'));
});
