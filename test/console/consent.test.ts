import { expect, test } from 'vitest';
import { centreOf } from '../../lib/support/box.js';
import { eventually, openConsole } from './browser.js';

test('consent warns before it runs out, then gives the reason and the next step', async (context) => {
  const { page, fingers, onScreen, shows, hides, skip, patrol } = await openConsole(context, {
    config: { follow: { consentSeconds: 20 } },
  });
  await fingers.tap(await onScreen({ x: 320, y: 180 }));
  await shows('#status', 'tracking');
  await shows('#confidence', '0.90');
  await page.tap('#follow');
  await shows('#phase', 'following');
  await skip(patrol.state.consent - 15);
  await shows('#notice', /Consent ends in \d+ s/);
  await shows('#advice', 'Press Renew');
  await page.getByRole('button', { name: 'Renew' }).tap();
  await hides('#notice');
  await skip(20);
  await shows('#notice', /Following ended: .*(expired|ran out)/);
  await shows('#advice', 'Press Follow to go on');
});

test('a target that is found again needs Follow again, and the console says why', async (context) => {
  const { page, shows, hides, skip, script } = await openConsole(context, { following: true });
  script.status = 'lost';
  await shows('#advice', 'After a long gap, Follow is needed again');
  await skip(2.5);
  script.status = 'tracking';
  await shows('#notice', /Following ended: .*found again/);
  await shows('#advice', /someone else.*press Follow/);
  await page.tap('#follow');
  await shows('#phase', 'following');
  await hides('#notice');
});

test('after a search in vain, it says to pick again', async (context) => {
  const { shows, skip, script } = await openConsole(context, { following: true });
  script.status = 'lost';
  await skip(11);
  await shows('#notice', /Following ended: .*not found/);
  await shows('#advice', 'Pick the target again');
});

test('alternatives are drawn, and one tap near one chooses its box', async (context) => {
  const { page, fingers, onScreen, shows, script, patrol } = await openConsole(context, {
    following: true,
  });
  const [first, second] = [100, 135].map((x) => ({ x, y: 240, width: 12, height: 28 }));
  const bluePixels = () =>
    page.$eval('#video', (canvas: HTMLCanvasElement) => {
      const { data } = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
      return data.filter((red, i) => i % 4 === 0 && data[i + 2] > red + 100).length;
    });
  expect(await bluePixels()).toBe(0);
  script.status = 'uncertain';
  script.more = { alternatives: [first, second].map((box) => ({ box, probability: 0.3 })) };
  await shows('#advice', 'in a blue box, tap it');
  await eventually(async () => expect(await bluePixels()).toBeGreaterThan(50));
  await fingers.tap(await onScreen({ ...centreOf(second), x: second.x - 5 }));
  await eventually(() => expect(script.picks).toHaveLength(2));
  expect(script.picks[1].target).toEqual(second);
  expect(patrol.state.consent).toBeUndefined();
});

test('Follow is refused if the box moved to another object after the picture that was seen', async (context) => {
  const { page, shows, link, skip, script, patrol } = await openConsole(context);
  patrol.pick({ x: 320, y: 180 });
  link.onRequest = ({ path }) => path === '/follow' && ((script.more = { identity: 1 }), skip(0.2));
  await page.tap('#follow');
  await shows('#outcome', /Could not follow: .*someone else/);
  expect(patrol.state.consent).toBeUndefined();
});
