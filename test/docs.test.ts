import { execFile } from 'node:child_process';
import { readdir, readFile, rm, writeFile, mkdir } from 'node:fs/promises';
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { packageRoot } from '../lib/support/files.js';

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

test('the first example of the API page runs', async () => {
  const [, code] = /```ts\n(.*?)```/s.exec(await read('docs/api.md')) ?? [];
  const file = join(packageRoot, '.cache', 'api-example.mts');
  await mkdir(dirname(file), { recursive: true });
  await writeFile(file, code);
  const { stdout } = await promisify(execFile)(process.execPath, ['--import', 'tsx', file], {
    cwd: packageRoot,
  });
  await rm(file);
  expect(stdout).toMatch(/^(tracking|uncertain|lost) [\d.]+ \{/);
});
