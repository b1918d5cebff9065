import { z } from 'zod';
import { KestrelError } from '../support/errors.js';
import { validate } from '../support/validate.js';
import { colourRows } from './colour.js';
import type { NativeLayout } from './native.js';
import {
  type ColourMatrix,
  type ColourRange,
  type FrameDescription,
  type PixelFormat,
  pixelFormats,
} from './types.js';

export const maxFrameSide = 16_384;
export const maxFrameBytes = 2 ** 30;

/** The three channels in order, each as its plane, first byte and bytes between samples. */
type Channels = readonly (readonly [plane: number, first: number, step: number])[];

interface Format {
  model: 'rgb' | 'gray' | 'yuv';
  channels: Channels;
  /** Samples per pixel of the second and third channels, across and down. */
  chroma?: readonly [number, number];
}

// prettier-ignore
const formats: Record<PixelFormat, Format> = {
  rgb:  { model: 'rgb',  channels: [[0, 0, 3], [0, 1, 3], [0, 2, 3]] },
  bgr:  { model: 'rgb',  channels: [[0, 2, 3], [0, 1, 3], [0, 0, 3]] },
  rgba: { model: 'rgb',  channels: [[0, 0, 4], [0, 1, 4], [0, 2, 4]] },
  bgra: { model: 'rgb',  channels: [[0, 2, 4], [0, 1, 4], [0, 0, 4]] },
  gray: { model: 'gray', channels: [[0, 0, 1], [0, 0, 1], [0, 0, 1]] },
  gray16: { model: 'gray', channels: [[0, 0, 2], [0, 0, 2], [0, 0, 2]] },
  nv12: { model: 'yuv',  channels: [[0, 0, 1], [1, 0, 2], [1, 1, 2]], chroma: [0.5, 0.5] },
  i420: { model: 'yuv',  channels: [[0, 0, 1], [1, 0, 1], [2, 0, 1]], chroma: [0.5, 0.5] },
  yuyv: { model: 'yuv',  channels: [[0, 0, 2], [0, 1, 4], [0, 3, 4]], chroma: [0.5, 1] },
};

export const timeSchema = z.number().optional();

const fields = {
  width: z.int().positive(),
  height: z.int().positive(),
  format: z.enum(pixelFormats),
  stride: z.int().positive().optional(),
  chromaStride: z.int().positive().optional(),
  offsets: z.array(z.int().nonnegative()).optional(),
  matrix: z.enum(['bt601', 'bt709']).optional(),
  range: z.enum(['limited', 'full']).optional(),
  time: timeSchema,
};
const schemas = { refuse: z.strictObject(fields), ignore: z.object(fields) };
type Described = z.infer<typeof schemas.ignore>;

/** A frame's description with every default filled in. */
export interface FrameLayout {
  width: number;
  height: number;
  format: PixelFormat;
  stride: number;
  chromaStride: number | undefined;
  offsets: readonly number[];
  matrix: ColourMatrix;
  range: ColourRange;
  time: number | undefined;
  /** The bytes that the planes take up, with every row padded to its stride. */
  size: number;
  /** The same without the padding of the last row, which some libraries leave out. */
  leastSize: number;
  native: NativeLayout;
}

interface Plane {
  offset: number;
  stride: number;
  rows: number;
  rowBytes: number;
}

/** Checks a frame's description, naming faults as `frame.…`. */
export function layOut(description: unknown, unknownKeys: keyof typeof schemas): FrameLayout {
  const given = validate('frame', schemas[unknownKeys], description);
  const { width, height, format, time } = given;
  if (Math.max(width, height) > maxFrameSide) {
    throw new KestrelError(
      'LIMIT',
      `frame: ${width}×${height} is past the limit of ${maxFrameSide} pixels a side`,
    );
  }

  const { model, channels, chroma = [1, 1] } = formats[format];
  const grids = channels.map(([plane, first, step], k) => {
    const [densityX, densityY] = k === 0 ? [1, 1] : chroma;
    const samples = { width: Math.ceil(width * densityX), height: Math.ceil(height * densityY) };
    return { plane, first, step, densityX, densityY, ...samples };
  });
  const planes = placePlanes(given, grids);
  const size = Math.max(...planes.map((p) => p.offset + p.stride * p.rows));
  if (size > maxFrameBytes) {
    throw new KestrelError('LIMIT', `frame: ${size} bytes is past the limit of 1 GiB`);
  }

  const { matrix = 'bt601', range = model === 'yuv' ? 'limited' : 'full' } = given;
  return {
    width,
    height,
    format,
    stride: planes[0].stride,
    chromaStride: planes.at(1)?.stride,
    offsets: planes.map((plane) => plane.offset),
    matrix,
    range,
    time,
    size,
    leastSize: Math.max(...planes.map((p) => p.offset + p.stride * (p.rows - 1) + p.rowBytes)),
    native: {
      channels: grids.map(({ plane, first, ...grid }) => {
        return { ...grid, offset: planes[plane].offset + first, stride: planes[plane].stride };
      }),
      colour: colourRows(model, matrix, format === 'gray16' ? 'full' : range),
    },
  };
}

/** The bytes that a frame of this description takes up. */
export function byteSizeOf(description: FrameDescription): number {
  return layOut(description, 'ignore').size;
}

function placePlanes(
  { format, width, stride, chromaStride, offsets }: Described,
  grids: readonly { plane: number; step: number; width: number; height: number }[],
): Plane[] {
  const count = grids[2].plane + 1;
  if (offsets && offsets.length !== count) {
    throw new RangeError(
      `frame.offsets: expected ${count} for ${format}, one a plane, but received ${offsets.length}`,
    );
  }
  const planes: Plane[] = [];
  let end = 0;
  for (let index = 0; index < count; index++) {
    const own = grids.filter((grid) => grid.plane === index);
    const rowBytes = Math.max(...own.map((grid) => grid.width * grid.step));
    // Chroma planes share the first plane's stride between them: all of it in NV12, half in I420.
    const ownStride =
      index === 0
        ? (stride ?? rowBytes)
        : (chromaStride ?? Math.max(Math.ceil(planes[0].stride / (count - 1)), rowBytes));
    if (ownStride < rowBytes) {
      throw new RangeError(
        `frame.${index === 0 ? 'stride' : 'chromaStride'}: expected at least ${rowBytes} bytes ` +
          `for ${format} ${width} pixels wide, but received ${ownStride}`,
      );
    }
    const offset = offsets?.[index] ?? end;
    planes.push({ offset, stride: ownStride, rows: own[0].height, rowBytes });
    end = offset + ownStride * own[0].height;
  }
  return planes;
}
