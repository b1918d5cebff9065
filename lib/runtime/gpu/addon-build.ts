import { execFile } from 'node:child_process';
import { constants } from 'node:fs';
import { access, copyFile, mkdir, readdir, readFile, symlink } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { availableParallelism } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { KestrelError } from '../../support/errors.js';
import { packageRoot, withTemporaryFolder, writeAtomically } from '../../support/files.js';
import { tensorRtAddonFile } from '../native.js';
import { readBoard } from './board.js';
import { findToolkit, nodeFault, tensorRtFault, type Toolkit, toolkitParts } from './toolkit.js';

const installed = join(packageRoot, tensorRtAddonFile);

/** Compiles the TensorRT addon into the package. */
export async function compileAddon(): Promise<void> {
  const { cuda, tensorrt, compiler } = complete(await findToolkit());
  await checkWritable();
  await withTemporaryFolder('ENGINE_FAILED', async (scratch) => {
    await runScript('Compiling the TensorRT addon', 'cmake-js/bin/cmake-js', scratch, [
      'build',
      `--directory=${packageRoot}`,
      `--out=${scratch}`,
      `--parallel=${Math.min(availableParallelism(), 4)}`,
      '--log-level=error',
      `--CDNODE_EXECUTABLE=${process.execPath}`,
      `--CDCMAKE_CUDA_COMPILER=${cuda.path}`,
      `--CDCMAKE_CUDA_HOST_COMPILER=${compiler.path}`,
      `--CDTENSORRT_INCLUDE_DIR=${tensorrt.path}`,
    ]);
    await writeAtomically(installed, await readFile(join(scratch, 'Release', basename(installed))));
  });
}

/** Writes the built addon into `folder` as a tarball for `unpackAddon`, and returns its path. */
export function packAddon(folder: string): Promise<string> {
  return withTemporaryFolder('ENGINE_FAILED', async (scratch) => {
    await nodePreGyp('Packing the TensorRT addon', scratch, [
      'package',
      `--module_root=${packageRoot}`,
    ]);
    const stage = join(scratch, 'build/stage');
    const [name] = await readdir(stage);
    await writeAtomically(join(folder, name), await readFile(join(stage, name)));
    return join(folder, name);
  });
}

/** Installs the addon that a board with the same JetPack packed into `folder`. */
export async function unpackAddon(folder: string): Promise<void> {
  await checkWritable();
  await withTemporaryFolder('ENGINE_FAILED', async (scratch) => {
    // node-pre-gyp does not decode file URLs, so a folder with a space in its name needs a link.
    const mirror = join(scratch, 'mirror');
    await symlink(resolve(folder), mirror);
    await nodePreGyp(`Installing the TensorRT addon from ${folder}`, scratch, ['install'], {
      npm_config_kestrel_tensorrt_binary_host_mirror: `file://${mirror}`,
    });
    await writeAtomically(installed, await readFile(join(scratch, tensorRtAddonFile)));
  });
}

function complete(toolkit: Toolkit): Required<Toolkit> {
  const faults = Object.entries(toolkitParts)
    .filter(([key]) => !toolkit[key as keyof Toolkit])
    .map(([, { name, fix }]) => `${name} was not found. ${fix}`);
  const unsupported = [toolkit.tensorrt && tensorRtFault(toolkit.tensorrt), nodeFault()];
  faults.push(...unsupported.filter((fault) => fault !== undefined));
  if (faults.length === 0) return toolkit as Required<Toolkit>;
  const lines = ['The TensorRT addon cannot be compiled here:', ...faults];
  throw new KestrelError('TOOL_MISSING', lines.join('\n  '));
}

async function checkWritable(): Promise<void> {
  try {
    await mkdir(dirname(installed), { recursive: true });
    await access(dirname(installed), constants.W_OK);
  } catch (cause) {
    throw new KestrelError(
      'ENGINE_FAILED',
      `The TensorRT addon cannot be written to ${packageRoot}. ` +
        'Run `kestrel build --no-plans` as the user who installed the package.',
      { cause },
    );
  }
}

async function nodePreGyp(doing: string, scratch: string, args: string[], env = {}): Promise<void> {
  await copyFile(join(packageRoot, 'package.json'), join(scratch, 'package.json'));
  const jetpack = readBoard()?.jetpack;
  const options = [`--toolset=${jetpack ? `jetpack${jetpack}` : 'generic'}`, '--loglevel=error'];
  const script = '@mapbox/node-pre-gyp/bin/node-pre-gyp';
  await runScript(doing, script, scratch, [...args, ...options], env);
}

async function runScript(doing: string, script: string, cwd: string, args: string[], env = {}) {
  const path = createRequire(import.meta.url).resolve(script);
  const options = { cwd, env: { ...process.env, ...env }, maxBuffer: Infinity };
  await promisify(execFile)(process.execPath, [path, ...args], options).catch(
    (cause: { stdout: string; stderr: string }) => {
      const lines = `${cause.stdout}${cause.stderr}`.trim().split('\n');
      const told = lines.filter((line) => !/node-pre-gyp|^\s+at |^\[[ \d%/]+\]|^-- /.test(line));
      throw new KestrelError('ENGINE_FAILED', `${doing} failed:\n${told.join('\n')}`, { cause });
    },
  );
}
