import { existsSync } from 'node:fs';
import { connect } from 'node:net';
import { chromium } from 'playwright-core';
import { expect, onTestFinished, test, vi } from 'vitest';
import { serveConsole } from '../../lib/patrol/index.js';
import { need } from '../support/shared.js';
import { rig } from './rig.js';

const executablePath = process.env.KESTREL_CHROMIUM ?? '/usr/bin/chromium';
const MARKUP = '<img src=x onerror="alert(1)">';

async function served() {
  const flight = await rig();
  const { url, close } = await serveConsole(flight.patrol);
  onTestFinished(close);
  await flight.run(0.1);
  const { origin, port, searchParams } = new URL(url);
  const token = searchParams.get('token');
  const ask = (path, body?, given = token) =>
    fetch(origin + path, {
      method: body ? 'POST' : 'GET',
      body,
      headers: given ? { authorization: `Bearer ${given}` } : {},
    });
  return { ...flight, url, origin, port, token, ask };
}

test('it listens on loopback, and every request needs the token', async () => {
  const { origin, ask, token, patrol, follow } = await served();
  await follow();
  expect(origin).toMatch(/^http:\/\/127\.0\.0\.1:/);
  for (const given of ['', token.slice(1), `${token}x`]) {
    for (const path of ['/', '/state', '/picture', '/other'])
      expect((await ask(path, undefined, given)).status).toBe(401);
    for (const path of ['/pick', '/follow', '/stop', '/resume'])
      expect((await ask(path, '{}', given)).status).toBe(401);
  }
  expect(patrol.state.phase).toBe('following');
  await expect(serveConsole(patrol, { token: 'short' })).rejects.toThrow(/16 to 256/);
});

test('malformed requests change nothing', async () => {
  const { ask, patrol, follow, run } = await served();
  await follow();
  const { consent } = patrol.state;
  const pick = (frame, target) => JSON.stringify({ frame, target });
  for (const [path, body, status] of [
    ['/pick', '{', 400],
    ['/pick', 'null', 400],
    ['/pick', pick(100, { x: '1', y: 1 }), 400],
    ['/pick', pick(100, { x: 1, y: 1, width: -1, height: 1 }), 400],
    ['/pick', pick(100, { x: 9999, y: 1 }), 400],
    ['/pick', pick(9999, { x: 1, y: 1 }), 409],
    ['/follow', '{}', 400],
    ['/follow', '{"target":2}', 409],
    ['/stop', '[]', 400],
    ['/stop', `{}${' '.repeat(5000)}`, 413],
    ['/stop', undefined, 404],
  ]) {
    expect([path, body, (await ask(path, body)).status]).toEqual([path, body, status]);
  }
  expect(patrol.state.consent).toBe(consent);
  await run(0.1);
  expect(patrol.state).toMatchObject({ phase: 'following', target: { id: 1 } });
});

test('a viewer that reads nothing holds up neither the tracker nor another viewer', async () => {
  const { ask, port, token, pick, run, script } = await served();
  await pick();
  const stuck = connect(Number(port), '127.0.0.1')
    .pause()
    .on('error', () => {});
  onTestFinished(() => void stuck.destroy());
  stuck.write(`GET /picture?token=${token} HTTP/1.1\r\nHost: x\r\n\r\n`.repeat(8));
  const before = script.picks[0].updates.length;
  await run(2);
  expect(script.picks[0].updates.length - before).toBe(40);
  const { frame } = JSON.parse((await ask('/picture')).headers.get('kestrel-picture'));
  expect(frame + 1).toBe(script.picks[0].updates.at(-1));
});

test('in a browser: drag on the frame that was seen, follow, stop, click and resume', async (context) => {
  need(context, existsSync(executablePath), executablePath);
  const { url, origin, patrol, script, run, mode, faults } = await served();
  const browser = await chromium.launch({ executablePath });
  onTestFinished(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 1200, height: 700 } });
  const [requests, errors] = [[], []];
  page.on('request', (request) => requests.push(request.url()));
  page.on('pageerror', (error) => errors.push(error));
  page.on('console', (message) => message.type() === 'error' && errors.push(message.text()));
  await page.goto(url);
  const shows = (id, text) => page.locator(id, { hasText: text }).waitFor();
  const eventually = (check) => vi.waitFor(check, { timeout: 20_000 });

  const video = page.locator('#video[data-frame]');
  const seen = Number(await video.getAttribute('data-frame'));
  const { x, y, width, height } = await video.boundingBox();
  await page.mouse.move(x + width / 4, y + height / 2);
  await page.mouse.down();
  const newer = page.waitForResponse(/picture/);
  await run(2);
  await newer;
  await page.mouse.move(x + width / 2, y + height / 4);
  await page.mouse.up();
  await eventually(() => expect(script.picks).toHaveLength(1));
  const near = (value) => expect.closeTo(value, -0.5);
  expect(script.picks[0]).toMatchObject({
    frame: seen + 1,
    target: { x: near(160), y: near(90), width: near(160), height: near(90) },
  });

  await run(0.5);
  await shows('#status', 'tracking');
  await shows('#confidence', '0.90');
  await page.click('#follow');
  await shows('#phase', 'engaging');
  await run(1);
  await shows('#phase', 'following');
  await page.click('#stop');
  await shows('#phase', 'holding');
  await run(0.5);
  expect(mode()).toBe('Brake');

  await page.mouse.click(x + width / 2, y + height / 2);
  await eventually(() => expect(script.picks[1].target).toEqual({ x: near(320), y: near(180) }));
  await page.click('#resume');
  await shows('#events', /resumed \(console 127\.0\.0\.1\)/);
  await run(0.5);
  await shows('#vehicle', 'Auto');

  patrol.pick({ x: 1, y: 1 }, { by: MARKUP });
  await shows('#events', MARKUP);
  faults.video = 'frozen';
  await run(1.5);
  await shows('#alarm', 'No video');
  await page.setViewportSize({ width: 400, height: 800 });
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(400);
  expect(requests.filter((address) => !address.startsWith(origin))).toEqual([]);
  expect(errors).toEqual([]);
});
