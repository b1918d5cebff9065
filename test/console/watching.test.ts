import { expect, onTestFinished, test } from 'vitest';
import { PERSON, person, SIZE, YARD } from '../evidence/camera.js';
import { fixedCamera } from '../evidence/support.js';
import { eventually, LAPTOP, openConsole, openPage, placeOnScreen } from './browser.js';

test('on a fixed camera an alert shows as text, and an object is picked by a click or from its alert', async (context) => {
  const { run, url, patrol } = await fixedCamera({ evidence: { video: false } });
  const outside = { ...PERSON, x: 260 };
  const { page, shows } = await openPage(context, url, LAPTOP);
  let running = true;
  const frames = (async () => {
    while (running)
      await Promise.all([run(0.1, [person(), person(1, outside)]), page.waitForTimeout(100)]);
  })();
  onTestFinished(() => ((running = false), frames));
  await shows('#alert', `Alert: Person in ${YARD.name}`);
  await shows('#alerts', '=1+1 <b>');
  await shows('#age', 'Live');
  await page.locator('#alarm').waitFor({ state: 'hidden' });
  for (const id of ['#follow', '#map', '#standing'])
    expect(await page.locator(id).isVisible(), id).toBe(false);

  const { x, y } = await placeOnScreen(page, SIZE, { x: 262, y: 65 });
  await page.mouse.click(x, y);
  await eventually(() => expect(patrol.state.target?.box).toEqual(outside));
  await page.getByRole('button', { name: 'Pick' }).click();
  await eventually(() => expect(patrol.state.target?.box).toEqual(PERSON));
  await page.locator('#alerts a').click();
  await shows('dd', 'still open');
});

test('a crowd does not make a picture too large a header for other clients', async () => {
  const { run, ask } = await fixedCamera({ evidence: { video: false }, watch: {} });
  await run(
    0.5,
    Array.from({ length: 500 }, (_, id) => person(id, { ...PERSON, x: id / 3 })),
  );
  expect(JSON.parse((await ask('picture')).headers.get('kestrel-picture')).objects).toHaveLength(
    100,
  );
});

test('Stop switches unattended following off, and the switch puts it on again', async (context) => {
  const zone = { name: 'Meadow', centre: { latitude: 47.3977, longitude: 8.5456 }, radius: 100 };
  const config = {
    watch: { zones: [zone], rules: [{ name: 'Anyone' }] },
    unattended: { zones: ['Meadow'] },
  };
  const { page, shows, patrol } = await openConsole(context, { config });
  const toggle = (checked: boolean) =>
    page.getByRole('switch', { name: 'Unattended following', checked });
  await toggle(true).waitFor();
  await page.tap('#stop');
  await shows('#standing-note', /^Off: /);
  await toggle(false).tap();
  await eventually(() => expect(patrol.state.unattended.on).toBe(true));
  await toggle(true).tap();
  await shows('#events', 'unattended-off it was switched off');
  expect(patrol.state.unattended.on).toBe(false);
});
