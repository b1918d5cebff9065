import { common, MavLinkProtocolV2, minimal } from 'node-mavlink';
import { expect, test } from 'vitest';
import { LAPTOP, openConsole, phone } from './browser.js';

const MARKUP = '<img src=x onerror="alert(1)">';

test('on every screen Stop is in view, large, and away from Resume', async (context) => {
  const { page, patrol, faults, shows } = await openConsole(context, { following: true });
  patrol.pick({ x: 1, y: 1 }, { by: 'long'.repeat(100) });
  faults.video = 'cut';
  await shows('#alarm', 'No video');
  const phones = [phone(844, 390), phone(390, 844), phone(568, 320), phone(320, 568)];
  for (const { viewport } of [...phones, phone(768, 1024), phone(1024, 768), LAPTOP]) {
    await page.setViewportSize(viewport);
    const [stop, resume, follow, video] = await Promise.all(
      ['#stop', '#resume', '#follow', '#video'].map((id) => page.locator(id).boundingBox()),
    );
    const size = JSON.stringify(viewport);
    for (const { x, y, width, height } of [stop, resume, follow, video]) {
      expect(Math.min(width, height), size).toBeGreaterThanOrEqual(48);
      expect(Math.min(x, y), size).toBeGreaterThanOrEqual(0);
      expect(x + width, size).toBeLessThanOrEqual(viewport.width);
      expect(y + height, size).toBeLessThanOrEqual(viewport.height);
    }
    expect(stop.x - (resume.x + resume.width), size).toBeGreaterThanOrEqual(96);
    expect(video.height, size).toBeGreaterThan(viewport.height / 3);
    await page.tap('#stop', { trial: true });
  }
});

test('it shows the system id and the zone of each time, and text stays text', async (context) => {
  const { page, shows, patrol } = await openConsole(context, {
    device: { ...LAPTOP, timezoneId: 'Asia/Tokyo' },
  });
  await shows('#vehicle', 'System 1 · ArduPilot · Auto · armed');
  const picked = new Promise<string>((resolve) => patrol.once('event', ({ utc }) => resolve(utc)));
  patrol.pick({ x: 1, y: 1 }, { by: MARKUP });
  await shows('#events', `${(await picked).slice(11, 19)} UTC picked`);
  await shows('#events', MARKUP);
  for (const time of await page.locator('time').allTextContents()) {
    expect(time).toMatch(/^(\d\d:\d\d:\d\d UTC|\d+ s after start)$/);
  }
});

test('a command that the autopilot refuses is shown', async (context) => {
  const { page, shows, autopilot } = await openConsole(context);
  autopilot.denied.add(common.MavCmd.DO_SET_MODE);
  await page.tap('#stop');
  await shows('#refused', 'Refused by the autopilot');
});

test('a second autopilot on the link is named', async (context) => {
  const { shows, inject } = await openConsole(context);
  const heartbeat = Object.assign(new minimal.Heartbeat(), {
    type: minimal.MavType.QUADROTOR,
    autopilot: minimal.MavAutopilot.ARDUPILOTMEGA,
  });
  inject(new MavLinkProtocolV2(7, 1).serialize(heartbeat, 0));
  await shows('#warnings', /\b1\b.*\b7\b/);
});

test('without the token, a page says what to do and takes the token', async (context) => {
  const { page, shows } = await openConsole(context);
  const { origin, searchParams } = new URL(page.url());
  for (const address of [origin, `${origin}/?token=old`]) {
    expect((await page.goto(address)).status()).toBe(401);
    await shows('h1', 'This console needs its token');
  }
  await page.getByLabel('paste the token').fill(searchParams.get('token'));
  await page.getByRole('button').tap();
  await shows('#age', 'Live');
});
