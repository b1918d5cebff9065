import { z } from 'zod';

/** How well an observation continues a track. Their weighted sum is the log-odds of one object. */
export const LINK_TERMS = [
  'bias',
  'distance',
  'variance',
  'overlap',
  'resize',
  'staleness',
  'staleResize',
  'signature',
  'texture',
  'colour',
  'objectness',
  'otherKind',
  'strength',
  'crowding',
] as const;

/** Their weighted sum is an observation's likeness: the log-odds, by appearance alone, of being the target. */
export const LIKENESS_TERMS = [
  'bias',
  'score',
  'quality',
  'gallery',
  'signature',
  'texture',
  'neighbour',
  'colour',
  'usualColour',
  'neighbourColour',
  'growth',
  'undetected',
] as const;

/** What moves the probability of being the target from one frame's objects to the next one's. */
export const BELIEF_TERMS = [
  'link',
  'miss',
  'vanish',
  'vanishCovered',
  'absence',
  'return',
  'emergence',
  'returnLink',
  'returnUnclaimed',
  'neighbour',
  'unowned',
  'displaced',
  'displacedCrowding',
  'change',
  'incumbent',
  'incumbentLikeness',
  'challenger',
  'challengerPeak',
  'challengerLikeness',
  'lookalike',
  'solitude',
  'leap',
  'jump',
] as const;

/** Their weighted sum is the log-odds that an observed box fits the target well enough to learn from. */
export const LEARNING_TERMS = [
  'bias',
  'belief',
  'likeness',
  'recentLikeness',
  'undetected',
  'covered',
  'rivals',
  'challenger',
  'challengerBelief',
  'takeovers',
  'shrunk',
  'grown',
] as const;

/** Their weighted sum is the log-odds that the reported box, observed or not, is on the target. */
export const CONFIDENCE_TERMS = [
  ...LEARNING_TERMS,
  'unseen',
  'unseenBelief',
  'unseenVariance',
] as const;

/** Their weighted sum is the log-odds that a box which a caller gave holds an object. */
export const PRESENCE_TERMS = ['bias', 'objectness', 'quality', 'contrast'] as const;

/** Their weighted sum is the log-odds that the first box meant a detected object, and not what is followed. */
export const RESTART_TERMS = ['bias', 'origin', 'apart', 'height'] as const;

/** Their weighted sum is the log-odds that the target is an object beside the track that is followed. */
export const SWAP_TERMS = [
  'bias',
  'likeness',
  'recentLikeness',
  'recentCover',
  'distance',
  'neighbour',
] as const;

/** A number for each of some terms. One that is absent is 0. */
export type Terms<Term extends string> = Partial<Record<Term, number>>;

const weightsOf = <Term extends string>(terms: readonly [Term, ...Term[]]) =>
  z.partialRecord(z.enum(terms), z.number());

const positive = z.number().positive();

/** All that `kestrel model fit` fits. docs/architecture.md defines each term. */
export const likelihoodSchema = z.strictObject({
  link: weightsOf(LINK_TERMS),
  likeness: weightsOf(LIKENESS_TERMS),
  belief: weightsOf(BELIEF_TERMS),
  confidence: weightsOf(CONFIDENCE_TERMS),
  learning: weightsOf(LEARNING_TERMS),
  presence: weightsOf(PRESENCE_TERMS),
  restart: weightsOf(RESTART_TERMS).default({}),
  swap: weightsOf(SWAP_TERMS).optional(),
  motion: z.strictObject({
    /** The deviation of a measured centre, in object sizes. */
    noise: positive,
    /** The variance of a measured centre for each square of a change in a side. */
    cut: positive,
    /** The further variance of a centre that other objects cover, in sizes². */
    overlap: positive,
    /** The variance that a centre gains beside its velocity, in sizes² a second. */
    jitter: positive,
    /** The least variance that a velocity gains, in sizes² a second³. */
    agility: positive,
    /** The share of a measured change of size that is believed, of an object in plain view. */
    sizeGain: positive,
    /** The change of size, in log ratios of both sides, at which that share is halved. */
    sizeJump: positive,
    /** The weight of the detector's box beside the box head's, at an objectness of 1. */
    detectorShare: positive,
  }),
});

export type Likelihood = z.output<typeof likelihoodSchema>;
