import { execFile } from 'node:child_process';
import { readdir, readFile, rm } from 'node:fs/promises';
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { beforeAll, describe, expect, test } from 'vitest';
import { packageRoot } from '../lib/support/files.js';
import { addFiles, film, range, rows, squareAt } from './eval/fixtures.js';
import { ffmpeg } from './support/files.js';

const pages = [
  'README.md',
  'models/README.md',
  ...(await readdir(join(packageRoot, 'docs')))
    .filter((n) => n.endsWith('.md'))
    .map((n) => `docs/${n}`),
];
const read = (page: string) => readFile(join(packageRoot, page), 'utf8');

test.for(pages)('every link in %s leads to a file, and to a heading in it', async (page) => {
  for (const [, file, anchor] of (await read(page)).matchAll(
    /\]\((?!https?:)([^)#]*)#?([^)]*)\)/g,
  )) {
    const path = file ? join(dirname(page), file) : page;
    expect(existsSync(join(packageRoot, path)), path).toBe(true);
    if (!anchor) continue;
    const headings = [...(await read(path)).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
    expect(headings, path).toContain(anchor);
  }
});

describe('the examples', async () => {
  const folder = join(packageRoot, '.cache', 'examples');
  const run = (...args: string[]) =>
    promisify(execFile)(process.execPath, args, { cwd: folder, timeout: 100_000 });
  const examples = [];
  for (const page of pages) {
    for (const [i, [, code]] of [...(await read(page)).matchAll(/```ts\n(.*?)```/gs)].entries()) {
      examples.push({ name: `${page.replace(/\W/g, '-')}-${i + 1}.mts`, code });
    }
  }

  beforeAll(async () => {
    await rm(folder, { recursive: true, force: true });
    const truth = rows(range(5).map(squareAt));
    const detection = {
      box: { x: 610, y: 340, width: 14, height: 32 },
      score: 0.9,
      kind: 'person',
    };
    addFiles(folder, {
      ...Object.fromEntries(examples.map(({ name, code }) => [name, code])),
      'tsconfig.json': JSON.stringify({
        extends: '../../tsconfig.json',
        compilerOptions: { incremental: false, tsBuildInfoFile: null, noUnusedLocals: false },
        include: ['*.mts'],
      }),
      'UAV123/person1/groundtruth.txt': truth,
      'results/DiMP50/person1.txt': truth,
      'detections.jsonl': rows(range(5).map(() => JSON.stringify([detection]))),
    });
    film(join(folder, 'UAV123/person1/video.mp4'), 5);
    ffmpeg('-f lavfi -i testsrc2=s=1280x720:d=0.2', [join(folder, 'flight.mp4')]);
    return () => rm(folder, { recursive: true });
  });

  test('compile in strict mode', async () => {
    expect(examples.length).toBeGreaterThan(5);
    const compiler = createRequire(import.meta.url).resolve('typescript/bin/tsc');
    expect((await run(compiler).catch((failure) => failure)).stdout).toBe('');
  });

  test.for(examples)('$name runs to its end', async ({ name }) => {
    expect((await run('--import', 'tsx', name)).stderr).toBe('');
  });
});
