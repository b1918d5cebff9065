import { z } from 'zod';
import { validate } from '../../support/validate.js';
import { type Convention, CONVENTIONS } from '../rules.js';
import { targetSize } from '../sequence.js';
import { type Claims, claimsOf } from './claims.js';
import { type Curves, curvesOf } from './curves.js';
import { type PooledOverlap, pooledOverlap } from './got10k.js';
import { checkTrials, framesPerSecond, type Trial } from './run.js';
import { mean } from '../../support/numbers.js';
import { meanCurve } from './statistics.js';

/** Pixels, of the median target size. */
export const SMALL_BELOW = 32;
const LARGE_FROM = 96;
/** Precision is quoted at 20 pixels, and normalised precision at 0.20. */
const QUOTED_AT = 20;

const SIZE_CLASSES = [
  { name: `under ${SMALL_BELOW} px`, from: 0, below: SMALL_BELOW },
  { name: `${SMALL_BELOW} to ${LARGE_FROM} px`, from: SMALL_BELOW, below: LARGE_FROM },
  { name: `${LARGE_FROM} px and over`, from: LARGE_FROM, below: Infinity },
];

export interface Figures {
  success: number;
  precision: number;
  normalisedPrecision: number;
}

type MainClaims = Partial<Pick<Claims, 'offTarget' | 'held' | 'switched'>>;

export interface GroupScore extends Figures, MainClaims {
  name: string;
  sequences: number;
}

export interface SequenceScore extends Figures, Partial<PooledOverlap>, MainClaims {
  name: string;
  frames: number;
  /** The median target size in pixels. */
  size: number;
}

export interface OnePassMetrics extends Figures, Partial<Claims>, Partial<PooledOverlap> {
  protocol: 'one-pass' | 'got10k';
  convention: Convention;
  /** Success on the sequences whose median target is under 32 pixels, if there are any. */
  small?: number;
  fps?: number;
  curves: Curves;
  bySize: GroupScore[];
  byAttribute: GroupScore[];
  /** In a crowd, the targets of each clip. */
  byClip: GroupScore[];
  sequences: SequenceScore[];
}

export interface OnePassOptions {
  /** `got10k` unless given. */
  convention?: Convention;
  /** `got10k` adds that benchmark's pooled figures. */
  protocol?: 'one-pass' | 'got10k';
}

const optionsSchema = z.strictObject({
  convention: z.enum(CONVENTIONS).default('got10k'),
  protocol: z.enum(['one-pass', 'got10k']).default('one-pass'),
});

function meanCurves(all: Curves[]): Curves {
  const of = (key: keyof Curves) => meanCurve(all.map((curves) => curves[key]));
  return {
    success: of('success'),
    precision: of('precision'),
    normalisedPrecision: of('normalisedPrecision'),
  };
}

function mainClaims(trials: readonly Trial[]): MainClaims {
  const { offTarget, held, switched } = claimsOf(trials) ?? {};
  return { offTarget, held, switched };
}

/** Scores one tracker. Every run weighs the same in its sequence, and every sequence in the whole. */
export function scoreOnePass(
  trials: readonly Trial[],
  options: OnePassOptions = {},
): OnePassMetrics {
  const { convention, protocol } = validate('options', optionsSchema, options);
  checkTrials(trials);
  const figuresOf = ({ success, precision, normalisedPrecision }: Curves): Figures => ({
    success: mean(success),
    precision: precision[QUOTED_AT],
    normalisedPrecision:
      convention === 'got10k' ? mean(normalisedPrecision) : normalisedPrecision[QUOTED_AT],
  });
  const pooled = (some: readonly Trial[]) => (protocol === 'got10k' ? pooledOverlap(some) : {});

  const measured = trials.map((trial) => ({
    ...trial,
    size: targetSize(trial.sequence),
    curves: meanCurves(trial.runs.map((run) => curvesOf(trial.sequence, run, convention))),
  }));
  const group = (name: string, belongs: (item: (typeof measured)[number]) => boolean) => {
    const members = measured.filter(belongs);
    if (members.length === 0) return [];
    const figures = figuresOf(meanCurves(members.map(({ curves }) => curves)));
    return [{ name, sequences: members.length, ...figures, ...mainClaims(members) }];
  };
  const bySize = SIZE_CLASSES.map(({ name, from, below }) =>
    group(name, ({ size }) => size >= from && size < below),
  );
  const attributes = new Set(trials.flatMap(({ sequence }) => sequence.attributes ?? []));
  const clips = new Set(trials.flatMap(({ sequence }) => sequence.clip ?? []));
  const curves = meanCurves(measured.map((item) => item.curves));

  return {
    protocol,
    convention,
    ...figuresOf(curves),
    small: bySize[0].at(0)?.success,
    ...pooled(trials),
    ...claimsOf(trials),
    fps: framesPerSecond(trials.flatMap(({ runs }) => runs)),
    curves,
    bySize: bySize.flat(),
    byAttribute: [...attributes]
      .sort()
      .flatMap((name) => group(name, ({ sequence }) => !!sequence.attributes?.includes(name))),
    byClip: [...clips].flatMap((name) => group(name, ({ sequence }) => sequence.clip === name)),
    sequences: measured.map((item) => {
      const { name, truth } = item.sequence;
      const figures = { ...figuresOf(item.curves), ...pooled([item]), ...mainClaims([item]) };
      return { name, frames: truth.length, size: item.size, ...figures };
    }),
  };
}
