import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { common } from 'node-mavlink';
import { expect, onTestFinished, test, vi } from 'vitest';
import { checkAutopilot, checkCamera, parseConfig, readConfig } from '../../lib/patrol/index.js';
import { PX4 } from '../../lib/patrol/mavlink/autopilots.js';
import { openUdp } from '../../lib/patrol/mavlink/transport.js';
import { packageRoot } from '../../lib/support/files.js';
import { folder, liveAutopilot } from './rig.js';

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
  [{ limits: { sped: 3 } }, /config.limits has no option sped/],
  [{ allowMotion: true }, /no option allowMotion/],
  [{ limits: { speed: 50 } }, /config.limits.speed/],
  [{ limits: { minHeight: 130 } }, /minHeight < maxHeight/],
  [{ fence: { polygon: [] } }, /config.fence.polygon/],
])('a wrong configuration is refused: %j', (config, message) => {
  expect(() => parseConfig(config)).toThrow(message);
});

test('the manual lists every setting, with its default', () => {
  const manual = readFileSync(join(packageRoot, 'docs/patrol-config.md'), 'utf8').replace(
    / +/g,
    ' ',
  );
  for (const [section, settings] of Object.entries(parseConfig())) {
    for (const [name, value] of Object.entries(settings)) {
      expect(manual).toContain(`| \`${section}.${name}\` | \`${JSON.stringify(value)}\` |`);
    }
  }
});
