import { readFile } from 'node:fs/promises';
import { availableParallelism, cpus, totalmem } from 'node:os';
import { join } from 'node:path';
import type { Board } from '../../runtime/gpu/board.js';
import {
  ask,
  findToolkit,
  nodeFault,
  tensorRtFault,
  type Toolkit,
  toolkitParts,
} from '../../runtime/gpu/toolkit.js';
import { packageRoot } from '../../support/files.js';
import { explained, fault, type Finding, ok, warning } from './finding.js';

export async function* systemFindings(): AsyncGenerator<Finding> {
  const manifest = await readFile(join(packageRoot, 'package.json'), 'utf8');
  const { version } = JSON.parse(manifest) as { version: string };
  yield ok(
    'Kestrel',
    `${version} on Node ${process.versions.node}, ${process.platform} ${process.arch}`,
  );
  const memory = (totalmem() / 2 ** 30).toFixed(1);
  yield ok(
    'Processor',
    `${cpus().at(0)?.model ?? 'unknown'}, ${availableParallelism()} cores, ${memory} GiB`,
  );
  const ffmpeg = await ask('ffmpeg', ['-version'], /version (\S+)/);
  yield ffmpeg
    ? ok('ffmpeg', ffmpeg)
    : warning('ffmpeg', 'not found, so videos cannot be read', 'Run `sudo apt install ffmpeg`.');
}

export async function* boardFindings(board: Board | undefined): AsyncGenerator<Finding> {
  yield ok('Board', board ? (board.model ?? 'a Jetson') : 'not a Jetson');
  if (!board) return;

  const { jetpack, l4t } = board;
  const release = `${jetpack ?? 'unknown'}, Jetson Linux ${l4t ?? 'unknown'}`;
  const reflash = 'Kestrel is made for JetPack 5.1 and 6: flash one of them.';
  if (jetpack === 5 || jetpack === 6) yield ok('JetPack', release);
  else if (jetpack === 4)
    yield fault('JetPack', `${release}, whose TensorRT and C library are too old`, reflash);
  else yield warning('JetPack', release, reflash);

  const mode = await ask('nvpmodel', ['-q'], /Power Mode: *(.+)/);
  // The Xavier NX has no MAXN: its fastest modes are those of 20 W.
  yield mode && /MAXN|20W/.test(mode)
    ? ok('Power mode', mode)
    : warning(
        'Power mode',
        mode ? `${mode}, which may not be the fastest` : 'unknown: `nvpmodel -q` did not say',
        'Pick a mode from /etc/nvpmodel.conf with `sudo nvpmodel -m ID`, then run `sudo jetson_clocks`.',
      );
}

/** The tools matter only where the GPU is wanted and its addon has still to be compiled. */
export async function* toolkitFindings(needed: boolean): AsyncGenerator<Finding> {
  const toolkit = await findToolkit();
  const oldNode = nodeFault();
  if (needed && oldNode) yield explained('Node', oldNode);
  for (const key of Object.keys(toolkitParts) as (keyof Toolkit)[]) {
    const [found, { name, fix }] = [toolkit[key], toolkitParts[key]];
    const unsupported = found && key === 'tensorrt' && tensorRtFault(found);
    if (unsupported)
      yield { ...explained(name, unsupported), status: needed ? 'fault' : 'warning' };
    else if (found) yield ok(name, `${found.version} (${found.path})`, found);
    else if (needed) yield fault(name, 'not found', fix);
    else yield ok(name, 'not found; only `kestrel build` needs it');
  }
}
