import { existsSync } from 'node:fs';
import { copyFile, readdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { packageRoot } from '../../lib/support/files.js';
import { boxesOf, droneClip, expectToFollow, run, tarballIn, useApp } from './support.js';

const app = useApp(tarballIn, '--ignore-scripts');

test.each([
  ['x64', 'X86-64'],
  ['arm64', 'AArch64'],
])('the %s prebuild needs at most glibc 2.28 and its C++ library', async (arch, machine) => {
  const folder = join(app.root, 'prebuilds', `linux-${arch}`);
  const files = await readdir(folder);
  expect(files).toEqual(['kestrel.node', 'libkestrel_ort.so.1']);
  for (const file of files) {
    const { stdout } = await run('readelf', [
      '--file-header',
      '--version-info',
      join(folder, file),
    ]);
    const newest = (pattern) =>
      Math.max(0, ...[...stdout.matchAll(pattern)].map(([, n]) => Number(n)));
    expect(stdout).toContain(machine);
    expect(newest(/GLIBC_2\.(\d+)/g)).toBeGreaterThan(0);
    expect(newest(/GLIBC_2\.(\d+)/g)).toBeLessThanOrEqual(28);
    expect(newest(/GLIBCXX_3\.4\.(\d+)/g)).toBeLessThanOrEqual(25);
  }
});

test('it tracks a real video with scripts off', async (context) => {
  const { args, truth } = await droneClip(context, app.folder, 20);
  expectToFollow(boxesOf(await app.kestrel(args)), truth);
});

test('the install script does nothing off a Jetson', async () => {
  const { stdout, stderr } = await run('npm', ['run', '--silent', 'install'], { cwd: app.root });
  expect(stdout + stderr).toBe('');
  expect(existsSync(join(app.root, 'addons'))).toBe(false);
});

test('every entry point loads', async () => {
  const { name, exports } = JSON.parse(await readFile(join(app.root, 'package.json'), 'utf8'));
  for (const entry of Object.keys(exports).filter((key) => !key.endsWith('.json'))) {
    const script = `console.log(Object.keys(await import('${join(name, entry)}')).length)`;
    const { stdout } = await run('node', ['--input-type=module', '-e', script], {
      cwd: app.folder,
    });
    expect(Number(stdout), entry).toBeGreaterThan(0);
  }
});

test('no link of the installed manual is dead', async () => {
  const files = await readdir(app.root, { recursive: true });
  const pages = files.filter((file) => /^(?!node_modules).*\.md$/.test(file));
  expect(pages).toContain('README.md');
  const dead = [];
  for (const page of pages) {
    const text = await readFile(join(app.root, page), 'utf8');
    const links = [...text.matchAll(/\]\((?!https?:)([^)#]+)/g)].map(([, to]) =>
      join(dirname(page), to),
    );
    dead.push(...links.filter((link) => !existsSync(join(app.root, link))));
  }
  expect(dead).toEqual([]);
});

test.for(['esm', 'cjs'])(
  'an %s bundle works with the package external, and else says so',
  async (format) => {
    const program = `import { Engine } from 'kestrel-tracker';
    Engine.open().then((engine) => (console.log(engine.info.backend), engine.close()));`;
    await writeFile(join(app.folder, 'program.js'), program);
    const out = format === 'esm' ? 'bundle.mjs' : 'bundle.cjs';
    const bundled = async (...options) => {
      const args = [
        'program.js',
        '--bundle',
        '--platform=node',
        `--format=${format}`,
        `--outfile=${out}`,
      ];
      await run(join(packageRoot, 'node_modules/.bin/esbuild'), [...args, ...options], {
        cwd: app.folder,
      });
      return run('node', [out], { cwd: app.folder });
    };
    await expect(bundled()).rejects.toMatchObject({
      stderr: expect.stringMatching(/^Error: .*--external:kestrel-tracker/m),
    });
    expect((await bundled('--external:kestrel-tracker')).stdout).toBe('cpu\n');
  },
);

test('a strict TypeScript consumer compiles', async () => {
  await copyFile(new URL('consumer.ts', import.meta.url), join(app.folder, 'consumer.ts'));
  const modules = join(packageRoot, 'node_modules');
  const options = '--strict --noEmit --module nodenext --target es2022 --types node consumer.ts';
  const args = [...options.split(' '), '--typeRoots', join(modules, '@types')];
  const result = await run(join(modules, '.bin/tsc'), args, { cwd: app.folder }).catch(
    (error) => error,
  );
  expect(result.stdout).toBe('');
  expect(result).not.toBeInstanceOf(Error);
});

/** Runs the command as another user, without a network. */
function offline(args: string[], env: Record<string, string>) {
  const isolate =
    process.getuid() === 0 ? '--net --setuid 65534 --setgid 65534' : '--net --map-user 65534';
  const command = [...isolate.split(' '), process.execPath, 'node_modules/.bin/kestrel', ...args];
  return run('unshare', command, { cwd: app.folder, env });
}

test('the fast model tracks with no network and no home', async (context) => {
  const { args, truth } = await droneClip(context, app.folder, 5);
  const env = { HOME: '/nonexistent' };
  expectToFollow(boxesOf(await offline([...args, '--model', 'fast'], env)), truth);
});

test('after `model pull`, another user tracks with no network and a read-only home', async (context) => {
  const env = { KESTREL_HOME: join(app.folder, 'home'), HOME: '/nonexistent' };
  await app.kestrel(['model', 'pull'], { KESTREL_HOME: env.KESTREL_HOME });
  const { args, truth } = await droneClip(context, app.folder, 5);
  await run('chmod', ['-R', 'a-w', env.KESTREL_HOME]);
  context.onTestFinished(async () => void (await run('chmod', ['-R', 'u+w', env.KESTREL_HOME])));
  expectToFollow(boxesOf(await offline(args, env)), truth);
});
