import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { common } from 'node-mavlink';
import sharp from 'sharp';
import { expect, onTestFinished, test, vi } from 'vitest';
import { deliverAlerts } from '../../lib/patrol/index.js';
import { HOME } from '../../lib/patrol/sim/autopilot.js';
import { packageRoot } from '../../lib/support/files.js';
import { broker, patiently, receiver } from './receivers.js';
import { fixedCamera, folder, liveAutopilot, person } from './rig.js';

const NAME = `<b>"Tor" & 北門</b> \${x} '; =1+1`;
const watch = { rules: [{ name: NAME, staySeconds: 0 }] };
const idsOf = (alerts) => alerts.map(({ id }) => id);
const queued = (path, name) =>
  readdirSync(join(path, name)).filter((file) => file.endsWith('.json'));
const until = (check) => vi.waitFor(check, patiently);

async function alerting(alerts, path = folder()) {
  const camera = fixedCamera({ watch, alerts });
  const lines = [];
  const { close } = await deliverAlerts(camera.patrol, {
    folder: path,
    say: (line) => lines.push(line),
  });
  onTestFinished(close);
  const people = [];
  async function intrude() {
    people.push(person(people.length, { x: 30 * people.length, y: 40 }));
    await camera.show(0.1, ...people);
  }
  return { ...camera, path, lines, close, intrude };
}

test('a webhook and a broker get the same alert, with its names as they were written', async (context) => {
  const [hook, { mqtt, taken }] = [await receiver(), await broker(context)];
  const tokenFile = join(folder(), 'token');
  writeFileSync(tokenFile, 'secret\n');
  const { intrude, opened, path } = await alerting({
    source: 'north',
    webhook: { url: hook.url, tokenFile },
    mqtt,
  });
  await intrude();
  await until(() => expect([hook.taken.length, taken.length]).toEqual([1, 1]));
  const [[{ alert, headers }], [{ id, opened: stamp, box }]] = [hook.requests, opened];
  expect(taken).toEqual([alert]);
  expect(alert).toMatchObject({
    version: 1,
    id,
    source: 'north',
    time: stamp.time,
    rule: NAME,
    box,
  });
  expect(headers).toMatchObject({ authorization: 'Bearer secret', 'idempotency-key': id });
  const picture = sharp(Buffer.from(alert.picture, 'base64'));
  expect(await picture.metadata()).toMatchObject({ format: 'jpeg', ...alert.frame });
  await until(() => expect([queued(path, 'webhook'), queued(path, 'broker')]).toEqual([[], []]));
});

test('alerts wait through a dead broker, in order, and the webhook does not wait for it', async (context) => {
  const [hook, { mqtt, taken, start, stop }] = [await receiver(), await broker(context)];
  const { patrol, intrude, opened, lines } = await alerting({ webhook: { url: hook.url }, mqtt });
  await stop();
  for (let i = 0; i < 3; i++) await intrude();
  await until(() => expect(idsOf(hook.taken)).toEqual(idsOf(opened)));
  await until(() =>
    expect(patrol.state.warnings).toEqual([expect.stringMatching(/broker.*\(3 waiting\)/)]),
  );
  await start();
  await until(() => expect([idsOf(taken), patrol.state.warnings]).toEqual([idsOf(opened), []]));
  expect(lines).toEqual([
    expect.stringMatching(/^warning: cannot send alerts to the broker: .*ECONNREFUSED/),
  ]);
});

test('a receiver that takes no large message gets the alert without its picture', async (context) => {
  const [hook, { mqtt, taken }] = [await receiver(), await broker(context, 'max_packet_size 600')];
  hook.answer = ({ picture }) => (picture ? 413 : 200);
  const { intrude, opened } = await alerting({ webhook: { url: hook.url }, mqtt });
  await intrude();
  await until(() =>
    expect([...hook.taken, ...taken].map(({ id, picture }) => [id, picture])).toEqual(
      Array(2).fill([opened[0].id, undefined]),
    ),
  );
});

test('a wrong password is named, and the alert is kept', async (context) => {
  const { mqtt } = await broker(context);
  const { intrude, lines, path } = await alerting({ mqtt: { ...mqtt, username: 'other' } });
  await intrude();
  await until(() =>
    expect([lines.join(), queued(path, 'broker').length]).toEqual([
      expect.stringMatching(/Not authorized/),
      1,
    ]),
  );
});

test.each([400, 302])(
  'an alert that is answered with %i is kept, and holds up no other',
  async (status) => {
    const hook = await receiver();
    const url = `${hook.url.replace('//', '//me:p%40ss@')}?key=hidden`;
    const { intrude, opened, path, lines } = await alerting({ webhook: { url }, pictures: false });
    hook.answer = ({ id }) => (id === opened[0].id ? status : 200);
    await intrude();
    await intrude();
    await until(() =>
      expect([idsOf(hook.taken), queued(path, 'webhook')]).toEqual([
        [opened[1].id],
        [`${opened[0].id}.json`],
      ]),
    );
    await until(() => expect(lines.join()).toMatch(`answered ${status}`));
    expect(lines.join()).not.toMatch(/hidden|p%40ss|p@ss/);
    expect(hook.taken[0].picture).toBeUndefined();
    for (const { path, headers } of hook.requests) {
      expect([path, headers.authorization]).toEqual([
        '/hook?key=hidden',
        `Basic ${btoa('me:p@ss')}`,
      ]);
    }
  },
);

test('a receiver that hangs does not hold up the end, and the next run delivers', async () => {
  const hook = await receiver();
  hook.answer = () => undefined;
  const first = await alerting({ webhook: { url: hook.url } });
  await first.intrude();
  await until(() => expect(hook.requests).toHaveLength(1));
  const began = performance.now();
  await first.close();
  expect(performance.now() - began).toBeLessThan(15_000);
  writeFileSync(join(first.path, 'webhook/0-torn.json'), '{"id":');
  hook.answer = () => 200;
  await alerting({ webhook: { url: hook.url } }, first.path);
  await until(() => expect(hook.taken).toEqual([hook.requests[0].alert]));
  expect(readFileSync(join(first.path, 'webhook/0-torn.damaged'), 'utf8')).toBe('{"id":');
});

test('where nothing can be written, alerts wait in memory and are saved once they can be', async () => {
  const [hook, disk] = [await receiver(), join(folder(), 'disk')];
  writeFileSync(disk, '');
  hook.answer = () => 503;
  const { patrol, intrude, opened, path } = await alerting(
    { webhook: { url: hook.url } },
    join(disk, 'alerts'),
  );
  await intrude();
  await until(() => expect(patrol.state.warnings).toHaveLength(2));
  rmSync(disk);
  await until(() => expect(queued(path, 'webhook')).toHaveLength(1));
  hook.answer = () => 200;
  await until(() =>
    expect([idsOf(hook.taken), patrol.state.warnings]).toEqual([idsOf(opened), []]),
  );
});

/** The whole service, in a process of its own. */
async function service(config) {
  const args = ['--import', 'tsx', 'test/patrol/intruders.ts', JSON.stringify(config)];
  const child = spawn(process.execPath, args, {
    cwd: packageRoot,
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  let said = '';
  child.stdout.on('data', (text) => (said += text));
  const kill = async () => void (child.kill('SIGKILL') && (await once(child, 'exit')));
  onTestFinished(kill);
  const says = (pattern) => until(() => expect(said).toMatch(pattern));
  await says(/video-up/);
  return { says, kill, said: () => said, type: (line = '') => child.stdin.write(`${line}\n`) };
}

/** A file system of 24 MB, if this user may mount one. */
function smallDisk(context) {
  const path = join(folder(), 'disk');
  mkdirSync(path);
  if (spawnSync('mount', ['-t', 'tmpfs', '-o', 'size=24m', 'tmpfs', path]).status !== 0) {
    context.skip('needs the right to mount a tmpfs');
  }
  onTestFinished(() => void spawnSync('umount', ['--lazy', path]));
  let fillers = 0;
  const fill = () =>
    expect(() =>
      writeFileSync(join(path, `filler-${fillers++}`), Buffer.alloc(25 * 2 ** 20)),
    ).toThrow(/ENOSPC/);
  return { path, fill };
}

test('a full disk still takes an alert, without its picture', async (context) => {
  const [hook, { path, fill }] = [await receiver(), smallDisk(context)];
  hook.answer = () => 503;
  const first = await alerting({ webhook: { url: hook.url } }, path);
  fill();
  await first.intrude();
  await first.close();
  expect(first.lines.join()).toMatch(/on disk: .*ENOSPC/);
  hook.answer = () => 200;
  await alerting({ webhook: { url: hook.url } }, path);
  await until(() => expect(hook.taken).toMatchObject([{ id: first.opened[0].id, rule: NAME }]));
  expect(hook.taken[0].picture).toBeUndefined();
});

test.for([
  ['a dead broker and kill -9', () => ({ path: folder(), fill() {} })],
  ['a dead broker, a full disk and kill -9', smallDisk],
])(
  'it follows and stops, and loses no alert or incident, through %s',
  async ([, diskOf], context) => {
    const { mqtt, taken, start, stop } = await broker(context);
    const { path, fill } = diskOf(context);
    const { url, autopilot, link } = await liveAutopilot();
    let speed;
    link.on(common.SetPositionTargetLocalNed, ({ vx, vy }) => (speed = Math.hypot(vx, vy)));
    const config = {
      mavlink: { url },
      log: { folder: path },
      limits: { commandSeconds: 1 },
      follow: { standOff: 5 },
      watch: {
        lossSeconds: 2,
        rules: [{ ...watch.rules[0], zones: ['Yard'] }],
        zones: [{ name: 'Yard', centre: HOME, radius: 150 }],
      },
      unattended: { zones: ['Yard'] },
      alerts: { mqtt },
    };
    await stop();
    const first = await service(config);
    fill();
    first.type();
    await until(() => expect(speed).toBeGreaterThan(0));
    first.type();
    await until(() => expect(queued(path, 'alerts/broker')).toHaveLength(2));
    first.type('stop');
    await first.says(/unattended-off/);
    await until(() => expect([speed, autopilot.mode]).toEqual([0, 17]));
    const ids = queued(path, 'alerts/broker').map((name) => name.replace('.json', ''));
    const reasons = () =>
      ids.map(
        (id) => JSON.parse(readFileSync(join(path, 'incidents', id, 'incident.json'), 'utf8')).why,
      );
    first.type('leave');
    await until(() => expect(reasons()).toEqual(Array(2).fill('it was no longer seen')));
    await first.kill();

    await start();
    fill();
    const second = await service(config);
    await until(() => expect(idsOf(taken).sort()).toEqual(ids.sort()));
    expect(taken.map(({ rule, place }) => [rule, Math.round(place.latitude)])).toEqual(
      Array(2).fill([NAME, 47]),
    );
    expect(second.said()).toMatch(/unattended-off: before the restart/);
    expect(reasons()).toEqual(Array(2).fill('it was no longer seen'));
  },
);
