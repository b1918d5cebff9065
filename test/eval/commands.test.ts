import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cachePathOf, readModelFile } from '../../lib/model/index.js';
import { packageRoot } from '../../lib/support/files.js';
import { kestrel } from '../support/cli.js';
import { need } from '../support/shared.js';
import { clips, folderWith, rows } from './fixtures.js';

test('kestrel eval tracks, resumes, and keeps other options apart', async (context) => {
  const { config } = await readModelFile(join(packageRoot, 'models/default.safetensors'));
  need(
    context,
    existsSync(cachePathOf(config.backbone.source)),
    'the backbone: kestrel model pull',
  );
  const [root, cwd] = [clips({ a: 6, b: 6 }), folderWith()];
  const run = (...args) =>
    kestrel(['eval', root, '--only', 'a', '--threads', '1', ...args], { cwd });

  const first = await run('--json');
  expect(first.stderr).toContain('runs made: 1');
  const [{ folder, precision, statuses }] = JSON.parse(first.stdout);
  expect(precision).toBe(1);
  expect(statuses.reduce((total, { frames }) => total + frames, 0)).toBe(5);

  const second = await run('--starts', '2');
  expect(second.stderr).toContain('runs made: 1, already there: 1');
  expect(second.stdout).toMatch(/one pass from 2 starts[^]*small +off target +held/);

  const mixed = await run('--out', folder, '--tracker', '{"learning":false}');
  expect(mixed).toMatchObject({ code: 1, stderr: expect.stringContaining('holds other results') });
  const misspelt = await run('--tracker', '{"lerning":false}');
  expect(misspelt).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('lerning (a, frame 0)'),
  });
  expect(readdirSync(join(cwd, 'out/clips'))).toHaveLength(1);
});

test('kestrel score prints the rules, the figures and the difference', async () => {
  const [on, off] = ['10,10,20,20', '90,90,20,20'];
  const cwd = folderWith({
    'set/a/groundtruth.txt': rows([on, on]),
    'set/b/groundtruth.txt': rows([on, on]),
    'old/a.txt': rows([on, off]),
    'old/b.txt': rows([on, off]),
    'new/a.txt': rows([on, on]),
    'new/b.txt': rows([on, on]),
  });
  const args = ['score', 'set', 'old', 'new', '--per-sequence', '--report', 'pages/report.html'];
  const { code, stdout } = await kestrel(args, { cwd });
  expect(code).toBe(0);
  expect(stdout).toContain('got10k convention');
  expect(stdout).toMatch(/b +2 +20 +47\.6 +50\.0 +95\.2 +100\.0\n/);
  expect(stdout).toMatch(/new +\+47\.6 \(\+47\.6 to \+47\.6\)/);
  expect(existsSync(join(cwd, 'pages/report.html'))).toBe(true);
});

test.for([
  [['score', '.', '.', '--shard', '9/8'], 2, /Expected a part and a count/],
  [['eval', '.', '--tracker', '{learning}'], 2, /Expected a JSON object/],
  [['score', 'nowhere', '.'], 1, /nowhere: no such folder/],
])('%j is refused', async ([args, code, message]) => {
  const result = await kestrel(args, { cwd: folderWith() });
  expect(result).toMatchObject({ code, stdout: '', stderr: expect.stringMatching(message) });
});
