import { beforeAll, expect, test } from 'vitest';
import { createWalkers } from '../../bench/walkers.js';
import { overlap } from '../../lib/support/box.js';
import { Encoder } from '../../lib/video/encoder.js';
import { kestrel } from '../support/cli.js';
import { scratch } from '../support/files.js';
import { readAll } from '../video/support.js';

const at = scratch();
const walkers = createWalkers(320, 240, 2);
const clip = Array.from({ length: 8 }, (_, i) => walkers(i / 10));

beforeAll(async () => {
  const encoder = await Encoder.open(
    at('clip.mp4'),
    { width: 320, height: 240, format: 'rgb' },
    10,
  );
  for (const { frame } of clip) await encoder.write(frame.data);
  await encoder.close();
});

test('prints a line of objects for each frame of a span, and renders them', async () => {
  const args = ['watch', at('clip.mp4'), '--start', '0.2', '--render', at('seen.mp4')];
  const { code, stdout } = await kestrel(args);
  const lines = stdout
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect([code, lines.map(({ frame }) => frame)]).toEqual([0, [2, 3, 4, 5, 6, 7]]);
  const person = { kind: 'person', status: 'tracking' };
  expect(lines[5]).toMatchObject({
    time: 0.7,
    objects: [
      { id: 0, ...person },
      { id: 1, ...person },
    ],
  });
  for (const box of clip[7].boxes) {
    expect(lines[5].objects.some((one) => overlap(one.box, box) > 0.4)).toBe(true);
  }
  expect((await readAll(at('seen.mp4'))).frames).toHaveLength(6);
});

test('--kinds leaves the others out, and names a wrong one', async () => {
  const csv = await kestrel([
    'watch',
    at('clip.mp4'),
    '--kinds',
    'vehicle',
    '--format',
    'csv',
    '--end',
    '0.3',
  ]);
  expect(csv.stdout).toBe('frame,time,id,kind,x,y,width,height,status,confidence\n');
  const wrong = await kestrel(['watch', at('clip.mp4'), '--kinds', 'person,dog']);
  expect([wrong.code, wrong.stderr]).toEqual([
    2,
    expect.stringContaining('person, vehicle, other'),
  ]);
});
