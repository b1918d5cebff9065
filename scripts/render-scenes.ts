// Renders the simulator's people as a COCO-format source for the detector's training.
//
//   npx tsx scripts/render-scenes.ts DATA/rendered
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import sharp from 'sharp';
import { add, rotate, rotation } from '../lib/patrol/control/geometry.js';
import { DroneView } from '../lib/patrol/sim/camera.js';
import { World } from '../lib/patrol/sim/world.js';
import { Random } from '../lib/support/random.js';

/** Flight trials keep to seeds below these. */
const FIRST_SEED = 1_000_001;
const [WORLDS, PICTURES] = [16, 24];
const LENS = { width: 384, height: 288, fieldOfView: 42 };

const folder = process.argv[2];
await mkdir(join(folder, 'images'), { recursive: true });
const images: object[] = [];
const annotations: object[] = [];
for (let seed = FIRST_SEED; seed < FIRST_SEED + WORLDS; seed++) {
  const [world, random] = [new World(seed, seed % 3 === 0 ? 'night' : 'day'), new Random(seed)];
  for (let picture = 0; picture < PICTURES; picture++) {
    // Someone passes the target every nine seconds.
    const time = 9 * Math.ceil(random.between(0, 12)) + random.between(-2.5, 2.5);
    const camera = rotation(random.between(0, 2 * Math.PI), -random.between(0.4, 1.1));
    const { position } = world.momentAt(time, new DroneView(LENS, [0, 0, -20], camera));
    const from = add(position, rotate(camera, [1, 0, 0]), -random.between(18, 45));
    const moment = world.momentAt(time, new DroneView(LENS, from, camera));
    const { data, format, width, height } = moment.render();
    const [id, file] = [images.length, `${seed}-${picture}.png`];
    const raw = { width, height, channels: format === 'gray' ? 1 : 3 } as const;
    await sharp(data, { raw }).toFile(join(folder, 'images', file));
    images.push({ id, file_name: file, width, height });
    const clear = moment.people(0.3);
    for (const box of moment.people(0.05)) {
      const bbox = [box.x, box.y, box.width, box.height];
      annotations.push({
        image_id: id,
        category_id: 1,
        bbox,
        iscrowd: Number(!clear.some(({ x }) => x === box.x)),
      });
    }
  }
}
const categories = [{ id: 1, name: 'person' }];
const json = JSON.stringify({ images, annotations, categories });
await writeFile(join(folder, 'annotations.json'), json);
