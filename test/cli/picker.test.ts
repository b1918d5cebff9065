import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { expect, onTestFinished, test, type TestContext, vi } from 'vitest';
import { pickInBrowser } from '../../lib/cli/picker/server.js';
import { Engine } from '../../lib/index.js';
import { openStills } from '../../lib/video/stills.js';
import { LAPTOP, openPage, placeOnScreen } from '../console/browser.js';
import { KESTREL } from '../support/cli.js';
import { ffmpeg, scratch } from '../support/files.js';
import { need } from '../support/shared.js';
import { counting, numberOf } from '../video/support.js';

const at = scratch();
const newFolder = () => mkdtempSync(at('run-'));
const SIZE = { width: 320, height: 240 };
const PERSON = { x: 40, y: 50, width: 20, height: 40 };

async function startPicker(source: string, detect: () => Promise<unknown>) {
  const stopper = new AbortController();
  const { signal } = stopper;
  const stills = await openStills(source, {}, signal);
  let url: string;
  const onListening = (given) => (url = given);
  const picked = pickInBrowser({
    name: '<b>a</b>.mp4',
    stills,
    engine: { detect },
    signal,
    onListening,
  });
  onTestFinished(() => (stopper.abort(), picked.then(Boolean, Boolean)));
  return { picked, url: await vi.waitUntil(() => url, 30_000) };
}

test('the page scrubs, and gives clicked objects, boxes and points with their frame', async (context) => {
  ffmpeg(counting(50, '320x240'), '-g 10', [at('count.mp4')]);
  const other = { ...PERSON, x: 100 };
  const { picked, url } = await startPicker(at('count.mp4'), async () => [
    { box: PERSON },
    { box: other },
  ]);
  const { page, shows } = await openPage(context, url, LAPTOP);
  await shows('#name', '<b>a</b>.mp4');
  await page.locator('#position').fill('30');
  await page.keyboard.press('ArrowRight');
  await shows('#time', '00:01.24 / 00:01.96');
  await shows('#advice', 'Click the objects');

  const on = (x, y) =>
    placeOnScreen(page, SIZE, { x, y }).then(({ x, y }): [number, number] => [x, y]);
  for (const x of [110, 50, 110]) await page.mouse.click(...(await on(x, 60)));
  await page.mouse.move(...(await on(200, 100)));
  await page.mouse.down();
  await page.mouse.move(...(await on(240, 160)), { steps: 3 });
  await page.mouse.up();
  await page.mouse.click(...(await on(280, 30)));
  expect(await page.locator('#position').isDisabled()).toBe(true);
  await page.getByRole('button', { name: 'Track 3 targets' }).click();
  await shows('#advice', 'Tracking has started');

  const { frame, targets } = await picked;
  const near = (value) => expect.closeTo(value, -0.3);
  expect(numberOf(frame)).toBe(31);
  expect(targets).toEqual([
    PERSON,
    { x: near(200), y: near(100), width: near(40), height: near(60) },
    { x: near(280), y: near(30) },
  ]);
});

test('a request without the token, or with a bad target, starts nothing', async () => {
  ffmpeg(counting(2), [at('short.mp4')]);
  const { picked, url } = await startPicker(at('short.mp4'), async () => []);
  const { origin, search } = new URL(url);
  const start = async (targets, query = search, still = 1) =>
    (
      await fetch(`${origin}/start${query}`, {
        method: 'POST',
        body: JSON.stringify({ still, targets }),
      })
    ).status;
  await fetch(`${origin}/picture${search}&at=0`);
  expect(await start([{ x: 1, y: 1 }], '')).toBe(401);
  expect(await start([{ x: 1, y: 1 }], search, 7)).toBe(409);
  expect(await start([{ x: 900, y: 1 }])).toBe(400);
  expect(await start([])).toBe(400);
  expect(await start([{ x: 2, y: 3 }])).toBe(200);
  expect((await picked).targets).toEqual([{ x: 2, y: 3 }]);
});

/** Runs the command in a terminal, with a stand-in for the desktop's browser, until the page would open. */
async function startInTerminal(context: TestContext, folder: string, source: string) {
  const opened = await Engine.open().then(
    (engine) => engine.close(),
    (error) => error,
  );
  need(context, opened?.code !== 'MODEL_MISSING', 'the default model (kestrel model pull)');
  writeFileSync(`${folder}/xdg-open`, '#!/bin/sh\necho "$1" > url.part; mv url.part url', {
    mode: 0o755,
  });
  const words = [...KESTREL, 'track', source].map((word) => `'${word}'`);
  const terminal = spawn('script', ['-qec', `exec ${words.join(' ')} > out`, '/dev/null'], {
    cwd: folder,
    env: { ...process.env, PATH: `${folder}:${process.env.PATH}` },
  });
  onTestFinished(() => void terminal.kill());
  let said = '';
  terminal.stdout.on('data', (text) => (said += text));
  const ended = once(terminal, 'close').then(([code]) => {
    const lines = readFileSync(`${folder}/out`, 'utf8').split('\n').filter(Boolean);
    return { code, said, lines: lines.map((line) => JSON.parse(line)) };
  });
  const url = await vi.waitFor(() => readFileSync(`${folder}/url`, 'utf8').trim(), 100_000);
  async function pickAt(position: number) {
    await fetch(`${url.replace('/?', '/picture?')}&at=${position}`);
    const body = JSON.stringify({ still: 1, targets: [PERSON] });
    await fetch(url.replace('/?', '/start?'), { method: 'POST', body });
    return ended;
  }
  return { url, pickAt, interrupt: () => (terminal.stdin.write('\x03'), ended) };
}

test.for([
  ['a video', 'clip.mp4', 0.4, '--start 0.399', [0.4, 0.44]],
  ['images', '%d.png', 10, '--frame-rate 1 --start 10', [null, null]],
] as const)(
  'in a terminal, %s is tracked from the frame that is picked',
  async ([, file, position, options, times], context) => {
    const folder = newFolder();
    ffmpeg('-f lavfi -i testsrc2=s=320x240:r=25:d=0.48', [`${folder}/${file}`]);
    const { url, pickAt } = await startInTerminal(
      context,
      folder,
      file === 'clip.mp4' ? file : '.',
    );
    const { code, said, lines } = await pickAt(position);
    expect(code).toBe(0);
    expect(said).toContain(url);
    expect(said).toContain(`Picked: ${options} --box 40,50,20,40`);
    expect(lines).toMatchObject([
      { frame: 10, time: times[0], box: PERSON },
      { frame: 11, time: times[1] },
    ]);
  },
);

test('a live source is tracked on from the picture that was shown', async (context) => {
  need(context, spawnSync('gst-launch-1.0', ['--version']).status === 0, 'GStreamer');
  const camera = 'gst:videotestsrc is-live=true num-buffers=20 horizontal-speed=1';
  const { code, lines } = await (await startInTerminal(context, newFolder(), camera)).pickAt(0);
  expect(code).toBe(0);
  // A tracker that had started on this frame would give the picked box itself.
  expect(lines[0]).toMatchObject({ frame: 0, target: 0 });
  expect(lines[0].box).not.toEqual(PERSON);
});

test('Ctrl-C ends the wait for a pick', async (context) => {
  const folder = newFolder();
  ffmpeg(counting(2), [`${folder}/clip.mp4`]);
  const { code, said, lines } = await (
    await startInTerminal(context, folder, 'clip.mp4')
  ).interrupt();
  expect([code, lines]).toEqual([130, []]);
  expect(said).not.toContain('error');
});
