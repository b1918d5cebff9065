// Watches the people in some clips of a MOTChallenge data set, for `kestrel score`. It writes
// OUT/watch (the default settings), OUT/detections (`engine.detect` on every frame, for
// bench/crowd_peers.py) and OUT/watch-given (the watcher on those detections).
//
//   npx tsx bench/crowds.ts DATASET OUT CLIP...
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Command } from 'commander';
import { MotWriter } from '../lib/cli/formats/mot.js';
import { addEngineOptions, openEngine, type EngineFlags } from '../lib/cli/options.js';
import { readVideo } from '../lib/video/index.js';

const command = addEngineOptions(new Command('crowds')).arguments('<dataset> <out> <clips...>');
const [dataset, out, ...clips] = command.parse().args;
const engine = await openEngine(command.opts<EngineFlags>());
const [kinds, writer] = [['person'] as const, new MotWriter()];
for (const clip of clips) {
  const [own, given] = [await engine.watch({ kinds }), await engine.watch({ kinds })];
  const texts: Record<string, string> = {};
  for await (const frame of readVideo(join(dataset, clip, 'video.mp4'), { engine })) {
    const detections = await engine.detect(frame, { kinds, minScore: 0.1 });
    const found = {
      watch: await own.update(frame),
      'watch-given': await given.update(frame, { detections }),
      detections: detections.map(
        ({ box, score }, id) => ({ id, box, status: 'tracking', confidence: score }) as const,
      ),
    };
    const { index, width, height } = frame;
    for (const [name, objects] of Object.entries(found)) {
      texts[name] ??= '';
      texts[name] += writer.add({ frame: index, time: null, width, height, objects });
    }
  }
  for (const [name, text] of Object.entries(texts)) {
    await mkdir(join(out, name), { recursive: true });
    await writeFile(join(out, name, `${clip}.txt`), text);
  }
}
await engine.close();
