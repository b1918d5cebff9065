// Watches the people in some clips of a MOTChallenge data set, and writes OUT/CLIP.txt for `kestrel score`.
// With --dense it looks at every object in every frame, with twice the crops, and also writes all that
// the detector found to OUT/detections, so that bench/crowd_peers.py has detections without gaps.
//
//   npx tsx bench/crowds.ts DATASET OUT CLIP... [--dense] [--model NAME] [--threads N]
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Command } from 'commander';
import pLimit from 'p-limit';
import { MotWriter } from '../lib/cli/formats/mot.js';
import { addEngineOptions, type EngineFlags } from '../lib/cli/options.js';
import { Network, readModelFile } from '../lib/model/index.js';
import { Runtime, type HeldFrame } from '../lib/runtime/index.js';
import type { Observation } from '../lib/tracker/associate/observation.js';
import { Observer } from '../lib/tracker/watch/observer.js';
import type { WatchCrop } from '../lib/tracker/watch/plan.js';
import { distinct } from '../lib/tracker/watch/scene.js';
import { WATCH } from '../lib/tracker/watch/settings.js';
import { Watch } from '../lib/tracker/watch/watch.js';
import { readVideo } from '../lib/video/index.js';

class RecordingObserver extends Observer {
  readonly found: Observation[] = [];

  override async detect(frame: HeldFrame, view: WatchCrop): Promise<Observation[]> {
    const own = await super.detect(frame, view);
    this.found.push(...own);
    return own;
  }
}

const command = addEngineOptions(new Command('crowds').option('--dense'));
const [dataset, out, ...clips] = command.arguments('<dataset> <out> <clips...>').parse().args;
const { dense, model, backend, precision, threads } = command.opts<
  EngineFlags & { dense?: true }
>();
if (dense) Object.assign(WATCH, { cropPeriod: 0.01, pixelsPerObject: 2 * WATCH.pixelsPerObject });

const runtime = await Runtime.open({ backend, threads });
const network = await Network.load(runtime, await readModelFile(model), { precision });
const [observer, writer] = [new RecordingObserver(network, pLimit(1)), new MotWriter()];
await mkdir(dense ? join(out, 'detections') : out, { recursive: true });
for (const clip of clips) {
  const watch = new Watch(observer, ['person']);
  let [tracks, detections] = ['', ''];
  for await (const frame of readVideo(join(dataset, clip, 'video.mp4'), { engine: runtime })) {
    const place = { frame: frame.index, time: null, width: frame.width, height: frame.height };
    const objects = await runtime.holding(frame, (held) => watch.update(held));
    tracks += writer.add({ ...place, objects });
    const people = distinct(observer.found.splice(0)).filter(({ kind }) => kind === 'person');
    detections += writer.add({
      ...place,
      objects: people.map(({ box, objectness: confidence }, id) => {
        return { id, box, status: 'tracking', confidence };
      }),
    });
  }
  await writeFile(join(out, `${clip}.txt`), tracks);
  if (dense) await writeFile(join(out, 'detections', `${clip}.txt`), detections);
}
await runtime.close();
