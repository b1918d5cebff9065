import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Browser, chromium, type Page } from 'playwright-core';
import { afterAll, expect, onTestFinished, type TestContext, vi } from 'vitest';
import { serveConsole } from '../../lib/patrol/index.js';
import { PICTURE } from '../../lib/patrol/sim/simulation.js';
import type { Extent, Point } from '../../lib/support/box.js';
import { rig } from '../patrol/rig.js';
import { need } from '../support/shared.js';
import { relayTo } from './relay.js';

const executablePath = process.env.KESTREL_CHROMIUM ?? '/usr/bin/chromium';
const PATIENCE_MS = 30_000;

export const LAPTOP = { viewport: { width: 1280, height: 720 } };
export const phone = (width: number, height: number) => ({
  viewport: { width, height },
  hasTouch: true,
  isMobile: true,
});

export const eventually = (check: () => unknown) => vi.waitFor(check, { timeout: PATIENCE_MS });

let browser: Promise<Browser> | undefined;
afterAll(async () => (await browser)?.close());

/** Fingers on the screen, by the browser's own touch input. */
async function fingersOn(page: Page) {
  const session = await page.context().newCDPSession(page);
  const send = (type: 'touchStart' | 'touchMove' | 'touchEnd', points: Point[]) =>
    session.send('Input.dispatchTouchEvent', {
      type,
      touchPoints: points.map((point, id) => ({ ...point, id })),
    });
  const down = (...points: Point[]) => send('touchStart', points);
  const up = () => send('touchEnd', []);
  async function drag(from: Point[], to: Point[]) {
    await down(...from);
    for (const share of [0.25, 0.5, 0.75, 1]) {
      const between = ({ x, y }: Point, i: number) => ({
        x: x + (to[i].x - x) * share,
        y: y + (to[i].y - y) * share,
      });
      await send('touchMove', from.map(between));
    }
    await up();
  }
  return { down, up, drag, tap: (at: Point) => down(at).then(up) };
}

/** Keeps simulated time running, no faster than real time but for what `skip` asks. */
function keepFlying(run: (seconds: number) => Promise<void>) {
  let [flying, turn] = [true, Promise.resolve()];
  const skip = (seconds: number) => (turn = turn.then(() => run(seconds)));
  const done = (async () => {
    while (flying) await Promise.all([skip(0.1), sleep(100)]);
  })();
  onTestFinished(() => ((flying = false), done));
  return skip;
}

/** Opens a page, which must throw nothing and load nothing from elsewhere. */
export async function openPage(context: TestContext, url: string, device: object) {
  need(context, existsSync(executablePath), executablePath);
  const address = new URL(url);
  const page = await (await (browser ??= chromium.launch({ executablePath }))).newPage(device);
  page.setDefaultTimeout(PATIENCE_MS);
  const faults: unknown[] = [];
  page.on('pageerror', (error) => faults.push(error));
  page.on('console', (line) => /Security Policy/.test(line.text()) && faults.push(line.text()));
  page.on('request', (sent) => sent.url().startsWith(address.origin) || faults.push(sent.url()));
  onTestFinished(async () => {
    await page.context().close();
    expect(faults).toEqual([]);
  });
  const shows = (selector: string, hasText: string | RegExp) =>
    page.locator(selector, { hasText }).waitFor();
  await page.goto(address.href);
  return { page, shows };
}

/** Where a pixel of a frame is on the screen, while the whole picture is shown. */
export async function placeOnScreen(page: Page, size: Extent, { x, y }: Point): Promise<Point> {
  const box = await page.locator('#video').boundingBox();
  const scale = Math.min(box.width / size.width, box.height / size.height);
  return {
    x: box.x + box.width / 2 + (x - size.width / 2) * scale,
    y: box.y + box.height / 2 + (y - size.height / 2) * scale,
  };
}

/** The console of a simulated flight, open in a browser at the far end of a link. */
export async function openConsole(
  context: TestContext,
  { device = phone(390, 844) as object, following = false, ...options } = {},
) {
  const flight = await rig(options);
  const service = await serveConsole(flight.patrol);
  onTestFinished(service.close);
  if (following) await flight.follow();
  const skip = keepFlying(flight.run);
  const address = new URL(service.url);
  const link = await relayTo(address.port);
  address.port = String(link.port);

  const { page, shows } = await openPage(context, address.href, device);
  await shows('#age', 'Live');

  return {
    ...flight,
    service,
    skip,
    link,
    page,
    shows,
    fingers: await fingersOn(page),
    hides: (selector: string) => page.locator(selector).waitFor({ state: 'hidden' }),
    onScreen: (pixel: Point) => placeOnScreen(page, PICTURE, pixel),
    /** The colour in which an element is painted. */
    async hueOf(selector: string) {
      const colour = await page.$eval(selector, (element) => getComputedStyle(element).color);
      const [red, green, blue] = colour.match(/\d+/g).map(Number);
      if (green > 1.3 * Math.max(red, blue)) return 'green';
      if (Math.max(red, green, blue) - Math.min(red, green, blue) > 20) return 'other';
      return green < 160 ? 'grey' : 'white';
    },
  };
}
