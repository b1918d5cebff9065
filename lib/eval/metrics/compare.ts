import { type OnePassMetrics, type SequenceScore, SMALL_BELOW } from './one-pass.js';
import { mean, sum } from '../../support/numbers.js';
import { type Interval, pairedInterval } from './statistics.js';
import { accuracyOf, eaoOf, robustnessOf, type VotMetrics } from './vot.js';

export type Metrics = OnePassMetrics | VotMetrics;

/** How far one tracker is ahead of another, by the name of each figure. */
export type Comparison = Partial<
  Record<'success' | 'precision' | 'small' | 'ao' | 'accuracy' | 'robustness' | 'eao', Interval>
>;

const meanOf = (key: 'success' | 'precision') => (scores: readonly SequenceScore[]) =>
  mean(scores.map((score) => score[key]));

function averageOverlap(scores: readonly SequenceScore[]): number {
  const total = sum(scores.map(({ ao = 0, counted = 0 }) => counted && ao * counted));
  return total / sum(scores.map(({ counted = 0 }) => counted));
}

/** `candidate` minus `baseline`, with 95% intervals from a paired bootstrap over sequences. */
export function compare(baseline: Metrics, candidate: Metrics): Comparison {
  const namesOf = ({ sequences }: Metrics) => sequences.map(({ name }) => name).join('\n');
  if (namesOf(baseline) !== namesOf(candidate)) {
    throw new RangeError('Only scores of the same sequences, in the same order, can be compared');
  }
  if (baseline.protocol === 'vot' && candidate.protocol === 'vot') {
    const [a, b] = [baseline.sequences, candidate.sequences];
    return {
      eao: pairedInterval(a, b, eaoOf),
      accuracy: pairedInterval(a, b, accuracyOf),
      robustness: pairedInterval(a, b, robustnessOf),
    };
  }
  if (
    baseline.protocol === 'vot' ||
    candidate.protocol !== baseline.protocol ||
    candidate.convention !== baseline.convention
  ) {
    throw new RangeError('Only scores under the same protocol and convention can be compared');
  }
  const [a, b] = [baseline.sequences, candidate.sequences];
  const small = (scores: SequenceScore[]) => scores.filter(({ size }) => size < SMALL_BELOW);
  return {
    ...(baseline.protocol === 'got10k' && { ao: pairedInterval(a, b, averageOverlap) }),
    success: pairedInterval(a, b, meanOf('success')),
    precision: pairedInterval(a, b, meanOf('precision')),
    ...(small(a).length > 0 && { small: pairedInterval(small(a), small(b), meanOf('success')) }),
  };
}
