import { expect, test } from 'vitest';
import { eventually, LAPTOP, openConsole } from './browser.js';

const near = (values: Record<string, number>) =>
  Object.fromEntries(Object.entries(values).map(([key, n]) => [key, expect.closeTo(n, -0.7)]));
const MIDDLE = { x: 320, y: 180 };

test('a pinch zooms and a swipe pans, and following goes on', async (context) => {
  const { page, fingers, onScreen, shows, hides, script, patrol, link } = await openConsole(
    context,
    { following: true },
  );
  const middle = await onScreen(MIDDLE);
  const right = (by: number) => ({ x: middle.x + by, y: middle.y });
  const scale = (await onScreen({ x: 321, y: 180 })).x - middle.x;
  await fingers.drag([middle], [right(90)]);
  await fingers.drag([right(-30), right(30)], [right(-120), right(120)]);
  await shows('#zoom', '4.0×');
  await fingers.drag([right(60)], [right(-60)]);
  await fingers.down(middle);
  await fingers.down(middle, right(50));
  await fingers.up();
  expect(patrol.state).toMatchObject({ phase: 'following', target: { id: 1 } });

  await fingers.tap(middle);
  await eventually(() => expect(script.picks).toHaveLength(2));
  expect(script.picks[1].target).toEqual(near({ x: 320 + 120 / (4 * scale), y: 180 }));
  await eventually(() => expect(link.orders).toHaveLength(1));
  await page.tap('#zoom');
  await hides('#zoom');
});

test('a tap that slips is a tap, and one beside the picture is nothing', async (context) => {
  const { fingers, onScreen, script, link } = await openConsole(context);
  await fingers.tap(await onScreen({ x: 320, y: -30 }));
  const from = await onScreen({ x: 200, y: 100 });
  await fingers.drag([from], [{ x: from.x + 14, y: from.y + 11 }]);
  await eventually(() => expect(script.picks).toHaveLength(1));
  expect(script.picks[0].target).toEqual(near({ x: 200, y: 100 }));
  await eventually(() => expect(link.orders).toHaveLength(1));
});

test('after Draw box, a finger draws one box', async (context) => {
  const { page, fingers, onScreen, script } = await openConsole(context);
  await page.tap('#draw');
  await fingers.drag([await onScreen({ x: 100, y: 80 })], [await onScreen({ x: 180, y: 200 })]);
  await eventually(() => expect(script.picks).toHaveLength(1));
  expect(script.picks[0].target).toEqual(near({ x: 100, y: 80, width: 80, height: 120 }));
  expect(await page.getAttribute('#draw', 'aria-pressed')).toBe('false');
});

test('a press holds the picture, says so, and picks on the frame that was seen', async (context) => {
  const { page, onScreen, shows, script, patrol, link } = await openConsole(context, {
    device: LAPTOP,
  });
  let newest = 0;
  patrol.on('view', ({ shot }) => (newest = shot.id));
  const [from, to] = [await onScreen({ x: 160, y: 180 }), await onScreen({ x: 320, y: 90 })];
  await page.mouse.move(from.x, from.y);
  await page.mouse.down();
  await shows('#age', 'Picture held');
  const pressed = newest;
  await shows('#age', /Picture held · [1-9]\.\d s old/);
  await page.mouse.move(to.x, to.y);
  await page.mouse.up();
  await eventually(() => expect(script.picks).toHaveLength(1));
  expect(script.picks[0].target).toEqual(near({ x: 160, y: 90, width: 160, height: 90 }));
  await eventually(() => expect(link.orders).toHaveLength(1));
  expect(JSON.parse(link.orders[0].body).frame).toBeLessThanOrEqual(pressed);
  await shows('#age', 'Live');
});

test('Esc in a drag only cancels the drag, even if the key is held', async (context) => {
  const { page, onScreen, shows, patrol, link } = await openConsole(context, {
    device: LAPTOP,
    following: true,
  });
  const { x, y } = await onScreen(MIDDLE);
  await page.mouse.move(x, y);
  await page.mouse.down();
  await page.mouse.move(x + 60, y + 60);
  await page.keyboard.down('Escape');
  await page.keyboard.down('Escape');
  await page.keyboard.up('Escape');
  await shows('#age', 'Live');
  await page.mouse.move(x + 90, y + 90);
  await page.mouse.up();
  await page.click('#follow');
  await eventually(() => expect(link.orders.map(({ path }) => path)).toEqual(['/follow']));
  expect(patrol.state).toMatchObject({ phase: 'following', target: { id: 1 } });
});

test('the wheel zooms about the pointer, the right button pans, and a stroke is no pick', async (context) => {
  const { page, onScreen, shows, script } = await openConsole(context, { device: LAPTOP });
  const { x, y } = await onScreen({ x: 200, y: 120 });
  await page.mouse.move(x, y);
  await page.mouse.wheel(0, -300);
  await shows('#zoom', '2.0×');
  for (const [button, by] of [
    ['right', 50],
    ['left', 150],
  ] as const) {
    await page.mouse.down({ button });
    await page.mouse.move(x + by, y + 30);
    await page.mouse.up({ button });
  }
  await page.mouse.click(x + 50, y + 30);
  await eventually(() => expect(script.picks).toHaveLength(1));
  expect(script.picks[0].target).toEqual(near({ x: 200, y: 120 }));
});
