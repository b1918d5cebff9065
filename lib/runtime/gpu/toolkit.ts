import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { machine } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { promisify } from 'node:util';

export interface Found {
  path: string;
  version: string;
}

/** What compiling the TensorRT addon needs. Whatever is not installed is absent. */
export interface Toolkit {
  /** The path is nvcc's. */
  cuda?: Found;
  /** The path is the folder of its headers. */
  tensorrt?: Found;
  cmake?: Found;
  compiler?: Found;
}

const FROM_JETPACK = 'On a Jetson: `sudo apt install nvidia-jetpack`.';

export const toolkitParts: Record<keyof Toolkit, { name: string; fix: string }> = {
  cuda: { name: 'CUDA', fix: `${FROM_JETPACK} Elsewhere, set CUDACXX to nvcc's path.` },
  tensorrt: {
    name: 'TensorRT',
    fix: `${FROM_JETPACK} Elsewhere, set TENSORRT_ROOT to its folder.`,
  },
  cmake: { name: 'CMake', fix: 'Run `sudo apt install cmake`.' },
  compiler: { name: 'g++', fix: 'Run `sudo apt install build-essential`.' },
};

/** The first group of `pattern` in what a program prints; nothing if it is absent or fails. */
export async function ask(
  program: string,
  args: string[],
  pattern: RegExp,
): Promise<string | undefined> {
  const result = await promisify(execFile)(program, args, { timeout: 30_000 }).catch(() => {});
  return pattern.exec(result?.stdout ?? '')?.[1];
}

async function findProgram(candidates: string[], pattern: RegExp): Promise<Found | undefined> {
  const folders = process.env.PATH?.split(delimiter) ?? [];
  const path = candidates
    .flatMap((name) => (name.includes('/') ? [name] : folders.map((folder) => join(folder, name))))
    .find(existsSync);
  const version = path && (await ask(path, ['--version'], pattern));
  return path && version ? { path, version } : undefined;
}

async function findTensorRt(): Promise<Found | undefined> {
  const root = process.env.TENSORRT_ROOT;
  const folders = root
    ? [join(root, 'include'), root].map((folder) => resolve(folder))
    : [`/usr/include/${machine()}-linux-gnu`, '/usr/include', '/usr/local/include'];
  const path = folders.find((folder) => existsSync(join(folder, 'NvInferVersion.h')));
  if (!path) return undefined;
  const header = await readFile(join(path, 'NvInferVersion.h'), 'utf8');
  // Later releases of 10 give the numbers under names such as TRT_MAJOR_ENTERPRISE.
  const part = (name: string) => new RegExp(`#define \\w*RT_${name}\\w* (\\d+)`).exec(header)?.[1];
  return { path, version: ['MAJOR', 'MINOR', 'PATCH'].map(part).join('.') };
}

export async function findToolkit(): Promise<Toolkit> {
  const { CUDACXX, CXX } = process.env;
  const [cuda, tensorrt, cmake, compiler] = await Promise.all([
    findProgram(CUDACXX ? [CUDACXX] : ['/usr/local/cuda/bin/nvcc', 'nvcc'], /release ([\d.]+)/),
    findTensorRt(),
    findProgram(['cmake'], /version ([\d.]+)/),
    findProgram([CXX || 'g++'], /(\d+\.\d+\.\d+)/),
  ]);
  return { cuda, tensorrt, cmake, compiler };
}

/** Why this version of TensorRT will not do, if it will not. */
export function tensorRtFault({ version }: Found): string | undefined {
  if (/^(8\.[56]|10)\./.test(version)) return undefined;
  return `TensorRT ${version} is not supported. Install 8.5, 8.6 or 10, as in JetPack 5.1 and 6.`;
}

/** Why this version of Node cannot run cmake-js, if it cannot. */
export function nodeFault(version = process.versions.node): string | undefined {
  const [major, minor] = version.split('.').map(Number);
  if (major > 22 || (major === 22 && minor >= 9) || (major === 20 && minor >= 17)) return undefined;
  return `Node ${version} cannot compile the TensorRT addon. Install Node 20.17 or a later 20, or 22.9 or later.`;
}
