import { z } from 'zod';
import { likelihoodSchema } from './likelihood.js';

const count = z.int().min(1);
const positive = z.number().positive();
const share = z.number().min(0).max(1);

/** A public file of ResNet weights on the Hugging Face hub. */
const source = z.strictObject({
  repository: z.string().regex(/^\w[\w.-]*\/\w[\w.-]*$/),
  revision: z.string().regex(/^\w[\w.-]*$/),
  file: z.string().regex(/^\w[\w.-]*$/),
  sha256: z.string().regex(/^[0-9a-f]{64}$/),
  /** What stands before torchvision's tensor names in that file. */
  prefix: z.string(),
});

const optimizer = z.discriminatedUnion('kind', [
  z.strictObject({
    kind: z.literal('dimp'),
    /** Score cells between two entries of the label, mask and weight tables. */
    binWidth: positive,
  }),
  z.strictObject({
    kind: z.literal('prdimp'),
    sigma: positive,
    /** Added to the regulariser in the step length. */
    damping: z.number().min(0),
    leastRegulariser: z.number().min(0),
    normaliseLabel: z.boolean().default(true),
    labelThreshold: z.number().default(0),
    labelShrink: share.default(0),
    uniformWeight: share.default(0),
    /** The logit of one more class in the softmax. */
    extraLogit: z.number().optional(),
  }),
]);

/** How a tracker uses the network. The defaults are DiMP-50's. */
const tracker = z.strictObject({
  patchSize: count.multipleOf(16).min(64).max(640).default(288),
  /** The side of the searched square, in target sizes. */
  searchFactor: z.number().min(2).max(16).default(5),
  /** `inside` shrinks and shifts the searched square to keep it within the picture. */
  border: z.enum(['replicate', 'inside']).default('replicate'),
  augmentation: z.enum(['light', 'standard', 'heavy']).default('standard'),
  memory: z
    .strictObject({
      capacity: count.min(32).max(500),
      /** The least total weight of the first frame's samples; 0 lets them be replaced. */
      firstFrameFloor: share,
      rate: positive.max(0.5),
      hardRate: positive.max(0.5),
    })
    .default({ capacity: 50, firstFrameFloor: 0.25, rate: 0.01, hardRate: 0.02 }),
  /**
   * Steps of steepest descent: on the first frame, every `period` frames, and on a `hard` sample, which
   * is one beside a rival or with a score under `surprise`.
   */
  steps: z
    .strictObject({
      first: count.max(100),
      periodic: count.max(100),
      hard: count.max(100),
      period: count,
      surprise: share,
    })
    .default({ first: 10, periodic: 2, hard: 1, period: 20, surprise: 0 }),
  peaks: z
    .strictObject({
      treatment: z.enum(['none', 'window', 'softmax']),
      /** Under this score the target is not found. */
      lost: z.number(),
      /** A second peak above these shares of the first is a rival, or a hard negative. */
      rival: positive,
      hard: positive,
      /** How far a target can plausibly move, as a share of half the score map. */
      reach: positive,
      /** The cells within this many of the target's sides from a peak belong to it. */
      neighbourhood: positive,
    })
    .default({
      treatment: 'none',
      lost: 0.25,
      rival: 0.8,
      hard: 0.5,
      reach: 0.8,
      neighbourhood: 1.1,
    }),
  /** The score of a target in plain view, by which all scores are divided. */
  fullScore: positive.default(1),
  /** The box head's description mixes the given one with a `share` of one that renews at `rate`. */
  description: z.strictObject({ share, rate: share }).default({ share: 0, rate: 0 }),
  /** Gradient ascent on the IoU-Net. */
  refinement: z
    .strictObject({
      space: z.enum(['default', 'relative']),
      steps: count.max(100),
      stepLength: positive,
    })
    .default({ space: 'default', steps: 5, stepLength: 1 }),
});

/** What a model file says of its network. Widths are left to the weights' shapes. */
export const configSchema = z.strictObject({
  backbone: z.strictObject({
    block: z.enum(['bottleneck', 'basic']),
    blocks: z.tuple([count.max(64), count.max(64), count.max(64)]),
    /** Absent when the model file holds the backbone itself. */
    source: source.optional(),
  }),
  /** `lateral` makes one narrow side map; `residual` adds to `layer2` and `layer3`. */
  fusion: z.enum(['none', 'lateral', 'residual']),
  /** Whether the fusion also reads the half-size and quarter-size images. */
  imagePyramid: z.boolean(),
  /** `conv` and `block` are DiMP-50's and DiMP-18's feature blocks. */
  classifier: z.enum(['projection', 'conv', 'block']),
  optimizer,
  box: z.enum(['dense', 'iou']),
  tracker: tracker.prefault({}),
  /** Absent until it has been fitted. */
  likelihood: likelihoodSchema.optional(),
});

export type ModelConfig = z.output<typeof configSchema>;
export type BackboneSource = z.output<typeof source>;
export type OptimizerConfig = ModelConfig['optimizer'];
export type TrackerSettings = ModelConfig['tracker'];
