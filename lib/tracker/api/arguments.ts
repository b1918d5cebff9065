import { z } from 'zod';
import { KINDS, type Kind, type Precision } from '../../model/index.js';
import type { Box, Extent, Point } from '../../support/box.js';
import type { OnProgress } from '../../support/progress.js';
import { validate } from '../../support/validate.js';
import { MOST_OVERSIZE } from '../observe/padding.js';
import { SETTINGS } from '../settings.js';

export interface EngineOptions {
  /** `default`; `fast`, which is smaller and needs no download; or a model file's path. */
  model?: string;
  /** `auto`, the default, is TensorRT on a Jetson and the CPU elsewhere. */
  backend?: 'auto' | 'tensorrt' | 'cpu';
  /** Of the backbone. Default: `fp16` on TensorRT; `int8` on a CPU, if the model has scales. */
  precision?: Precision;
  /** CPU threads. Default: the cores at hand, up to 4. */
  threads?: number;
  /** Told of long jobs: fetching the backbone, building plans. */
  onProgress?: OnProgress;
}

export interface TrackOptions {
  /** The same input, options and seed give the same boxes. Default: 0. */
  seed?: number;
  /** Whether to keep learning the target's appearance after the first frame. Default: true. */
  learning?: boolean;
  /** Whether to search the whole frame for a lost target. Default: true. */
  recovery?: boolean;
}

export interface UpdateOptions {
  /**
   * The pixels by which the camera's own motion has moved the scene near the target since the last
   * call. The tracker measures that from the pictures too, and believes this where they show little.
   */
  cameraShift?: Point;
  /** Any detector's objects in this frame, with scores from 0 to 1. They are evidence, not orders. */
  detections?: { box: Box; score: number }[];
}

export interface DetectOptions {
  /** Default: all three. */
  kinds?: readonly Kind[];
  /** Only objects whose centres are in it are found. Default: the whole frame. */
  region?: Box;
  /** The lowest score that is reported, from 0.02 to 1. Default: 0.4. */
  minScore?: number;
}

export interface WatchOptions {
  /** Default: `person` and `vehicle`. */
  kinds?: readonly Kind[];
}

export interface WatchUpdateOptions {
  /** Any detector's objects in this frame, with scores from 0 to 1, in place of the model's own. */
  detections?: readonly { box: Box; score: number; kind?: Kind }[];
}

export const engineOptions = z.strictObject({
  model: z.string().min(1).optional(),
  backend: z.enum(['auto', 'tensorrt', 'cpu']).optional(),
  precision: z.enum(['int8', 'fp16', 'fp32']).optional(),
  threads: z.number().optional(),
  onProgress: z
    .custom<OnProgress>((value) => typeof value === 'function', 'expected a function')
    .optional(),
}) satisfies z.ZodType<EngineOptions>;

export const trackOptions = z.strictObject({
  seed: z
    .int()
    .min(0)
    .max(2 ** 32 - 1)
    .default(0),
  learning: z.boolean().default(true),
  recovery: z.boolean().default(true),
}) satisfies z.ZodType<TrackOptions>;

export const pointSchema = z.object({ x: z.number(), y: z.number() });
/** Other keys, such as a detector's score, are ignored. */
export const boxSchema = pointSchema.extend({
  width: z.number().positive(),
  height: z.number().positive(),
});

const kindsSchema = z.array(z.enum(KINDS)).min(1);

export const detectOptions = z.strictObject({
  kinds: kindsSchema.default([...KINDS]),
  region: boxSchema.optional(),
  minScore: z.number().min(0.02).max(1).default(SETTINGS.sureObject),
}) satisfies z.ZodType<DetectOptions>;

const [MOST_DETECTIONS, MOST_WATCHED] = [10_000, 2000];
const detectionSchema = z.object({ box: boxSchema, score: z.number().min(0).max(1) });

export const updateOptions = z.strictObject({
  cameraShift: z
    .object({ x: z.number().min(-1e6).max(1e6), y: z.number().min(-1e6).max(1e6) })
    .optional(),
  detections: z.array(detectionSchema).max(MOST_DETECTIONS).optional(),
}) satisfies z.ZodType<UpdateOptions>;

export const watchOptions = z.strictObject({
  kinds: kindsSchema.default(['person', 'vehicle']),
}) satisfies z.ZodType<WatchOptions>;

export const watchUpdateOptions = z.strictObject({
  detections: z
    .array(detectionSchema.extend({ kind: z.enum(KINDS).optional() }))
    .max(MOST_WATCHED)
    .optional(),
}) satisfies z.ZodType<WatchUpdateOptions>;

export function checkBox(value: unknown, frame: Extent): Box {
  const box = validate('box', boxSchema, value);
  const { x, y, width, height } = box;
  const [shown, picture] = [
    `box ${x},${y},${width},${height}`,
    `${frame.width}×${frame.height} frame`,
  ];
  if (x >= frame.width || y >= frame.height || x + width <= 0 || y + height <= 0) {
    throw new RangeError(`${shown} is wholly outside the ${picture}`);
  }
  if (width > MOST_OVERSIZE * frame.width || height > MOST_OVERSIZE * frame.height) {
    throw new RangeError(`${shown} is over ${MOST_OVERSIZE} times the size of the ${picture}`);
  }
  return box;
}

/** Only a bare `{ x, y }` is a point, so that a box with misspelt keys is not taken for one. */
export function checkBoxOrPoint(value: unknown, frame: Extent): Box | Point {
  const { data: point } = pointSchema.strict().safeParse(value);
  if (!point) return checkBox(value, frame);
  if (point.x < 0 || point.y < 0 || point.x > frame.width || point.y > frame.height) {
    throw new RangeError(
      `point ${point.x},${point.y} is outside the ${frame.width}×${frame.height} frame`,
    );
  }
  return point;
}
