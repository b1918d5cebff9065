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

/** The hunt for a target that is out of sight. */
const search = z.object({
  frames: count,
  seconds: z.number().min(0),
  /** Whether something had the target's looks, but not its score, soon after it vanished. */
  wary: z.boolean(),
  /** How far the sweep of the frame has come, and where its present pass began. */
  sweep: z.object({ origin: pointSchema, near: count, far: count, passes: count }),
  /** Something that may be the target: its mean figures, and when it was noticed. */
  candidate: z
    .object({
      box: boxSchema,
      likeness: z.number(),
      score: z.number(),
      frames: count,
      since: z.number(),
    })
    .optional(),
});

/** What the box head knows the target by. */
const description = z.object({
  given: z.array(z.number()),
  recent: z.array(z.number()),
  /** How the given box differed from the head's own: shifts in sides, and logarithms of ratios. */
  offset: z.tuple([z.number(), z.number(), z.number(), z.number()]),
});

/** An object that was seen at the same time as the target, and so is not it. */
const rival = z.object({
  box: boxSchema,
  velocity: pointSchema,
  score: z.number(),
  unseen: z.number(),
});

/** All that TypeScript knows of a target, as plain data. */
export const stateSchema = z.object({
  learning: z.boolean(),
  recovery: z.boolean(),
  random: count,
  frame: z.object({ width: z.int().positive(), height: z.int().positive() }),
  time: z.number().optional(),
  frames: count,
  /** Where the target was last seen or, during a search, where it would be by now. */
  box: boxSchema,
  /** The shares of that box's sides that are reported, where the given box had to be padded. */
  inset: pointSchema,
  /** Pixels a second. */
  velocity: pointSchema,
  description,
  /** The mean and the mean deviation of the target's score, lately, while it was in plain view. */
  usual: z.object({ score: z.number(), deviation: z.number(), frames: count }),
  rivals: z.array(rival),
  memory: z.object({
    weights: z.array(z.number().min(0)),
    first: count,
    used: count,
    latest: count.optional(),
  }),
  search: search.optional(),
  result: z.object({
    box: boxSchema,
    status: z.enum(['tracking', 'uncertain', 'lost']),
    confidence: share,
    recoveries: count,
  }),
});

export type State = z.output<typeof stateSchema>;
export type Search = z.output<typeof search>;
export type Description = z.output<typeof description>;
export type Rival = z.output<typeof rival>;
