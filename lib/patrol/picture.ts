import { setImmediate as breathe } from 'node:timers/promises';
import sharp from 'sharp';
import type { PlainFrame } from '../runtime/index.js';
import { toGray } from '../runtime/contrast.js';
import { layOut } from '../runtime/layout.js';

/** A wider picture is thinned by a whole factor. */
const WIDEST = 1280;
/** Rows between turns of the event loop, so that the tracker's results never wait for long. */
const BAND = 64;

/** A frame of any format as a JPEG, compressed off the main thread. */
export async function toJpeg(frame: PlainFrame, widest = WIDEST): Promise<Buffer> {
  if (frame.format === 'gray16') return toJpeg(toGray(frame), widest);
  const { channels, colour } = layOut(frame, 'ignore').native;
  const step = Math.ceil(frame.width / widest);
  const [width, height] = [frame.width, frame.height].map((side) => Math.ceil(side / step));
  const [first, second, third] = channels.map((grid) =>
    Int32Array.from({ length: width }, (_, x) => Math.floor(x * step * grid.densityX) * grid.step),
  );
  const matrix = Float64Array.from(colour.flat());
  const { data } = frame;
  const rgb = new Uint8ClampedArray(width * height * 3);
  const convertRow = (y: number) => {
    const [p, q, r] = channels.map(
      (grid) => grid.offset + Math.floor(y * step * grid.densityY) * grid.stride,
    );
    for (let x = 0, to = y * width * 3; x < width; x++) {
      const a = data[p + first[x]];
      const b = data[q + second[x]];
      const c = data[r + third[x]];
      for (let k = 0; k < 12; k += 4) {
        rgb[to++] = matrix[k] * a + matrix[k + 1] * b + matrix[k + 2] * c + matrix[k + 3];
      }
    }
  };
  for (let y = 0; y < height; y++) {
    if (y % BAND === 0) await breathe();
    convertRow(y);
  }
  return sharp(rgb, { raw: { width, height, channels: 3 } })
    .jpeg({ quality: 82, optimiseCoding: false })
    .toBuffer();
}
