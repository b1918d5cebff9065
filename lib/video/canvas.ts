import { NO_CHROMA } from '../runtime/colour.js';
import { toGray } from '../runtime/contrast.js';
import { byteSizeOf, layOut } from '../runtime/layout.js';
import type { FrameDescription, PixelFormat, PlainFrame } from '../runtime/types.js';

/** Pixels in colour, with no padding. */
export interface CanvasLayout extends Pick<
  FrameDescription,
  'width' | 'height' | 'matrix' | 'range'
> {
  format: Exclude<PixelFormat, 'gray' | 'gray16'>;
}

/** A copy of a frame, to draw on. */
export interface Canvas {
  layout: CanvasLayout;
  data: Uint8Array;
}

/** Grey becomes `i420`, which can take coloured boxes. */
export function canvasLayoutOf(frame: FrameDescription): CanvasLayout {
  const { width, height, format, matrix, range } = layOut(frame, 'ignore');
  if (format === 'gray16') return { width, height, format: 'i420', matrix, range: 'full' };
  return { width, height, format: format === 'gray' ? 'i420' : format, matrix, range };
}

export function createCanvas(layout: CanvasLayout): Canvas {
  return { layout, data: new Uint8Array(byteSizeOf(layout)) };
}

/** Copies a frame to a canvas of its `canvasLayoutOf`. 16-bit grey is shown as the tracker sees it. */
export function copyToCanvas(frame: PlainFrame, { layout, data }: Canvas): void {
  if (frame.format !== layout.format) data.fill(NO_CHROMA, frame.width * frame.height);
  if (frame.format === 'gray16') return void toGray(frame, data);
  const [from, to] = [layOut(frame, 'ignore'), layOut(layout, 'ignore')];
  from.offsets.forEach((offset, plane) => {
    const [stride, row] = [from, to].map((side) => (plane > 0 && side.chromaStride) || side.stride);
    const [start, end = to.size] = to.offsets.slice(plane);
    const run = stride === row ? end - start : row;
    for (let at = start, source = offset; at < end; at += run, source += stride) {
      data.set(frame.data.subarray(source, source + run), at);
    }
  });
}
