// Compiles the CPU addon for this machine into prebuilds/, where the package looks for it.
// With --if-missing it leaves an addon that is there, such as a portable one made for packing.
import { execFileSync } from 'node:child_process';
import { copyFileSync, existsSync, mkdirSync, renameSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { placeOnnxRuntime } from './onnxruntime.js';

const folder = `prebuilds/linux-${process.arch}`;
if (process.argv.includes('--if-missing') && existsSync(`${folder}/kestrel.node`)) process.exit();

// Node's own headers, where it came with them, save node-gyp a download.
const prefix = dirname(dirname(process.execPath));
const headers = existsSync(join(prefix, 'include/node/node_api.h')) ? [`--nodedir=${prefix}`] : [];
const nodeGyp = createRequire(import.meta.url).resolve('node-gyp/bin/node-gyp.js');
const options = ['--loglevel=error', `--jobs=${process.env.JOBS ?? 'max'}`, ...headers];
execFileSync(process.execPath, [nodeGyp, 'configure', 'build', ...options], { stdio: 'inherit' });

mkdirSync(folder, { recursive: true });
copyFileSync('build/Release/kestrel.node', `${folder}/kestrel.partial`);
renameSync(`${folder}/kestrel.partial`, `${folder}/kestrel.node`);
placeOnnxRuntime(process.arch, folder);
