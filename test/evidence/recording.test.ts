import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import sharp from 'sharp';
import { expect, test, vi } from 'vitest';
import { toMetres } from '../../lib/patrol/control/geometry.js';
import { folder as newFolder, rig } from '../patrol/rig.js';
import { colourError, rgbAt } from '../video/support.js';
import { PERSON, person, SIZE, WATCH, YARD } from './camera.js';
import { decode, fixedCamera, record, storeIncident } from './support.js';

const PINK = [255, 110, 230];
const isMarked = (frame) => colourError(frame, PERSON.x - 1, PERSON.y + 20, PINK) < 60;

test('an incident has a video from 5 s before it, marked pictures, and a download that another program opens', async () => {
  const { run, end, get, ask, folder, said } = await fixedCamera();
  await run(12.5);
  await run(4, [person()]);
  await run(2, []);
  await end();
  const [incident] = (await get('incidents')).items;
  expect(incident).toMatchObject({
    zone: YARD.name,
    rule: WATCH.rules[0].name,
    run: 1,
    why: 'it was no longer seen',
  });
  const files = join(folder, 'incidents', incident.id);
  expect(statSync(files).mode & 0o077).toBe(0);

  const frames = decode(join(files, 'video.mp4'), SIZE);
  const timeOf = (frame) => rgbAt(frame, 250, 100)[1] / 10;
  const lead = incident.opened.uptime - timeOf(frames[0]);
  expect(lead).toBeGreaterThan(4.8);
  expect(lead).toBeLessThan(6.2);
  expect(incident.video.lead).toBeCloseTo(lead, 0);
  expect(incident.video.seconds).toBeCloseTo(frames.length / 10, 1);
  expect(timeOf(frames.at(-1))).toBeGreaterThan(16);
  expect([frames[10], frames[75]].map(isMarked)).toEqual([false, true]);

  expect(incident.pictures).toHaveLength(3);
  for (const { file } of incident.pictures) {
    expect(
      isMarked({ ...SIZE, format: 'rgb', data: await sharp(join(files, file)).raw().toBuffer() }),
    ).toBe(true);
  }
  const part = await ask(`incidents/${incident.id}/video.mp4`, { range: 'bytes=4-7' });
  expect([part.status, await part.text()]).toEqual([206, 'ftyp']);

  writeFileSync(
    join(folder, 'a.zip'),
    Buffer.from(await (await ask('flights/1.zip')).arrayBuffer()),
  );
  execFileSync('python3', ['-m', 'zipfile', '-e', 'a.zip', '.'], { cwd: folder });
  const unpacked = join(folder, 'flight-1/incidents', incident.id);
  expect(readdirSync(unpacked)).toEqual(readdirSync(files));
  expect(
    readFileSync(join(unpacked, 'video.mp4')).equals(readFileSync(join(files, 'video.mp4'))),
  ).toBe(true);
  expect(readFileSync(join(folder, 'flight-1/part-000001/events.jsonl'), 'utf8')).toContain(
    'incident-opened',
  );
  expect(said).toEqual([]);
});

test("an operator's following is an incident, with both paths as GeoJSON", async () => {
  const flight = await rig({ config: { evidence: { video: true }, video: { frameRate: 2 } } });
  const { finish, get, folder } = await record(flight.patrol);
  await flight.follow();
  await flight.run(6);
  const { drone, target } = flight.patrol.state;
  flight.patrol.resume();
  await flight.run(0.2);
  await finish();
  const { items } = await get('incidents');
  expect(items).toMatchObject([{ pickedBy: 'api', followed: true, why: 'the target was dropped' }]);
  const { features } = JSON.parse(
    readFileSync(join(folder, 'incidents', items[0].id, 'paths.geojson'), 'utf8'),
  );
  const flown = (await get('flights/1')).paths.features[0];
  for (const [{ geometry, properties }, name, end] of [
    [features[0], 'drone', drone],
    [features[1], 'target', target.ground],
    [flown, 'drone', drone],
  ]) {
    const [longitude, latitude] = geometry.coordinates.at(-1);
    expect([properties.name, geometry.type]).toEqual([name, 'LineString']);
    expect(Math.hypot(...toMetres({ latitude, longitude }, end))).toBeLessThan(3);
    expect(properties.times).toEqual(properties.times.toSorted());
    expect(properties.times).toHaveLength(geometry.coordinates.length);
    expect(properties.times.length).toBeGreaterThan(5);
  }
});

test("a pick of a rule's intruder is no second incident, and a long video ends at its limit", async () => {
  const { run, end, get, patrol } = await fixedCamera({ evidence: { minutes: 0.1 } });
  await run(1, [person()]);
  patrol.pickObject(0);
  await run(9);
  await end();
  const { items } = await get('incidents');
  expect(items).toMatchObject([{ videoCut: 'it reached evidence.minutes' }]);
  expect(items[0].video.seconds).toBeLessThan(7.5);
});

test('with no rule and no stream, nothing is recorded', async () => {
  const { run, end, folder, patrol } = await fixedCamera({ watch: {} });
  await run(0.5, [person()]);
  patrol.pickObject(0);
  await run(2);
  await end();
  expect(readdirSync(folder)).toEqual(['part-000001']);
});

test('without an encoder the pictures are kept, and the console is told', async ({
  onTestFinished,
}) => {
  vi.stubEnv('PATH', newFolder());
  onTestFinished(() => void vi.unstubAllEnvs());
  const { run, end, get, said, patrol } = await fixedCamera();
  await run(5, [person()]);
  await end();
  expect(said).toEqual([
    expect.stringContaining('cannot encode the video: ffmpeg is not installed'),
  ]);
  expect(patrol.state.warnings).toHaveLength(1);
  expect((await get('incidents')).items[0].pictures).toHaveLength(3);
});

test('the oldest go first to keep the size, any go at their age, and a wrong date loses none', async () => {
  const folder = newFolder();
  const daysAgo = (days) => new Date(Date.now() - days * 86_400_000).toISOString();
  const ids = [
    storeIncident(folder, 1, { bytes: 9e6 }),
    storeIncident(folder, 2, { bytes: 9e6 }),
    storeIncident(folder, 3, {}, daysAgo(7.1)),
    storeIncident(folder, 4, {}, daysAgo(6.9)),
    storeIncident(folder, 5, {}, '1970-01-01T00:01:00.000Z'),
    storeIncident(folder, 6, { version: 2 }),
  ];
  const { run, end, get } = await fixedCamera(
    { evidence: { megabytes: 20, days: 7, video: false } },
    folder,
  );
  await run(0.5, [person()]);
  await end();
  const { items } = await get('incidents');
  expect(items.map(({ serial }) => serial)).toEqual([6, 5, 4, 2]);
  expect(Date.now() - Date.parse(items[1].dated)).toBeLessThan(200_000);
  expect(ids.map((id) => existsSync(join(folder, 'incidents', id)))).toEqual([
    false,
    true,
    false,
    true,
    true,
    true,
  ]);
});

test('open incidents cannot outgrow the size either', async () => {
  const noise = () => ({
    ...SIZE,
    format: 'gray',
    data: Buffer.alloc(SIZE.width * SIZE.height).map(() => 255 * Math.random()),
  });
  const { run, end, get, folder } = await fixedCamera(
    { evidence: { megabytes: 20 } },
    undefined,
    noise,
  );
  await run(
    10,
    Array.from({ length: 8 }, (_, id) => person(id, { ...PERSON, x: 22 * id })),
  );
  await end();
  const { items } = await get('incidents');
  expect(items.map(({ videoCut }) => videoCut)).toEqual(
    Array(8).fill(expect.stringContaining('half of evidence.megabytes')),
  );
  expect(parseInt(`${execFileSync('du', ['-sB1', join(folder, 'incidents')])}`)).toBeLessThan(20e6);
});

test('only the files of an incident or a flight are served, and only with the token', async () => {
  const folder = newFolder();
  const id = storeIncident(folder, 1);
  writeFileSync(join(folder, 'incidents', id, 'notes.txt'), 'private');
  const { ask, url } = await fixedCamera({ watch: {} }, folder);
  for (const path of [
    `incidents/${id}/notes.txt`,
    `incidents/${id}/..%2f..%2fpart-000001/events.jsonl`,
    'incidents/x.zip',
    'flights/9',
    'flights/1/part-000001/9.jpg',
    `flights/1/incidents/${id}/notes.txt`,
  ]) {
    expect((await ask(path)).status, path).toBe(404);
  }
  expect((await fetch(new URL(`incidents/${id}.zip`, url))).status).toBe(401);
});
