import type { PlainFrame } from '../../runtime/index.js';
import { layOut } from '../../runtime/layout.js';
import { quantile } from '../../support/numbers.js';

/** The deviation of the noise, in levels of 255, from which smoothing helps the detector. */
const NOISY = 4;
/** Places on each axis at which the noise is measured. */
const SAMPLES = 24;
/** The median size of a 3×3 second difference of normal noise, in deviations. */
const MEDIAN_RESPONSE = 6 * 0.6745;

/** A noisy frame, as a camera gives in poor light, smoothed by a 3×3 binomial. Any other as it is. */
export function denoised(frame: PlainFrame): PlainFrame {
  const { width, height, data } = frame;
  if (frame.format === 'gray16' || Math.min(width, height) < SAMPLES) return frame;
  const { channels } = layOut(frame, 'ignore').native;
  // Chroma at a lower resolution is left alone, and grey's one plane is listed for every colour.
  const planes = channels.filter(
    ({ offset, densityX }, i) =>
      densityX === 1 && channels.findIndex((other) => other.offset === offset) === i,
  );

  const [{ offset, stride, step }] = planes;
  const bend = (at: number) => data[at - step] - 2 * data[at] + data[at + step];
  const responses = Array.from({ length: SAMPLES ** 2 }, (_, i) => {
    const x = 1 + Math.floor(((i % SAMPLES) * (width - 2)) / SAMPLES);
    const y = 1 + Math.floor((Math.floor(i / SAMPLES) * (height - 2)) / SAMPLES);
    const at = offset + y * stride + x * step;
    return Math.abs(bend(at - stride) - 2 * bend(at) + bend(at + stride));
  });
  if (quantile(responses, 0.5) < NOISY * MEDIAN_RESPONSE) return frame;

  const smooth = Buffer.from(data as Uint8Array);
  for (const { offset, stride, step } of planes) {
    for (let y = 1; y < height - 1; y++) {
      smoothRow(data, smooth, offset + y * stride, stride, step, width);
    }
  }
  return { ...frame, data: smooth };
}

function smoothRow(
  from: PlainFrame['data'],
  to: Buffer,
  start: number,
  stride: number,
  step: number,
  width: number,
) {
  let left = 0;
  let middle = 0;
  for (let x = 0, at = start; x < width; x++, at += step) {
    const right = from[at - stride] + 2 * from[at] + from[at + stride];
    if (x > 1) to[at - step] = (left + 2 * middle + right + 8) >> 4;
    left = middle;
    middle = right;
  }
}
