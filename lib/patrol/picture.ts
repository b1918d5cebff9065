import { setImmediate as yieldToEvents } from 'node:timers/promises';
import sharp from 'sharp';
import type { PlainFrame } from '../runtime/index.js';
import { toGray } from '../runtime/contrast.js';
import { layOut } from '../runtime/layout.js';

/** A wider picture is thinned by a whole factor. */
const WIDEST = 1280;
/** Rows between turns of the event loop, so that the tracker's results never wait for long. */
const BAND = 128;
/** Bits of fraction in the colour matrix. */
const FRACTION = 16;

/** The last picture's pixels, for the next to use. New ones for each would keep the collector busy. */
let spare: Uint8Array | undefined;

/** A frame of any format as a JPEG, compressed off the main thread. */
export async function toJpeg(frame: PlainFrame, widest = WIDEST): Promise<Buffer> {
  if (frame.format === 'gray16') return toJpeg(toGray(frame), widest);
  const { channels, colour } = layOut(frame, 'ignore').native;
  const step = Math.ceil(frame.width / widest);
  const [width, height] = [frame.width, frame.height].map((side) => Math.ceil(side / step));
  const columns = channels.map((grid) =>
    Int32Array.from({ length: width }, (_, x) => Math.floor(x * step * grid.densityX) * grid.step),
  );
  // The half that is added to each offset rounds the result.
  const matrix = Int32Array.from(colour.flat(), (weight, i) =>
    Math.round((i % 4 === 3 ? weight + 0.5 : weight) * 2 ** FRACTION),
  );
  const data = new Uint8Array(frame.data.buffer, frame.data.byteOffset, frame.data.byteLength);
  const rgb = spare?.length === width * height * 3 ? spare : new Uint8Array(width * height * 3);
  spare = undefined;
  for (let y = 0; y < height; y++) {
    if (y % BAND === 0) await yieldToEvents();
    const starts = channels.map(
      (grid) => grid.offset + Math.floor(y * step * grid.densityY) * grid.stride,
    );
    convertRow(data, starts, columns, matrix, rgb, y * width * 3);
  }
  const jpeg = await sharp(rgb, { raw: { width, height, channels: 3 } })
    .jpeg({ quality: 82, optimiseCoding: false })
    .toBuffer();
  spare = rgb;
  return jpeg;
}

/** `starts` and `columns` say, for each channel, where its row begins and where each pixel is in it. */
function convertRow(
  data: Uint8Array,
  starts: number[],
  [first, second, third]: Int32Array[],
  matrix: Int32Array,
  rgb: Uint8Array,
  to: number,
): void {
  const [p, q, r] = [starts[0] | 0, starts[1] | 0, starts[2] | 0];
  const [ra, rb, rc, red, ga, gb, gc, green, ba, bb, bc, blue] = matrix;
  for (let x = 0, end = first.length; x < end; x++) {
    const a = data[p + first[x]];
    const b = data[q + second[x]];
    const c = data[r + third[x]];
    rgb[to++] = toLevel(Math.imul(ra, a) + Math.imul(rb, b) + Math.imul(rc, c) + red);
    rgb[to++] = toLevel(Math.imul(ga, a) + Math.imul(gb, b) + Math.imul(gc, c) + green);
    rgb[to++] = toLevel(Math.imul(ba, a) + Math.imul(bb, b) + Math.imul(bc, c) + blue);
  }
}

function toLevel(sum: number): number {
  const level = sum >> FRACTION;
  return level & ~255 ? ~(level >> 31) & 255 : level;
}
