import { copyFileSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { integer, parseBox, parsePoint } from '../../lib/cli/options.js';
import { packageRoot } from '../../lib/support/files.js';
import { kestrel } from '../support/cli.js';
import { ffmpeg, scratch } from '../support/files.js';
import { counting } from '../video/support.js';

const at = scratch();

test('the help lists every command that has a file, and docs/cli.md covers it', async () => {
  const folder = join(packageRoot, 'lib/cli');
  const commands = readdirSync(folder)
    .filter((name) => name.endsWith('.ts'))
    .filter((name) => readFileSync(join(folder, name), 'utf8').includes('function register('))
    .map((name) => name.slice(0, -3));
  const { code, stdout } = await kestrel(['--help']);
  expect([code, commands.includes('track')]).toEqual([0, true]);
  const manual = readFileSync(join(packageRoot, 'docs/cli.md'), 'utf8');
  for (const command of commands) {
    expect(stdout).toContain(`\n  ${command} `);
    expect(manual).toContain(`kestrel ${command}`);
  }
});

test.each([
  ['', /Usage: kestrel/],
  ['trak', /Did you mean track/],
  ['rtsp://admin:hunter2@127.0.0.1/main', /unknown command 'rtsp:\/\/127.0.0.1'/],
  ['track clip.mp4', /--box x,y,w,h or --point x,y/],
  ['track clip.mp4 --box 1,2,3', /Expected 4 numbers/],
  ['track clip.mp4 --box 1,2,3,4 --start 1:75', /Expected seconds/],
  ['track clip.mp4 --box 1,2,3,4 --format xml', /jsonl, csv, mot, cvat/],
  ['track clip.mp4 --box 1,2,3,4 --precision int4', /int8, fp16, fp32/],
])('"kestrel %s" is a wrong call', async (args, message) => {
  const result = await kestrel(args.split(' ').filter(Boolean));
  expect(result).toMatchObject({ code: 2, stdout: '', stderr: expect.stringMatching(message) });
});

test('a missing source fails in one line, before any model is loaded', async () => {
  const result = await kestrel(['track', 'gone.mp4', '--box', '1,2,3,4', '--model', 'gone'], {
    cwd: at(),
  });
  const stderr = 'error: Cannot read gone.mp4: there is no such file, folder or device\n';
  expect(result).toMatchObject({ code: 1, stdout: '', stderr });
});

test('rendering over the source is a wrong call, and leaves it whole', async () => {
  ffmpeg(counting(2), [at('clip.mp4')]);
  copyFileSync(at('clip.mp4'), at('copy.mp4'));
  const result = await kestrel(
    ['track', 'clip.mp4', '--box', '1,2,3,4', '--render', at('clip.mp4')],
    { cwd: at() },
  );
  expect(result).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('overwrite the source'),
  });
  expect(readFileSync(at('clip.mp4'))).toEqual(readFileSync(at('copy.mp4')));
});

test('a box is read as annotation files write it', () => {
  const [place, side] = [-1e4, 1e-3].map((min) =>
    fc.double({ min, max: 1e4, noNaN: true }).map((v) => v + 0),
  );
  const box = fc.record(
    { x: place, y: place, width: side, height: side },
    { noNullPrototype: true },
  );
  const separator = fc.constantFrom(',', ', ', ' ', '\t');
  const readBack = fc.property(box, separator, (given, between) => {
    expect(parseBox(`${Object.values(given).join(between)}\r`)).toEqual(given);
  });
  fc.assert(readBack, { seed: 1 });
});

test('malformed numbers are refused', () => {
  for (const text of ['', '1,,3,4', '1,2,3,4,5', '1,2,0,4', '1,2,3,-4', 'NaN,2,3,4', '1,2,3,4px']) {
    expect(() => parseBox(text), text).toThrow();
  }
  expect(() => parsePoint('1,Infinity')).toThrow();
  for (const text of ['', '0', '1.5', '9'])
    expect(() => integer(1, 8)(text), text).toThrow(/from 1 to 8/);
});
