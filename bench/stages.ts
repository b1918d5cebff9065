import { Runtime, type RuntimeCommand } from '../lib/runtime/index.js';
import { pixelFormats } from '../lib/runtime/types.js';
import type { EngineOptions } from '../lib/index.js';
import { Network, readModelFile } from '../lib/model/index.js';
import { Appearance } from '../lib/tracker/observe/appearance.js';
import { takeThumbnail } from '../lib/tracker/observe/camera.js';
import { Patch } from '../lib/tracker/observe/patch.js';
import type { Footage } from './footage.js';
import { time, type Timing } from './timing.js';

/** Each step of an update alone, its crossing to the engine's thread included. */
export async function* timeStages(
  { frames, box }: Footage,
  options: EngineOptions,
): AsyncGenerator<Timing> {
  const runtime = await Runtime.open({ threads: options.threads });
  const network = await Network.load(runtime, await readModelFile(options.model), options);
  const settings = network.config.tracker;
  const { affine, side } = Patch.around(box, settings);
  const crop = {
    op: 'crop',
    frame: runtime.hold(frames[0]),
    to: network.tensors.patch,
    side,
    affine,
  } satisfies RuntimeCommand;
  const few = network.describeFew && {
    describeFew: { op: 'run', binding: network.describeFew.binding } as const,
  };
  for (const [name, command] of Object.entries({ crop, ...network.run, ...few })) {
    yield time(`stage: ${name}`, 90, () => runtime.submit([command]));
  }
  yield time('stage: thumbnail', 90, async () => takeThumbnail(crop.frame));
  // A crop's cost depends on the frame's size and format, and this is its dearest case.
  const wide = Patch.around({ x: 1620, y: 880, width: 600, height: 400 }, settings);
  for (const format of pixelFormats) {
    const frame = runtime.createFrame({ width: 3840, height: 2160, format });
    frame.data.fill(128);
    const command = { ...crop, frame: runtime.hold(frame), affine: wide.affine };
    yield time(`stage: crop, 600 px in 4K ${format}`, 90, () => runtime.submit([command]));
  }
  const appearance = new Appearance(network);
  const weights = Array<number>(settings.memory.capacity).fill(1 / settings.memory.capacity);
  yield time('stage: learn', 90, () => appearance.learn(weights, 1));
  await runtime.close();
}
