import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { boxesOf, droneClip, expectToFollow, gitUrl, useApp } from './support.js';

const app = useApp(() => gitUrl);

test('an install from git compiles for the host alone, and tracks a real video', async (context) => {
  expect(await readdir(join(app.root, 'prebuilds'))).toEqual([`linux-${process.arch}`]);
  const { args, truth } = await droneClip(context, app.folder, 20);
  expectToFollow(boxesOf(await app.kestrel(args)), truth);
});
