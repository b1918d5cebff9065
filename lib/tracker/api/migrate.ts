import { z } from 'zod';
import type { Likelihood } from '../../model/index.js';
import { validate } from '../../support/validate.js';
import { boxSchema, pointSchema } from './arguments.js';
import { startBelief, type Hypothesis } from '../associate/belief.js';
import { predictMotion, startMotion } from '../associate/kalman.js';
import { NO_VECTOR } from '../observe/box-head.js';
import { startDescription } from '../observe/description.js';
import { NO_COVERAGE } from '../search/coverage.js';
import { resultSchema, stateSchema, type State } from '../state.js';

const vector = z.array(z.number()).transform((values) => new Float32Array(values));
const descriptor = vector.transform((signature) => ({ signature, texture: NO_VECTOR }));
const moving = z.object({ box: boxSchema, velocity: pointSchema });
const { shape } = stateSchema;

const formatOne = stateSchema
  .pick({ learning: true, recovery: true, random: true, time: true, frames: true })
  .extend({
    ...moving.shape,
    inset: shape.inset,
    memory: shape.knowledge.shape.memory,
    frame: shape.thumbnail.shape.frame,
    description: z.object({
      given: vector,
      recent: vector,
      offset: shape.knowledge.shape.description.shape.offset,
    }),
    gallery: z.object({ kept: z.array(descriptor), given: z.int(), recent: descriptor }),
    usual: z.object({ width: z.number(), height: z.number() }),
    rivals: z.array(moving.extend({ signature: descriptor, unseen: z.number() })),
    search: z.object({ frames: z.int(), seconds: z.number() }).optional(),
    result: resultSchema.omit({ identity: true, alternatives: true }),
  });

/** The state of a snapshot of format 1. Its rivals become tracks, and a search a hidden target. */
export function fromFormatOne(stored: unknown, likelihood: Likelihood): State {
  const {
    box,
    velocity,
    frame,
    gallery,
    rivals,
    search,
    result,
    description,
    memory,
    usual,
    ...same
  } = validate('state', formatOne, stored);
  const motionOf = (from: z.output<typeof moving>, unseen: number): Hypothesis['motion'] => {
    const still = { affine: [1, 0, 0, 0, 1, 0], variance: 0 } as const;
    const predicted = predictMotion(
      startMotion(from.box, likelihood.motion),
      unseen,
      still,
      likelihood.motion,
    );
    return { ...predicted, velocity: from.velocity };
  };
  const start = startBelief(box, [gallery.recent], likelihood);
  const unseen = search?.seconds ?? 0;
  const own = { motion: motionOf({ box, velocity }, unseen), unseen };
  const others = rivals.map((rival, i) => ({
    id: start.nextId + i,
    motion: motionOf(rival, rival.unseen),
    descriptor: rival.signature,
    unseen: rival.unseen,
    watched: 0,
    probability: 0,
    observed: rival.unseen === 0,
  }));
  return {
    ...same,
    presence: 1,
    matched: true,
    frozen: 0,
    thumbnail: {
      frame,
      levels: [],
      brightness: NO_VECTOR,
      light: { mean: 0, contrast: 1, saturation: 0 },
    },
    exposure: 1,
    knowledge: {
      description: { ...startDescription(description.given, [], []), ...description },
      memory,
      exemplars: [],
      sinceExemplar: Number.MAX_SAFE_INTEGER,
    },
    belief: {
      tracks: search ? others : [{ ...start.tracks[0], ...own }, ...others],
      hidden: { ...start.hidden, ...own, probability: search ? 1 : 0 },
      gallery: {
        ...start.gallery,
        size: usual,
        kept: [...gallery.kept, gallery.recent],
        given: gallery.given,
        neighbours: others.map(({ id, descriptor }) => ({ ...descriptor, id })),
      },
      recent: start.recent,
      nextId: start.nextId + others.length,
    },
    coverage: NO_COVERAGE,
    report: {
      result: { ...result, identity: 0, alternatives: [] },
      claimed: start.tracks[0].id,
      contested: false,
      unlike: false,
      lost: result.status === 'lost',
      missing: search?.frames ?? 0,
    },
  };
}
