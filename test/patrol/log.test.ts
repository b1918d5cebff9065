import { randomBytes } from 'node:crypto';
import {
  appendFileSync,
  cpSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import sharp from 'sharp';
import { expect, onTestFinished, test, vi } from 'vitest';
import { EventLog } from '../../lib/patrol/index.js';
import { toJpeg } from '../../lib/patrol/picture.js';
import { folder, numbered } from './rig.js';

const event = (type) => ({ type, by: 'api', uptime: 1, utc: null });
const recordsIn = (root, part) =>
  readFileSync(join(root, part, 'events.jsonl'), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

test('after a power cut, and with the date gone back, the log goes on in order', async () => {
  const root = folder();
  const first = await EventLog.open({ folder: root, megabytes: 1 });
  first.write(event('acquired'), numbered(1));
  await first.flush();
  expect(recordsIn(root, 'part-000001')).toMatchObject([
    { version: 1, run: 1, sequence: 0, by: 'api', picture: '0.jpg' },
  ]);
  expect(await sharp(join(root, 'part-000001/0.jpg')).metadata()).toMatchObject({
    width: 640,
    height: 360,
  });
  appendFileSync(join(root, 'part-000001/events.jsonl'), '{"version":1,"ru');

  vi.useFakeTimers({ toFake: ['Date'], now: 0 });
  onTestFinished(() => void vi.useRealTimers());
  const second = await EventLog.open({ folder: root, megabytes: 1 });
  second.write(event('started'));
  await second.flush();
  expect(recordsIn(root, 'part-000002')).toMatchObject([{ run: 2, sequence: 0, type: 'started' }]);
});

test('disk use is bounded across runs: the oldest goes, and files of others stay', async () => {
  const root = folder();
  writeFileSync(join(root, 'notes.txt'), 'mine');
  for (let run = 0; run < 3; run++) {
    const log = await EventLog.open({ folder: root, megabytes: 1 });
    for (let i = 0; i < 6; i++)
      log.write(event('lost'), { ...numbered(0), data: randomBytes(640 * 360) });
    await log.flush();
    const sizes = readdirSync(root, { recursive: true }).map(
      (name) => statSync(join(root, name)).size,
    );
    expect(sizes.reduce((sum, size) => sum + size)).toBeLessThan(1e6);
  }
  const [notes, oldest, ...rest] = readdirSync(root).sort();
  expect([notes, oldest > 'part-000001']).toEqual(['notes.txt', true]);
  expect(recordsIn(root, rest.at(-1)).at(-1).sequence).toBe(5);
});

test('a failing disk is reported once, and writing resumes', async () => {
  const [root, errors] = [join(folder(), 'log'), []];
  const log = await EventLog.open({
    folder: root,
    megabytes: 1,
    onError: (error) => errors.push(error),
  });
  rmSync(root, { recursive: true });
  writeFileSync(root, '');
  for (const type of ['picked', 'lost']) log.write(event(type));
  await log.flush();
  rmSync(root);
  log.write(event('ended'));
  await log.flush();
  expect(errors).toHaveLength(1);
  expect(recordsIn(root, readdirSync(root)[0])).toMatchObject([{ sequence: 2 }]);
});

test.each([
  ['bgr', Buffer.alloc(16 * 16 * 3, Buffer.of(0, 0, 255))],
  ['i420', Buffer.concat([Buffer.alloc(256, 81), Buffer.alloc(64, 90), Buffer.alloc(64, 240)])],
  ['yuyv', Buffer.alloc(512, Buffer.of(81, 90, 81, 240))],
])('a red %s frame makes a red picture', async (format, data) => {
  const pixels = await sharp(await toJpeg({ data, format, width: 16, height: 16 }))
    .raw()
    .toBuffer();
  expect([...pixels.subarray(-3)]).toEqual([255, 0, 0].map((value) => expect.closeTo(value, -1)));
});

test('a log of release 0.1.0 is kept whole, and goes on in a new part', async () => {
  const [root, released] = [folder(), 'test/fixtures/0.1.0/log'];
  cpSync(released, root, { recursive: true });
  const log = await EventLog.open({ folder: root, megabytes: 1 });
  log.write(event('started'));
  await log.flush();
  expect(recordsIn(root, 'part-000001')).toEqual(recordsIn(released, 'part-000001'));
  expect(recordsIn(root, 'part-000002')).toMatchObject([{ version: 1, run: 2, sequence: 0 }]);
});
