import { z } from 'zod';
import { mean, sum } from '../../support/numbers.js';
import { validate } from '../../support/validate.js';
import {
  type AnnotatedBox,
  type AreaRange,
  ImageMatcher,
  type ScoredBox,
  type Verdict,
} from './matching.js';

/** 0.5, 0.55, … 0.95 and 0, 0.01, … 1, rounded as pycocotools has them. */
const OVERLAPS = Array.from({ length: 10 }, (_, i) =>
  i === 9 ? 0.95 : 0.5 + i * ((0.95 - 0.5) / 9),
);
const RECALLS = Array.from({ length: 101 }, (_, i) => i * 0.01);

const ALL: AreaRange = [0, 1e10];
/** In square pixels. `tiny` is a part of `small`, and the one class that COCO lacks. */
export const SIZES = {
  tiny: [0, 16 ** 2],
  small: [0, 32 ** 2],
  medium: [32 ** 2, 96 ** 2],
  large: [96 ** 2, 1e10],
} as const;

export interface DetectionImage {
  objects: AnnotatedBox[];
  detections: ScoredBox[];
}

/** Shares from 0 to 1. A figure is NaN where there is no object to find. */
export interface DetectionFigures extends Record<keyof typeof SIZES, number> {
  /** Average precision, averaged over IoU thresholds from 0.5 to 0.95, as each size's is. */
  ap: number;
  ap50: number;
  ap75: number;
  /** The share of objects found, averaged over the same thresholds. */
  recall: number;
}

export interface DetectionMetrics extends DetectionFigures {
  /** The overall figures are the means of these. */
  byKind: (DetectionFigures & { name: string; objects: number })[];
}

export interface DetectionOptions {
  /** How many of each kind's best detections count in an image; 100 unless given. */
  maxDetections?: number;
}

const optionsSchema = z.strictObject({ maxDetections: z.int().min(1).default(100) });

/** The mean, over 101 recalls, of the best precision at that recall or more. */
export function averagePrecision(
  verdicts: Verdict[],
  objects: number,
): { ap: number; recall: number } {
  const precisions: number[] = [];
  for (const [rank, { right }] of verdicts.sort((a, b) => b.score - a.score).entries()) {
    if (right) precisions.push((precisions.length + 1) / (rank + 1));
  }
  for (let i = precisions.length - 1; i > 0; i--) {
    precisions[i - 1] = Math.max(precisions[i - 1], precisions[i]);
  }
  let reached = 0;
  const at = (recall: number): number => {
    while (reached < precisions.length && (reached + 1) / objects < recall) reached++;
    return precisions[reached] ?? 0;
  };
  return { ap: objects > 0 ? mean(RECALLS.map(at)) : NaN, recall: precisions.length / objects };
}

function figuresFrom(of: (key: keyof DetectionFigures) => number): DetectionFigures {
  const keys = ['ap', 'ap50', 'ap75', 'tiny', 'small', 'medium', 'large', 'recall'] as const;
  return Object.fromEntries(keys.map((key) => [key, of(key)])) as Record<
    (typeof keys)[number],
    number
  >;
}

function scoreKind(images: readonly DetectionImage[], name: string, most: number) {
  const matchers = images.map(({ objects, detections }) => {
    const best = detections.filter(({ kind }) => kind === name).sort((a, b) => b.score - a.score);
    return new ImageMatcher(
      best.slice(0, most),
      objects.filter(({ kind = name }) => kind === name),
    );
  });
  const count = (range: AreaRange) => sum(matchers.map((matcher) => matcher.count(range)));
  const sweep = (range: AreaRange) =>
    OVERLAPS.map((threshold) =>
      averagePrecision(
        matchers.flatMap((matcher) => matcher.verdicts(threshold, range)),
        count(range),
      ),
    );
  const apOf = (results: { ap: number }[]) => mean(results.map(({ ap }) => ap));
  const all = sweep(ALL);
  return {
    name,
    objects: count(ALL),
    ap: apOf(all),
    ap50: all[0].ap,
    ap75: all[5].ap,
    tiny: apOf(sweep(SIZES.tiny)),
    small: apOf(sweep(SIZES.small)),
    medium: apOf(sweep(SIZES.medium)),
    large: apOf(sweep(SIZES.large)),
    recall: mean(all.map(({ recall }) => recall)),
  };
}

/** COCO's average precision for boxes. Kinds that have no annotated object are left out. */
export function scoreDetections(
  images: readonly DetectionImage[],
  options: DetectionOptions = {},
): DetectionMetrics {
  const { maxDetections } = validate('options', optionsSchema, options);
  const kinds = new Set(
    images.flatMap(({ objects }) =>
      objects.flatMap(({ kind, crowd }) => (crowd ? [] : (kind ?? []))),
    ),
  );
  if (kinds.size === 0) throw new RangeError('There are no annotated objects to score');
  const byKind = [...kinds].sort().map((kind) => scoreKind(images, kind, maxDetections));
  const overall = figuresFrom((key) =>
    mean(byKind.map((figures) => figures[key]).filter(Number.isFinite)),
  );
  return { ...overall, byKind };
}
