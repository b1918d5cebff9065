import { once } from 'node:events';
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { eventually, LAPTOP, openConsole } from './browser.js';
import { gate } from './relay.js';

test('Stop holds a drone that is on its mission, and Resume hands it back', async (context) => {
  const { page, shows, mode } = await openConsole(context);
  expect(mode()).toBe('Auto');
  await page.tap('#stop');
  await shows('#outcome', 'Stop confirmed');
  await shows('#phase', 'holding');
  await shows('#vehicle', 'Brake');
  await page.tap('#resume');
  await shows('#vehicle', 'Auto');
  await shows('#events', 'resumed (console 127.0.0.1)');
});

test('Esc holds it too, as does the keyboard on the button', async (context) => {
  const { page, shows } = await openConsole(context, { device: LAPTOP });
  await page.keyboard.press('Escape');
  await shows('#vehicle', 'Brake');
  await page.click('#resume');
  await shows('#vehicle', 'Auto');
  await page.press('#stop', 'Enter');
  await shows('#vehicle', 'Brake');
});

test('Stop works while another finger is on the picture', async (context) => {
  const { page, fingers, onScreen, shows, script } = await openConsole(context, {
    following: true,
  });
  const [resting, { x, y }] = [
    await onScreen({ x: 100, y: 100 }),
    await page.locator('#stop').boundingBox(),
  ];
  await fingers.down(resting);
  await fingers.down(resting, { x: x + 20, y: y + 20 });
  await shows('#outcome', 'Stop confirmed');
  await fingers.up();
  await shows('#vehicle', 'Brake');
  await page.tap('#resume');
  await shows('#vehicle', 'Auto');
  expect(script.picks).toHaveLength(1);
});

test('without --allow-motion, Stop says why the drone flies on', async (context) => {
  const { page, shows, sent } = await openConsole(context, { allowMotion: false });
  await page.tap('#stop');
  await shows('#outcome', /did not hold the drone: .*--allow-motion/);
  expect(sent).toEqual([]);
});

test('Stop leaves a pilot, a Return and a landing alone, and says so', async (context) => {
  const { page, shows, autopilot, sent } = await openConsole(context);
  for (const [number, name] of [
    [5, 'Loiter'],
    [6, 'RTL'],
    [9, 'Land'],
  ] as const) {
    autopilot.mode = number;
    await shows('#vehicle', name);
    await page.tap('#stop');
    await shows('#outcome', new RegExp(`did not hold the drone: .*${name}`));
  }
  expect(sent.filter(({ kind }) => kind === 'mode')).toEqual([]);
});

test('Stop is sent again until it is confirmed, and a tap meanwhile does not replace it', async (context) => {
  const { page, fingers, onScreen, shows, link, patrol, script } = await openConsole(context, {
    following: true,
  });
  let tries = 0;
  link.onRequest = ({ path }) => {
    if (path === '/stop') tries++;
    throw new Error('the link is down');
  };
  await page.tap('#stop');
  await shows('#stop', 'Stopping…');
  await eventually(() => expect(tries).toBeGreaterThan(3));
  await shows('#outcome', 'Stopping…');
  expect(patrol.state.phase).toBe('following');

  const stops = gate();
  link.onRequest = ({ path }) => path === '/stop' && stops.opened;
  await fingers.tap(await onScreen({ x: 100, y: 100 }));
  await shows('#age', 'Live');
  stops.open();
  await shows('#outcome', 'Stop confirmed');
  await shows('#vehicle', 'Brake');
  expect(script.picks).toHaveLength(1);
});

test('Stop is confirmed when every reply takes 2.3 s', async (context) => {
  const { page, shows, link, mode } = await openConsole(context, { following: true });
  link.onReply = () => sleep(2300);
  await page.tap('#stop');
  await shows('#stop', 'Stopping…');
  await shows('#outcome', 'Stop confirmed');
  await eventually(() => expect(mode()).toBe('Brake'));
});

test('a copy of Stop that arrives after Resume undoes nothing', async (context) => {
  const { page, shows, link, skip, mode } = await openConsole(context, { following: true });
  const first = gate();
  let tries = 0;
  link.onRequest = ({ path }) => path === '/stop' && tries++ === 0 && first.opened;
  await page.tap('#stop');
  await shows('#vehicle', 'Brake');
  await page.tap('#resume');
  await shows('#vehicle', 'Auto');
  first.open();
  await eventually(() => expect(link.orders.at(-1).path).toBe('/stop'));
  await skip(1);
  expect(mode()).toBe('Auto');
});

test("a late Stop does not undo another operator's later order, and says so", async (context) => {
  const { page, shows, link, skip, patrol, mode } = await openConsole(context, { following: true });
  const silence = gate();
  let pressed = Infinity;
  link.onRequest = ({ path, body }) => {
    if (path === '/stop') pressed = JSON.parse(body).order.at;
    return silence.opened;
  };
  await page.tap('#stop');
  await eventually(() => expect(patrol.state.uptime).toBeGreaterThan(pressed));
  patrol.resume();
  silence.open();
  await shows('#outcome', /did not hold the drone: .*later order/);
  await skip(1);
  expect(mode()).toBe('Auto');
});

test('a Resume that arrives after Stop does not undo it', async (context) => {
  const { page, shows, link, skip, mode } = await openConsole(context, { following: true });
  const late = gate();
  link.onRequest = ({ path }) => path === '/resume' && late.opened;
  await page.tap('#resume');
  await page.tap('#stop');
  await shows('#vehicle', 'Brake');
  late.open();
  await eventually(() => expect(link.orders.at(-1).path).toBe('/resume'));
  await skip(1);
  expect(mode()).toBe('Brake');
});

test('a hidden tab asks for nothing, which leaves the connections to Stop', async (context) => {
  const { page, shows, link } = await openConsole(context);
  await page.evaluate(() => Object.defineProperty(document, 'hidden', { value: true }));
  await shows('#age', /Not live · [2-9]/);
  const paths = new Set<string>();
  link.onRequest = ({ path }) => paths.add(path);
  await page.tap('#stop');
  await shows('#outcome', 'Stop confirmed');
  expect([...paths]).toEqual(['/stop']);
});

test.for([64, 300])('Stop gets through past %i idle connections', async (count, context) => {
  const { page, shows, link } = await openConsole(context, { following: true });
  const idle = [];
  onTestFinished(() => idle.forEach((socket) => socket.destroy()));
  while (idle.length < count) {
    idle.push(connect(Number(link.to), '127.0.0.1').on('error', () => {}));
    await once(idle.at(-1).resume(), 'connect');
  }
  // The relay opens a new connection for each request.
  await page.tap('#stop');
  await shows('#outcome', 'Stop confirmed');
  await eventually(() => expect(idle.filter(({ closed }) => !closed).length).toBeLessThan(129));
});
