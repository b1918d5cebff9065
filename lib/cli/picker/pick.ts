import { spawn } from 'node:child_process';
import { basename } from 'node:path';
import type { Engine } from '../../tracker/index.js';
import { redact } from '../../video/redact.js';
import { openStills } from '../../video/stills.js';
import { say } from '../progress.js';
import type { RunFlags } from '../run.js';
import { type Picked, pickInBrowser } from './server.js';

/** The options that name the same targets. Images have no `--start` without a frame rate. */
function optionsFor({ targets, from: { start, firstImage } }: Picked, frameRate?: number): string {
  const named = targets.map((target) =>
    'width' in target
      ? `--box ${target.x},${target.y},${target.width},${target.height}`
      : `--point ${target.x},${target.y}`,
  );
  const rate = firstImage && !frameRate ? ['--frame-rate 1'] : [];
  const time = firstImage ? Math.floor((1000 * firstImage) / (frameRate ?? 1)) / 1000 : start;
  return [...rate, ...(time ? [`--start ${time}`] : []), ...named].join(' ');
}

/** Lets the user choose the first frame and the targets in a browser. */
export async function pick(
  source: string,
  { start, end, frameRate }: RunFlags,
  engine: Engine,
  signal: AbortSignal,
): Promise<Picked> {
  const picked = await pickInBrowser({
    name: basename(redact(source, source)),
    stills: await openStills(source, { start, end, frameRate }, signal),
    engine,
    signal,
    onListening(url) {
      say(`Pick the targets at ${url}`);
      // With no desktop, the address above is the way in.
      spawn('xdg-open', [url], { stdio: 'ignore', detached: true })
        .on('error', () => undefined)
        .unref();
    },
  });
  say(`Picked: ${optionsFor(picked, frameRate)}`);
  return picked;
}
