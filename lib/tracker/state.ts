import { z } from 'zod';
import { boxSchema, pointSchema } from './arguments.js';
import type { Box } from '../support/box.js';

export type Status = 'tracking' | 'uncertain' | 'lost';

export interface TrackResult {
  /** Always finite. When the status is `lost` it is only a guess. */
  box: Box;
  status: Status;
  /** The chance, from 0 to 1, that the box is on the target. */
  confidence: number;
  /** How many times the target has been found again after being lost. */
  recoveries: number;
}

const count = z.int().min(0);
const share = z.number().min(0).max(1);

/** How far a sweep of the frame has come, and where its present pass began. */
const sweep = z.object({ origin: pointSchema, near: count, far: count, passes: count });

/** Something that a search has found, and that may be the target. */
const candidate = z.object({
  /** Where and when it was noticed, and whether the target was due there. */
  first: boxSchema,
  since: z.number(),
  due: z.boolean(),
  box: boxSchema,
  /** Its motion in the last frame. */
  step: pointSchema,
  /** Means over its last frames. */
  likeness: z.number(),
  resemblance: z.number(),
  frames: count,
  missed: z.boolean(),
});

/** The hunt for a target that is out of sight. */
const search = z.object({
  frames: count,
  seconds: z.number().min(0),
  /** Whether the target was in plain view in the frame before it vanished. */
  sudden: z.boolean(),
  /** Whether something came close to the target's looks soon after it vanished. */
  wary: z.boolean(),
  /** Where the target vanished, and its sizes a second then. */
  place: boxSchema,
  speed: z.number().min(0),
  sweep,
  candidate: candidate.optional(),
});

/** What the box head knows the target by. */
const description = z.object({
  given: z.array(z.number()),
  recent: z.array(z.number()),
  /** How the given box differed from the head's own: shifts in sides, and logarithms of ratios. */
  offset: z.tuple([z.number(), z.number(), z.number(), z.number()]),
});

/** The signatures of the ways that the target has looked. The first `given` are never dropped. */
const gallery = z.object({
  kept: z.array(z.array(z.number())),
  given: count,
  recent: z.array(z.number()),
});

/** Means over the last frames in which the target was in plain view. */
const usual = z.object({
  frames: count,
  likeness: z.number(),
  /** The mean deviation of that likeness. */
  deviation: z.number(),
  /** The error of the predicted place, in target sizes. */
  jump: z.number(),
  width: z.number().positive(),
  height: z.number().positive(),
});

/** An object that was seen beside the target, or where that could not be, and so is not it. */
const rival = z.object({
  box: boxSchema,
  velocity: pointSchema,
  signature: z.array(z.number()),
  likeness: z.number(),
  /** Seconds since it was seen, and over which its velocity has been measured. */
  unseen: z.number(),
  watched: z.number(),
  /** Whether the search has looked for it since it was last seen. */
  sought: z.boolean(),
  /** Whether it cannot be the target, however like it it looks. */
  cleared: z.boolean(),
});

/** A time in which a rival may still turn out to be the target. */
const trial = z.object({
  /** Seconds that remain, and for which a rival has been ahead. */
  left: z.number(),
  behind: z.number(),
  /** Whether the target has been out of sight, or one with a rival. */
  mingled: z.boolean(),
  sweep,
});

/** All that TypeScript knows of a target, as plain data. */
export const stateSchema = z.object({
  learning: z.boolean(),
  recovery: z.boolean(),
  frame: z.object({ width: z.int().positive(), height: z.int().positive() }),
  time: z.number().optional(),
  frames: count,
  /** The frames over which the velocity has been measured. */
  measured: count,
  /** Whether the camera's motion has been known since the target was last seen. */
  steady: z.boolean(),
  /** Where the target was last seen or, during a search, where it would be by now. */
  box: boxSchema,
  /** The shares of that box's sides that are reported, where the given box had to be padded. */
  inset: pointSchema,
  /** Pixels a second. */
  velocity: pointSchema,
  description,
  gallery,
  usual,
  rivals: z.array(rival),
  memory: z.object({
    weights: z.array(z.number().min(0)),
    first: count,
    used: count,
    latest: count.optional(),
  }),
  search: search.optional(),
  trial: trial.optional(),
  result: z.object({
    box: boxSchema,
    status: z.enum(['tracking', 'uncertain', 'lost']),
    confidence: share,
    recoveries: count,
  }),
});

export type State = z.output<typeof stateSchema>;
export type Search = z.output<typeof search>;
export type Candidate = z.output<typeof candidate>;
export type Description = z.output<typeof description>;
export type Gallery = z.output<typeof gallery>;
export type Usual = z.output<typeof usual>;
export type Rival = z.output<typeof rival>;
