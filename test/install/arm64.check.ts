import { join } from 'node:path';
import { test } from 'vitest';
import { boxesOf, droneClip, expectToFollow, run, tarballIn, tool, useApp } from './support.js';

const app = useApp(tarballIn);

test('the arm64 prebuild, on a CPU without dot products, tracks as x64 does', async (context) => {
  const { args, truth } = await droneClip(context, app.folder, 6);
  const native = boxesOf(await app.kestrel(args));
  // The C library is glibc 2.28, the oldest that the prebuild claims.
  const sysroot = join(tool('ARM64_GCC'), 'aarch64-conda-linux-gnu/sysroot');
  const libraries = `LD_LIBRARY_PATH=${tool('ARM64_GCC')}/lib/gcc/aarch64-conda-linux-gnu/14.3.0`;
  const qemu = ['-cpu', 'cortex-a72', '-L', sysroot, '-E', libraries, tool('ARM64_NODE')];
  const main = join(app.root, 'dist/cli/main.js');
  const emulated = boxesOf(await run('qemu-aarch64-static', [...qemu, main, ...args]));
  expectToFollow(emulated, truth);
  expectToFollow(emulated, native, 0.9);
});
