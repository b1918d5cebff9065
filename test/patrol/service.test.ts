import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { common } from 'node-mavlink';
import { expect, onTestFinished, test, vi } from 'vitest';
import {
  checkAutopilot,
  checkCamera,
  parseConfig,
  readConfig,
  runService,
} from '../../lib/patrol/index.js';
import { PX4 } from '../../lib/patrol/mavlink/autopilots.js';
import { openUdp } from '../../lib/patrol/mavlink/transport.js';
import { packageRoot } from '../../lib/support/files.js';
import { folder, frameQueue, liveAutopilot, scriptedEngine } from './rig.js';

test.each([
  ['SIGTERM', 143],
  ['SIGINT', 130],
  ['SIGUSR2', 1],
])('a process that ends on %s sends zero and asks to hold', async (signal, status) => {
  const { url, autopilot, link } = await liveAutopilot();
  const last = {};
  link.on(
    common.SetPositionTargetLocalNed,
    ({ vx, vy, vz, yawRate }) => (last.drone = Math.hypot(vx, vy, vz, yawRate)),
  );
  link.on(
    common.GimbalManagerSetAttitude,
    (turn) => (last.gimbal = Math.hypot(turn.angularVelocityY, turn.angularVelocityZ)),
  );
  const env = { ...process.env, KESTREL_HOME: folder() };
  const child = spawn(process.execPath, ['--import', 'tsx', 'test/patrol/crash.ts', url], {
    cwd: packageRoot,
    env,
    stdio: 'ignore',
  });
  onTestFinished(() => void child.kill());
  await vi.waitFor(() => expect(last.drone * last.gimbal).toBeGreaterThan(0), { timeout: 60_000 });
  child.kill(signal);
  expect((await once(child, 'exit'))[0]).toBe(status);
  await vi.waitFor(() =>
    expect([last, autopilot.mode, autopilot.mount.owner.component]).toEqual([
      { drone: 0, gimbal: 0 },
      17,
      0,
    ]),
  );
  if (status === 1) return;
  expect(readFileSync(join(env.KESTREL_HOME, 'patrol/part-000001/events.jsonl'), 'utf8')).toMatch(
    /"type":"ended".*\n$/,
  );
});

test("the autopilot's unsafe parameters are found", async () => {
  const { url, autopilot } = await liveAutopilot(PX4);
  Object.assign(autopilot.parameters, { COM_RC_OVERRIDE: 1 });
  const checks = await checkAutopilot(parseConfig({ mavlink: { url } }), 30);
  expect(checks.filter(({ status }) => status !== 'ok')).toMatchObject([
    { topic: 'COM_RC_OVERRIDE', status: 'warning', fix: 'Set it to 3.' },
  ]);
  expect(checks).toContainEqual({ topic: 'COM_OBL_RC_ACT', status: 'ok', detail: 'is 5' });
});

test('a silent autopilot is a fault', async () => {
  const silent = await openUdp('127.0.0.1', 0, true);
  onTestFinished(() => silent.close());
  const config = parseConfig({ mavlink: { url: `udp://127.0.0.1:${silent.port}` } });
  expect(await checkAutopilot(config, 0.2)).toMatchObject([
    { status: 'fault', detail: expect.stringMatching(/no heartbeat/) },
  ]);
});

test.each([
  ['testsrc', 'ok', /^64×48/],
  ['color', 'fault', /0 new frames/],
])('a camera that shows %s is %s', async (pattern, status, detail) => {
  const path = join(folder(), 'camera.mkv');
  execFileSync('ffmpeg', [
    '-v',
    'error',
    '-f',
    'lavfi',
    '-i',
    `${pattern}=s=64x48:r=30:d=3`,
    '-c:v',
    'ffv1',
    path,
  ]);
  const config = parseConfig({ limits: { commandSeconds: 1 } });
  expect(await checkCamera(path, config)).toMatchObject({
    status,
    detail: expect.stringMatching(detail),
  });
  expect((await checkCamera(`${path}.missing`, config)).status).toBe('fault');
});

test('a configuration file may have a byte-order mark, and its paths are relative to it', async () => {
  const root = folder();
  writeFileSync(join(root, 'a.json'), '\ufeff{\r\n"log": { "folder": "log" }\r\n}\r\n');
  expect((await readConfig(join(root, 'a.json'))).log).toEqual({
    folder: join(root, 'log'),
    megabytes: 200,
  });
  writeFileSync(join(root, 'b.json'), '{ "log": ');
  await expect(readConfig(join(root, 'b.json'))).rejects.toThrow(/cannot read .*b\.json/);
});

test.each([
  [
    '{ "fence": { "radius": 50 }, "log": {}, "fence": {} }',
    /a\.json: the key "fence" is given twice/,
  ],
  ['{ "fence": { "radius": 50, "r\\u0061dius" : 900 } }', /"radius" is given twice/],
  ['{ "fence": { "polygon": [{ "latitude": 1, "latitude": 2 }] } }', /"latitude" is given twice/],
])('a key that is given twice is refused: %s', async (text, message) => {
  const path = join(folder(), 'a.json');
  writeFileSync(path, text);
  await expect(readConfig(path)).rejects.toThrow(message);
});

test('equal keys in different objects, and what looks like a key in a string, are no duplicates', async () => {
  const path = join(folder(), 'a.json');
  const polygon = [1, 2, 3].map((latitude) => ({ latitude, longitude: 0 }));
  writeFileSync(path, JSON.stringify({ log: { folder: '}"log": {\\' }, fence: { polygon } }));
  expect((await readConfig(path)).fence).toEqual({ polygon });
});

/** Runs the service, with the files of `home`, until its first frame. */
async function startService(home, config = {}) {
  vi.stubEnv('KESTREL_HOME', home);
  const [{ url }, stop, lines] = [await liveAutopilot(), new AbortController(), []];
  let done;
  const patrol = await new Promise((resolve, reject) => {
    const options = {
      ...scriptedEngine(),
      config: parseConfig({ mavlink: { url, ...config }, console: { port: 0 } }),
      addressFile: true,
      say: (line) => lines.push(line),
    };
    done = runService(options, (patrol) => (resolve(patrol), frameQueue().frames), stop.signal);
    done.catch(reject);
  });
  const end = () => (stop.abort(), done);
  onTestFinished(() => (vi.unstubAllEnvs(), end()));
  const [, path] = /full address is in (.*)/.exec(lines.join('\n'));
  return { patrol, lines, path, end };
}

test("the console's address is in a file for its owner alone, and not in what is said", async () => {
  const home = folder();
  const { lines, path, end } = await startService(home);
  const url = new URL(readFileSync(path, 'utf8'));
  expect([dirname(path), statSync(path).mode & 0o777]).toEqual([home, 0o600]);
  expect(lines.join()).not.toContain(url.searchParams.get('token'));
  expect((await fetch(new URL(`/state${url.search}`, url))).status).toBe(200);
  await end();
  expect(existsSync(path)).toBe(false);
});

test('the service starts where nothing can be written, says so, and logs once it can', async () => {
  const root = folder();
  const [home, keyFile] = [join(root, 'disk/home'), join(root, 'key')];
  // No folder can be made under a file, not even by root.
  writeFileSync(join(root, 'disk'), '');
  writeFileSync(keyFile, 'a passphrase');
  const { patrol, lines, path, end } = await startService(home, { keyFile });
  const warnings = ['signing time', 'log'].map((what) =>
    expect.stringMatching(`cannot write the ${what}: E`),
  );
  expect([patrol.state.warnings, lines.filter((line) => /^warning/.test(line))]).toEqual([
    warnings,
    warnings,
  ]);
  expect(readFileSync(path, 'utf8')).toMatch(/token=/);
  rmSync(join(root, 'disk'));
  patrol.stop();
  await vi.waitFor(() => expect(patrol.state.warnings.join()).not.toMatch(/the log/), 20_000);
  await end();
  expect(readFileSync(join(home, 'patrol/part-000001/events.jsonl'), 'utf8')).toMatch(
    /^{"version":1,"run":1,"sequence":/,
  );
});

test.each([
  [{ limits: { sped: 3 } }, /config.limits has no option sped/],
  [{ allowMotion: true }, /no option allowMotion/],
  [{ limits: { speed: 50 } }, /config.limits.speed/],
  [{ limits: { minHeight: 130 } }, /minHeight < maxHeight/],
  [{ fence: { polygon: [] } }, /config.fence.polygon/],
])('a wrong configuration is refused: %j', (config, message) => {
  expect(() => parseConfig(config)).toThrow(message);
});

test('the manual lists every setting, with its default', () => {
  const manual = ['patrol-config', 'evidence']
    .map((page) => readFileSync(join(packageRoot, `docs/${page}.md`), 'utf8'))
    .join()
    .replace(/ +/g, ' ');
  for (const [section, settings] of Object.entries(parseConfig())) {
    for (const [name, value] of Object.entries(settings)) {
      expect(manual).toContain(`| \`${section}.${name}\` | \`${JSON.stringify(value)}\` |`);
    }
  }
});
