import { readFileSync } from 'node:fs';
import { join } from 'node:path';

export interface Board {
  /** Such as "NVIDIA Jetson Xavier NX Developer Kit". */
  model?: string;
  /** The release of Jetson Linux, such as "35.4.1". */
  l4t?: string;
  /** The major version of the JetPack that ships that release. */
  jetpack?: number;
}

const jetpacks: Record<string, number> = { 32: 4, 34: 5, 35: 5, 36: 6, 38: 7, 39: 7 };

/** Nothing unless this is a Jetson. A container may show only some of these files. */
export function readBoard(root = '/'): Board | undefined {
  const read = (path: string): string => {
    try {
      return readFileSync(join(root, path), 'utf8');
    } catch {
      return '';
    }
  };
  const release = read('etc/nv_tegra_release');
  if (!release && !read('proc/device-tree/compatible').includes('nvidia,tegra')) return undefined;
  const [, major, revision] = /R(\d+) \(release\), REVISION: ([\d.]+)/.exec(release) ?? [];
  return {
    model: read('proc/device-tree/model').replaceAll('\0', '') || undefined,
    l4t: major && `${major}.${revision}`,
    jetpack: jetpacks[major],
  };
}

export function isJetson(): boolean {
  return readBoard() !== undefined;
}
