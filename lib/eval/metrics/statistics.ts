import { mean, quantile } from '../../support/numbers.js';
import { Random } from '../../support/random.js';

const RESAMPLES = 2000;

export function meanCurve(curves: readonly number[][]): number[] {
  return curves[0].map((_, i) => mean(curves.map((curve) => curve[i])));
}

/** A difference, with the ends of its 95% interval. */
export interface Interval {
  difference: number;
  low: number;
  high: number;
}

/**
 * `statistic(candidate) - statistic(baseline)`, with a percentile bootstrap that draws the same
 * items from both lists. It is seeded. The ends are NaN when there are fewer than two items.
 */
export function pairedInterval<T>(
  baseline: readonly T[],
  candidate: readonly T[],
  statistic: (items: readonly T[]) => number,
): Interval {
  if (baseline.length !== candidate.length) {
    throw new RangeError(`Cannot pair ${baseline.length} items with ${candidate.length}`);
  }
  const difference = statistic(candidate) - statistic(baseline);
  if (baseline.length < 2) return { difference, low: NaN, high: NaN };
  const random = new Random(1);
  const differences = Array.from({ length: RESAMPLES }, () => {
    const picks = baseline.map(() => Math.floor(random.uniform() * baseline.length));
    return statistic(picks.map((i) => candidate[i])) - statistic(picks.map((i) => baseline[i]));
  }).filter(Number.isFinite);
  return { difference, low: quantile(differences, 0.025), high: quantile(differences, 0.975) };
}
