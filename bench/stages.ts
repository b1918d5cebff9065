import { Runtime, type Command } from '../lib/engine/index.js';
import type { EngineOptions } from '../lib/index.js';
import { Network, readModelFile } from '../lib/model/index.js';
import { Appearance } from '../lib/tracker/appearance.js';
import { Patch } from '../lib/tracker/patch.js';
import type { Footage } from './footage.js';
import { time, type Timing } from './timing.js';

/** Each step of an update alone, its crossing to the engine's thread included. */
export async function timeStages(
  { frames, box }: Footage,
  options: EngineOptions,
): Promise<Timing[]> {
  const runtime = await Runtime.open({ threads: options.threads });
  const network = await Network.load(runtime, await readModelFile(options.model), options);
  const settings = network.config.tracker;
  const { affine, side } = Patch.around(box, settings);
  const crop: Command = {
    op: 'crop',
    frame: runtime.hold(frames[0]),
    to: network.tensors.patch,
    side,
    affine,
  };
  const timings = [];
  for (const [name, command] of Object.entries({ crop, ...network.run })) {
    timings.push(await time(`stage: ${name}`, 90, () => runtime.submit([command])));
  }
  const appearance = new Appearance(network);
  const weights = Array<number>(settings.memory.capacity).fill(1 / settings.memory.capacity);
  timings.push(await time('stage: learn', 90, () => appearance.learn(weights, 1)));
  await runtime.close();
  return timings;
}
