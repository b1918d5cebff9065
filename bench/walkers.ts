import { Camera } from '../examples/scene/camera.js';
import type { Colour } from '../lib/patrol/sim/scene/canvas.js';
import { drawLand } from '../lib/patrol/sim/scene/land.js';
import { shoot } from '../lib/patrol/sim/scene/projection.js';
import { Walker } from '../lib/patrol/sim/scene/walker.js';
import { Random } from '../lib/support/random.js';

const MARGIN = 40;

/** People about 30 px tall, spread over a meadow and each walking a circle, under a drifting camera. */
export function createWalkers(width: number, height: number, count: number) {
  const random = new Random(1);
  const size = { width: width + 2 * MARGIN, height: height + 2 * MARGIN };
  const land = drawLand({ ...size, path: () => size.height / 2, occluders: [] }, random);
  // The fourth channel is the trees' cover, without which nothing hides a walker.
  for (let at = 3; at < land.data.length; at += 4) land.data[at] = 0;
  const colour = (): Colour => [
    random.between(20, 235),
    random.between(20, 235),
    random.between(20, 235),
  ];
  const columns = Math.ceil(Math.sqrt((count * width) / height));
  const rows = Math.ceil(count / columns);
  const people = Array.from({ length: count }, (_, i) => ({
    outfit: { jacket: colour(), trousers: colour(), hair: [48, 36, 30] as Colour, pack: colour() },
    x: 2 * MARGIN + (((i % columns) + random.uniform()) / columns) * (width - 2 * MARGIN),
    y:
      2.4 * MARGIN +
      ((Math.floor(i / columns) + random.uniform()) / rows) * (height - 2.4 * MARGIN),
    phase: random.between(0, 2 * Math.PI),
  }));

  /** The picture at a time in seconds, with the boxes of the first `shown` people, who are in it. */
  return (time: number, shown = count) => {
    const centre = { x: size.width / 2 + 12 * Math.sin(time), y: size.height / 2 };
    const camera = new Camera(width, height, centre, 0, 1);
    const walkers = people.slice(0, shown).map(({ outfit, x, y, phase }) => {
      const [cos, sin] = [Math.cos(phase + time), Math.sin(phase + time)];
      const feet = { x: x + 20 * cos, y: y + 20 * sin };
      return new Walker(
        outfit,
        { feet, facing: { x: -sin, y: cos }, stride: 7 * time + phase },
        camera,
      );
    });
    const data = shoot(camera, land);
    for (const walker of walkers) walker.draw(data, land);
    const frame = { data, width, height, format: 'rgb', time } as const;
    return { frame, boxes: walkers.map(({ box }) => box) };
  };
}
