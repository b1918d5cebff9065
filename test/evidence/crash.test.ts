import { fork, spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test, vi } from 'vitest';
import { folder as newFolder } from '../patrol/rig.js';
import { person, SIZE } from './camera.js';
import { clientOf, decode, fixedCamera } from './support.js';

const until = <T>(check: () => T) => vi.waitUntil(check, { timeout: 60_000, interval: 100 });

async function startService(folder: string) {
  const child = fork(fileURLToPath(new URL('service.ts', import.meta.url)), [folder], {
    execArgv: ['--import', 'tsx'],
  });
  const ended = once(child, 'exit');
  const kill = () => (child.kill('SIGKILL'), ended);
  onTestFinished(async () => void (await kill()));
  const said: string[] = [];
  child.on('message', (line: string) => said.push(line));
  const { get } = clientOf(await until(() => /Console: (\S+)/.exec(said.join('\n'))?.[1]));
  /** Waits for the incident with this number to be on the disk in some state. */
  const saved = (serial: number, check: (record) => unknown) =>
    until(async () => {
      const { id } = (await get('incidents')).items.find((each) => each.serial === serial) ?? {};
      try {
        const record = JSON.parse(
          readFileSync(join(folder, 'incidents', id, 'incident.json'), 'utf8'),
        );
        return check(record) && record;
      } catch {
        return false;
      }
    });
  const show = (...objects) => child.send(objects);
  async function visit(serial: number, done: (record) => unknown) {
    show(person(serial));
    // The first waits for the encoder to have started.
    await saved(serial, ({ video, pictures }) => pictures.length > 0 && (video || serial > 1));
    show();
    return saved(serial, done);
  }
  return { said, get, saved, show, visit, kill };
}

test('after kill -9 a finished incident is unchanged, and an open one is closed and plays', async () => {
  const folder = newFolder();
  const service = await startService(folder);
  const finished = await service.visit(1, ({ bytes }) => bytes);
  service.show(person(2));
  const open = await service.saved(2, ({ video, pictures }) => video && pictures.length > 0);
  await service.kill();
  // What a power cut can also leave: a torn fragment, a torn line and half a picture.
  const files = join(folder, 'incidents', open.id);
  appendFileSync(join(files, 'video.mp4'), Buffer.from('\0\0\x10\0moof\0\0\0\0\0\0'));
  appendFileSync(join(files, 'points.jsonl'), '{"path":"tar');
  writeFileSync(join(files, '9.jpg.1.partial'), '');

  const { end, get } = await fixedCamera({}, folder);
  await end();
  const [cut, whole] = (await get('incidents')).items;
  expect(whole).toEqual(finished);
  expect(cut).toMatchObject({ id: open.id, closed: cut.seen, why: 'the service was cut off' });
  expect(readdirSync(files).filter((name) => !name.endsWith('.jpg'))).toEqual([
    'incident.json',
    'paths.geojson',
    'video.mp4',
  ]);
  for (const { id } of [cut, whole])
    expect(decode(join(folder, 'incidents', id, 'video.mp4'), SIZE).length).toBeGreaterThanOrEqual(
      10,
    );
  expect((await get('flights')).items).toMatchObject([
    { run: 2, ended: true },
    { run: 1, ended: false },
  ]);
});

test('on a full disk an incident is still stored, its video follows when there is room, and none is deleted', async ({
  skip,
}) => {
  // A small file system that only this test can see.
  const mount = newFolder();
  const holder = spawn('unshare', [
    '-rm',
    'sh',
    '-c',
    'mount -t tmpfs -o size=20m tmpfs "$0" && echo && cat',
    mount,
  ]);
  onTestFinished(() => void holder.stdin.end());
  const [mounted] = await Promise.race([once(holder.stdout, 'data'), once(holder, 'exit')]);
  skip(!Buffer.isBuffer(mounted), 'needs a mount namespace');
  const folder = `/proc/${holder.pid}/root${mount}`;
  const fill = () =>
    expect(() => appendFileSync(join(folder, 'filler'), Buffer.alloc(21e6))).toThrow('ENOSPC');

  const service = await startService(folder);
  const first = await service.visit(1, ({ bytes }) => bytes);
  fill();
  const second = await service.visit(2, ({ closed }) => closed);
  expect([second.video, second.pictures.length]).toEqual([undefined, 1]);
  expect((await service.get('state')).warnings).toContainEqual(
    expect.stringContaining('cannot write the evidence'),
  );

  rmSync(join(folder, 'filler'));
  await service.saved(2, ({ bytes }) => bytes);
  expect(
    decode(join(folder, 'incidents', second.id, 'video.mp4'), SIZE).length,
  ).toBeGreaterThanOrEqual(10);
  await until(async () => !(await service.get('state')).warnings.join().includes('evidence'));

  fill();
  await service.visit(3, ({ closed }) => closed);
  await service.kill();
  fill();
  const { items } = await (await startService(folder)).get('incidents');
  expect(items).toMatchObject([
    { why: 'it was no longer seen', pictures: [{}] },
    { id: second.id },
    first,
  ]);
});
