// Renders the simulator's people as annotated clips for `kestrel model fit`.
//
//   npx tsx scripts/render-clips.ts FOLDER
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { add, rotate, rotation, subtract } from '../lib/patrol/control/geometry.js';
import { DroneView } from '../lib/patrol/sim/camera.js';
import { World } from '../lib/patrol/sim/world.js';
import { Random } from '../lib/support/random.js';

/** Flight trials keep to seeds below these, and the detector's scenes have others. */
const FIRST_SEED = 2_000_001;
const [CLIPS, SECONDS, RATE] = [10, 40, 10];
const LENS = { width: 640, height: 360, fieldOfView: 60 };

for (let seed = FIRST_SEED; seed < FIRST_SEED + CLIPS; seed++) {
  const night = seed % 3 === 0;
  const [world, random] = [new World(seed, night ? 'night' : 'day'), new Random(seed)];
  const [bearing, tilt, range] = [
    random.between(0, 7),
    random.between(0.5, 0.9),
    random.between(24, 32),
  ];
  const rows: string[] = [];
  const pictures = function* () {
    let aim = world.momentAt(0, new DroneView(LENS, [0, 0, -20], rotation(0))).position;
    for (let time = 0; rows.length < SECONDS * RATE; time += 1 / RATE) {
      // The camera trails the target, and sways.
      const from = add(aim, rotate(rotation(bearing + time / 30, -tilt), [1, 0, 0]), -range);
      const camera = rotation(bearing + time / 30 + 0.03 * Math.sin(2 * time), -tilt);
      const moment = world.momentAt(time, new DroneView(LENS, from, camera));
      aim = add(aim, subtract(moment.position, aim), 0.5 / RATE);
      const box = moment.visible() > 0.25 ? moment.box : undefined;
      rows.push(box ? [box.x, box.y, box.width, box.height].join() : 'NaN,NaN,NaN,NaN');
      yield Buffer.from(moment.render().data.buffer);
    }
  };
  const folder = join(process.argv[2], `rendered-${seed}`);
  await mkdir(folder, { recursive: true });
  const input = `-f rawvideo -pix_fmt ${night ? 'gray' : 'rgb24'} -s ${LENS.width}x${LENS.height}`;
  const options = `-v error -y ${input} -r ${RATE} -i - -preset ultrafast -crf 14 -pix_fmt yuv420p`;
  const ffmpeg = spawn('ffmpeg', [...options.split(' '), `file:${join(folder, 'video.mp4')}`], {
    stdio: ['pipe', 'inherit', 'inherit'],
  });
  const [[status]] = await Promise.all([once(ffmpeg, 'close'), pipeline(pictures, ffmpeg.stdin)]);
  if (status !== 0) throw new Error(`ffmpeg could not write ${folder}`);
  await writeFile(join(folder, 'groundtruth.txt'), rows.join('\n'));
}
