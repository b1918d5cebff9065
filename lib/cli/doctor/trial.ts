import { type Box, overlap } from '../../support/box.js';
import { mean } from '../../support/numbers.js';
import type { OnProgress } from '../../support/progress.js';
import { Random } from '../../support/random.js';
import { Engine } from '../../tracker/index.js';
import type { EngineFlags } from '../options.js';

const [WIDTH, HEIGHT] = [1280, 720];
const UPDATES = 40;

/** Grey levels in square tiles of random brightness. */
function tiles(width: number, height: number, tile: number, lowest: number, highest: number) {
  const random = new Random(tile);
  const across = Math.ceil(width / tile);
  const levels = Array.from({ length: across * Math.ceil(height / tile) }, () =>
    random.between(lowest, highest),
  );
  return new Uint8Array(width * height).map(
    (_, i) => levels[Math.floor(i / width / tile) * across + Math.floor((i % width) / tile)],
  );
}

/** Follows a bright patterned block across dark ground in 720p NV12, timing each update. */
export async function runTrial(flags: EngineFlags, onProgress: OnProgress) {
  const boxAt = (i: number): Box => ({ x: 500 + 4 * i, y: 300 + 2 * i, width: 40, height: 56 });
  const ground = tiles(WIDTH, HEIGHT, 5, 50, 80);
  const block = tiles(40, 56, 8, 130, 235);

  const engine = await Engine.open({ ...flags, onProgress });
  try {
    const frame = engine.createFrame({ width: WIDTH, height: HEIGHT, format: 'nv12' });
    const draw = ({ x, y, width, height }: Box) => {
      frame.data.fill(128, ground.length).set(ground);
      for (let row = 0; row < height; row++) {
        frame.data.set(block.subarray(row * width, (row + 1) * width), (y + row) * WIDTH + x);
      }
      return frame;
    };
    const tracker = await engine.track(draw(boxAt(0)), boxAt(0));
    const times: number[] = [];
    let overlaps = 0;
    for (let i = 1; i <= UPDATES; i++) {
      draw(boxAt(i));
      const start = performance.now();
      const { box } = await tracker.update(frame);
      times.push(performance.now() - start);
      overlaps += overlap(box, boxAt(i));
    }
    const { precision, threads } = engine.info;
    const meanMs = mean(times);
    return {
      precision,
      threads,
      overlap: overlaps / UPDATES,
      meanMs,
      slowestMs: Math.max(...times),
    };
  } finally {
    await engine.close();
  }
}
