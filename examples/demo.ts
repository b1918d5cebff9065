// Renders an aerial scene, follows its walker with `kestrel track`, and compares the boxes with the
// truth. Leaves scene.mp4 and tracked.mp4 in a folder, out/ unless one is named.
//
//   npx tsx examples/demo.ts [FOLDER]
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { endProgress, say, showProgress } from '../lib/cli/progress.js';
import { overlap } from '../lib/support/box.js';
import { Encoder } from '../lib/video/encoder.js';
import type { Mark } from '../lib/video/index.js';
import { createScene, type Scene } from './scene/index.js';

async function film(scene: Scene, path: string): Promise<void> {
  const { width, height, frames, frameRate } = scene;
  const layout = { width, height, format: 'rgb', matrix: 'bt709' } as const;
  const encoder = await Encoder.open(path, layout, frameRate);
  for (let index = 0; index < frames; index++) {
    await encoder.write(scene.frame(index).data);
    showProgress({ task: `Rendering ${path}`, done: index + 1, total: frames });
  }
  await encoder.close();
  endProgress();
}

/** Runs the command from its sources, under the same loader as this file. */
async function kestrel(...args: string[]): Promise<string> {
  say(`$ kestrel ${args.join(' ')}`);
  const main = fileURLToPath(new URL('../lib/cli/main.ts', import.meta.url));
  const child = spawn(process.execPath, [...process.execArgv, main, ...args], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const [output, [code]] = await Promise.all([text(child.stdout), once(child, 'close')]);
  if (code !== 0) process.exit(code ?? 1);
  return output;
}

function compare(scene: Scene, results: Mark[]): string {
  const frames = results.map(({ box, status }, index) => {
    const truth = scene.truth(index);
    return { status, visible: truth.visible, overlap: overlap(box, truth.box) };
  });
  const seen = frames.filter(({ visible }) => visible >= 0.9);
  const hidden = frames.filter(({ visible }) => visible <= 0.1);
  const held = seen.filter((frame) => frame.status !== 'lost' && frame.overlap >= 0.5);
  const mean = seen.reduce((sum, frame) => sum + frame.overlap, 0) / seen.length;
  const admitted = hidden.filter(({ status }) => status !== 'tracking');
  return [
    `Walker in view: ${seen.length} frames, ${held.length} boxed with an overlap of 0.5 or more; mean overlap ${mean.toFixed(2)}`,
    `Walker under the tree: ${hidden.length} frames, ${admitted.length} reported as uncertain or lost`,
  ].join('\n');
}

const folder = process.argv[2] ?? 'out';
const [video, tracked] = [join(folder, 'scene.mp4'), join(folder, 'tracked.mp4')];
const scene = createScene();
await film(scene, video);

const { x, y, width, height } = scene.truth(0).box;
const box = [x, y, width, height].map(Math.round).join(',');
const lines = await kestrel('track', video, '--box', box, '--render', tracked);
const results = lines
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line) as Mark);
console.log(`${compare(scene, results)}\nWatch ${tracked}`);
