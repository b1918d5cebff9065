import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { createWriter } from '../../lib/cli/formats/index.js';
import { packageRoot } from '../../lib/support/files.js';
import { scratch } from '../support/files.js';
import { needPython, python } from '../support/python.js';
import { need } from '../support/shared.js';

const at = scratch();
const seen = (id, x, status, kind?) => {
  return { id, kind, box: { x, y: 2.25, width: 10.5, height: 20 }, status, confidence: 1e-9 };
};
/** From frame 7, as after a start. Object 0 is lost and found; object 3 comes and goes. */
const frames = [
  [seen(0, -1.5, 'tracking')],
  [seen(0, 2, 'uncertain'), seen(3, 50, 'tracking', 'person')],
  [seen(0, 3, 'lost')],
  [],
  [seen(0, 5, 'tracking')],
].map((objects, i) => ({ frame: 7 + i, time: i ? i / 25 : null, width: 64, height: 48, objects }));
const row = (frame, id, x, words = '') => [frame, id, x, 2.25, 10.5, 20, words];

test.for([
  [
    'csv',
    'boxes.csv',
    [
      row(7, 0, -1.5, 'tracking'),
      row(8, 0, 2, 'uncertain'),
      row(8, 3, 50, 'tracking'),
      row(9, 0, 3, 'lost'),
      row(11, 0, 5, 'tracking'),
    ],
  ],
  ['mot', 'gt/gt.txt', [row(8, 1, -1.5), row(9, 1, 2), row(9, 4, 50), row(12, 1, 5)]],
  [
    'cvat',
    'boxes.xml',
    [
      row(7, 0, -1.5),
      row(8, 0, 2, 'occluded'),
      row(8, 3, 50),
      row(9, 0, 2, 'outside occluded'),
      row(9, 3, 50, 'outside'),
      row(11, 0, 5),
    ],
  ],
])('an outside reader finds the boxes in %s', async ([format, name, expected], context) => {
  needPython(context);
  const hasDatumaro = existsSync(join(packageRoot, '.cache/datumaro'));
  need(context, format === 'csv' || hasDatumaro, 'Datumaro, which scripts/test.sh installs');
  const writer = createWriter(format, { idColumn: 'target', linesOf: () => [] });
  const path = at(format, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(
    path,
    [...frames.map((frame) => writer.add(frame)), ...(writer.end?.() ?? [])].join(''),
  );
  const { stdout } = await python('test/cli/read_back.py', format, path);
  expect(JSON.parse(stdout)).toEqual(expected);
});

test('a long CVAT file comes in pieces of bounded length, with every box once', () => {
  const writer = createWriter('cvat', { idColumn: 'target', linesOf: () => [] });
  const count = 4321;
  for (let frame = 0; frame < count; frame++) writer.add({ ...frames[0], frame });
  const pieces = [...writer.end()];
  expect(Math.max(...pieces.map(({ length }) => length))).toBeLessThan(250_000);
  const written = Array.from(pieces.join('').matchAll(/<box frame="(\d+)"/g), ([, n]) => +n);
  expect(written).toEqual([...Array(count).keys()]);
});
