import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { Engine } from '../../lib/index.js';
import { fly } from '../../lib/patrol/index.js';
import { Simulation } from '../../lib/patrol/sim/simulation.js';
import { wire } from '../../lib/patrol/sim/wire.js';
import { kestrel, startKestrel } from '../support/cli.js';
import { need } from '../support/shared.js';
import { folder, liveAutopilot, scriptedEngine } from './rig.js';

let engine;
beforeAll(async () => {
  engine = await Engine.open().catch((error) => void expect(error.code).toBe('MODEL_MISSING'));
});
afterAll(() => engine?.close());
const needModel = (context) =>
  need(context, engine !== undefined, 'the default model (kestrel model pull)');
const patiently = { timeout: 90_000, interval: 200 };

/** A configuration file that keeps the log out of the user's own folder. */
function configIn(root) {
  writeFileSync(join(root, 'token'), 'a-token-of-our-own-making\n');
  writeFileSync(
    join(root, 'patrol.json'),
    JSON.stringify({ log: { folder: 'log' }, console: { port: 0, tokenFile: 'token' } }),
  );
  return join(root, 'patrol.json');
}

test(
  'the real tracker closes the loop, past a lookalike',
  { timeout: 400_000 },
  async (context) => {
    needModel(context);
    const report = await fly(engine, { seed: 1, seconds: 12 });
    expect(report).toMatchObject({ endedRight: true, followedWrong: 0 });
    expect(report.centred).toBeGreaterThan(0.95);
    expect(report.following).toBeGreaterThan(0.8);
  },
);

test('a tracker that lets go of its target fails the flight', async () => {
  const next = vi.spyOn(Simulation.prototype, 'next');
  onTestFinished(() => next.mockRestore());
  const straying = scriptedEngine(() => {
    const { time, box } = next.mock.settledResults.at(-1).value;
    return { ...box, x: box.x + (time > 4 ? 40 : 0) };
  });
  const report = await fly(straying.engine, { seed: 1, seconds: 6 });
  expect(report.endedRight).toBe(false);
  expect(report.followedWrong).toBeGreaterThan(1);
});

test('a seed gives the same pictures every time', async () => {
  const film = async () =>
    (await new Simulation(wire()[0], { seed: 4, night: true }).next()).render();
  const [first, second] = [await film(), await film()];
  expect([first.format, Buffer.compare(Buffer.from(first.data), Buffer.from(second.data))]).toEqual(
    ['gray', 0],
  );
});

test.each([1, 2])(
  'with strollers, someone is in view all around the mission: seed %i',
  async (seed) => {
    const simulation = new Simulation(wire()[0], { seed, strollers: true });
    const empty = [];
    for (let time = 0; time < 150; time += 2) {
      await simulation.clock.advance(2);
      if ((await simulation.next()).people().length === 0) empty.push(time);
    }
    expect(empty).toEqual([]);
  },
);

test('the operator chooses the true target among alternatives, and that is counted', async () => {
  const next = vi.spyOn(Simulation.prototype, 'next');
  onTestFinished(() => next.mockRestore());
  const { engine, script } = scriptedEngine(() => {
    const { time, box } = next.mock.settledResults.at(-1).value;
    const doubt = time > 3.5 && script.picks.length === 1;
    script.status = doubt ? 'uncertain' : 'tracking';
    script.more = doubt ? { identity: 1, alternatives: [{ box, probability: 0.4 }] } : {};
    return { ...box, x: box.x + (doubt ? 40 : 0) };
  });
  expect(await fly(engine, { seed: 1, seconds: 6 })).toMatchObject({
    endedRight: true,
    trackedWrong: 0,
    choices: 1,
    freshConsents: 1,
  });
});

test('kestrel demo alerts on its intruder and follows', { timeout: 400_000 }, async (context) => {
  needModel(context);
  const { code, stderr } = await kestrel(['demo', '--seconds', '12', '--port', '0']);
  expect(stderr).toMatch(
    /Console: http:\/\/127\.0\.0\.1:[^]*person in Yard[^]*acquired[^]*mode: Guided[^]*following[^]*ended/,
  );
  expect(code).toBe(0);
});

test(
  'kestrel patrol tracks a pick in a recording, and only watches',
  { timeout: 400_000 },
  async (context) => {
    needModel(context);
    const root = folder();
    const video = join(root, 'camera.mp4');
    execFileSync('ffmpeg', [
      '-v',
      'error',
      '-f',
      'lavfi',
      '-i',
      'testsrc=s=160x120:r=5:d=180',
      '-preset',
      'ultrafast',
      video,
    ]);
    const { url, autopilot } = await liveAutopilot();
    const { child, output, finished } = startKestrel([
      'patrol',
      video,
      '--mavlink',
      url,
      '--config',
      configIn(root),
    ]);
    onTestFinished(() => void child.kill());
    await vi.waitFor(() => expect(output.stderr).toMatch(/video-up/), patiently);
    const [origin] = /http:\/\/[\d.:]+/.exec(output.stderr);
    const ask = (path, body?) =>
      fetch(
        `${origin}/${path}?token=a-token-of-our-own-making`,
        body && { method: 'POST', body: JSON.stringify(body) },
      );
    const { frame } = JSON.parse((await ask('picture')).headers.get('kestrel-picture'));
    await ask('pick', { frame, target: { x: 60, y: 15, width: 30, height: 30 } });
    await vi.waitFor(
      async () => expect((await (await ask('state')).json()).target.box).toBeDefined(),
      patiently,
    );
    expect((await (await ask('follow', { target: 1 })).json()).error).toMatch(/--allow-motion/);
    child.kill('SIGTERM');

    const { code, stderr } = await finished;
    expect([code, autopilot.mode, autopilot.mount.owner.component]).toEqual([143, 3, 0]);
    expect(stderr).not.toContain('our-own-making');
    expect(readFileSync(join(root, 'log/part-000001/events.jsonl'), 'utf8')).toMatch(
      /"picked","by":"console 127.0.0.1"/,
    );
  },
);

test('kestrel patrol that may move, with no autopilot, is a wrong call', async () => {
  expect(await kestrel(['patrol', 'camera.mp4', '--allow-motion'])).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/--mavlink/),
  });
});

test("kestrel doctor reports the patrol's checks", async () => {
  const { url, autopilot } = await liveAutopilot();
  autopilot.parameters.GUID_TIMEOUT = 30;
  const root = folder();
  const args = [
    'doctor',
    '--json',
    '--backend',
    'cpu',
    '--mavlink',
    url,
    '--camera',
    join(root, 'none.mp4'),
  ];
  const { code, stdout } = await kestrel(args, { env: { KESTREL_HOME: root } });
  const faults = JSON.parse(stdout).findings.filter(({ status }) => status === 'fault');
  expect([code, faults.map(({ topic }) => topic)]).toEqual([1, ['GUID_TIMEOUT', 'Camera']]);
});
