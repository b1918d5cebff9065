import { mkdir, writeFile } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { scratch } from '../support/files.js';
import { gitUrl, run } from './support.js';

const at = scratch();

test('an install from git with pnpm builds the library and the addon', async () => {
  const commit = (await run('git', ['rev-parse', 'HEAD'])).stdout.trim();
  const allowed = `onlyBuiltDependencies: ["kestrel-tracker@${gitUrl}#${commit}"]\n`;
  const cwd = at('app');
  await mkdir(cwd);
  await writeFile(at('app/package.json'), '{ "type": "module" }');
  await writeFile(at('app/pnpm-workspace.yaml'), allowed);
  // Speed is not tested here, and optimising takes most of the time.
  const env = { CXXFLAGS: '-O0' };
  await run('npx', ['--yes', 'pnpm@10.34.11', 'add', `${gitUrl}#${commit}`], { cwd, env });

  const script = `const { Engine } = await import('kestrel-tracker');
    const engine = await Engine.open();
    console.log(engine.info.backend);
    await engine.close();`;
  expect((await run('node', ['--input-type=module', '-e', script], { cwd })).stdout).toBe('cpu\n');
});
