import { z } from 'zod';
import { KINDS } from '../model/index.js';
import { IN_PLAIN_VIEW } from './associate/belief.js';
import { boxSchema, pointSchema } from './api/arguments.js';

const count = z.int().min(0);
const share = z.number().min(0).max(1.000001);
const text = (array: ArrayBufferView): string =>
  Buffer.from(array.buffer, array.byteOffset, array.byteLength).toString('base64');
const bytesOf = (base64: string): Uint8Array<ArrayBuffer> =>
  new Uint8Array(Buffer.from(base64, 'base64'));

/** Arrays are base64 in JSON. */
const bytes = z.codec(z.string(), z.custom<Uint8Array>(), { decode: bytesOf, encode: text });
const floats = z.codec(z.string(), z.custom<Float32Array>(), {
  decode: (base64) => new Float32Array(bytesOf(base64).buffer),
  encode: text,
});

const offset = z.tuple([z.number(), z.number(), z.number(), z.number()]);
const light = z.object({ mean: z.number(), contrast: z.number(), saturation: z.number() });
const descriptor = z.object({ signature: floats, texture: floats, colours: floats.optional() });
const hypothesis = z.object({
  id: count,
  motion: z.object({
    box: boxSchema,
    velocity: pointSchema,
    covariance: z.tuple([z.number(), z.number(), z.number()]),
    agility: z.number(),
  }),
  descriptor,
  kind: z.enum(KINDS).optional(),
  unseen: z.number(),
  probability: share,
  likeness: z.number().optional(),
  peak: z.number().optional(),
  watched: z.number(),
  displaced: z.boolean().optional(),
  observed: z.boolean(),
});

export const resultSchema = z.object({
  box: boxSchema,
  status: z.enum(['tracking', 'uncertain', 'lost']),
  confidence: share,
  recoveries: count,
  identity: count,
  alternatives: z.array(z.object({ box: boxSchema, probability: share })),
});

/** All that TypeScript knows of a target, as plain data. */
export const stateSchema = z.object({
  learning: z.boolean(),
  recovery: z.boolean(),
  random: count,
  time: z.number().optional(),
  frames: count,
  /** The shares of a followed box's sides that are reported, where the given box had to be padded. */
  inset: pointSchema,
  /** The chance that the given box held an object at all. */
  presence: share,
  /** Absent once it is settled which object that box meant. */
  firstBox: z
    .object({
      box: boxSchema,
      age: z.number().min(0),
      contenders: z.array(
        z.object({ id: count, since: z.number().min(0), origin: share, apart: z.number().min(0) }),
      ),
    })
    .optional(),
  thumbnail: z.object({
    frame: z.object({ width: z.int().positive(), height: z.int().positive() }),
    levels: z.array(floats),
    brightness: floats.prefault(''),
    light,
  }),
  /** As a multiple of that at which the target's colours were first read. */
  exposure: z.number().positive().default(1),
  /** Whether it showed the same scene as the frame before it. */
  matched: z.boolean(),
  /** Seconds for which the picture of a tracked target has not changed at all. */
  frozen: z.number().min(0),
  knowledge: z.object({
    description: z.object({
      given: floats,
      recent: floats,
      offset,
      detectorOffset: offset,
      detectorTrust: share,
    }),
    memory: z.object({
      weights: z.array(z.number().min(0)),
      first: count,
      used: count,
      latest: count.optional(),
    }),
    exemplars: z.array(z.object({ pixels: bytes, box: boxSchema, light })),
    sinceExemplar: z.number(),
  }),
  belief: z.object({
    tracks: z.array(hypothesis),
    hidden: hypothesis,
    gallery: z.object({
      kept: z.array(descriptor),
      given: count,
      pending: descriptor.extend({ age: z.number() }).optional(),
      mean: descriptor,
      scene: descriptor,
      size: z.object({ width: z.number(), height: z.number() }),
      kind: z.enum(KINDS).optional(),
      objectness: share.optional(),
      track: count.optional(),
      lastTrack: count.optional(),
      usualColour: z.number(),
      learned: z.number().min(0),
      growth: z.number().min(0),
      takeovers: z.number().min(0),
      lookalike: z.number().min(0),
      objectCount: z.number().min(0),
      age: z.number(),
      neighbours: z.array(descriptor.extend({ id: count })),
    }),
    recent: z.object({ likeness: z.number(), covered: z.number() }).default(IN_PLAIN_VIEW),
    nextId: count,
  }),
  coverage: z.object({
    columns: count,
    waited: z.array(count),
    visits: z.array(count),
    proposals: z.array(
      z.object({
        box: boxSchema,
        weight: z.number().min(0),
        age: count,
        waited: count,
        bystander: z.boolean(),
      }),
    ),
  }),
  report: z.object({
    result: resultSchema,
    claimed: count,
    contested: z.boolean(),
    unlike: z.boolean().default(false),
    lost: z.boolean(),
    missing: count,
  }),
});

export type State = z.output<typeof stateSchema>;
