// The compiled package, which is what users run. Under tsx, every closure costs more to make.
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { packageRoot } from '../lib/support/files.js';

export const load = (path: string) => import(pathToFileURL(join(packageRoot, 'dist', path)).href);

export const { Engine }: typeof import('../lib/index.js') = await load('index.js');
export const { readVideo, Rendering }: typeof import('../lib/video/index.js') =
  await load('video/index.js');
export const cli = join(packageRoot, 'dist/cli/main.js');
