import type { Terms } from '../model/index.js';
import { logistic, sum } from '../support/numbers.js';

export interface Slope {
  loss: number;
  gradient: number[];
}

export interface Example<Term extends string> {
  terms: Partial<Record<Term, number>>;
  right: boolean;
  weight?: number;
}

/** Frames of a clip are far from independent, so more of them do not free the weights from their start. */
const RIDGE = 4e-4;
const MOST_STEPS = 200;
/** A step that gains under this share of the loss is the last. */
const CONVERGED = 2e-5;

export const rounded = (weight: number): number => Number(weight.toPrecision(4));
const dot = (a: number[], b: number[]): number => a.reduce((total, v, i) => total + v * b[i], 0);
const along = (from: number[], way: number[], times: number): number[] =>
  from.map((value, i) => value + times * way[i]);

/** The weights with the least loss plus `ridge` times half their squared change, by BFGS. */
export function minimise<Term extends string>(
  start: Terms<Term>,
  terms: readonly Term[],
  ridge: number,
  measure: (weights: number[]) => Slope,
): Record<Term, number> {
  const first = terms.map((term) => start[term] ?? 0);
  const at = (weights: number[]) => {
    const { loss, gradient } = measure(weights);
    const change = along(weights, first, -1);
    const penalty = (ridge * dot(change, change)) / 2;
    return { weights, loss: loss + penalty, gradient: along(gradient, change, ridge) };
  };
  let here = at(first);
  let inverse: number[][] = terms.map((_, i) => terms.map((_, j) => (i === j ? 0.02 : 0)));
  for (let step = 0; step < MOST_STEPS; step++) {
    const way = inverse.map((row) => -dot(row, here.gradient));
    // No weight moves by more than 1 at a time.
    let length = 1 / Math.max(1, ...way.map(Math.abs));
    let there = at(along(here.weights, way, length));
    while (!(there.loss <= here.loss) && length > 1e-9) {
      there = at(along(here.weights, way, (length /= 4)));
    }
    if (!(there.loss < here.loss)) break;
    const [moved, change] = [way.map((v) => v * length), along(there.gradient, here.gradient, -1)];
    const [bend, mapped] = [dot(moved, change), inverse.map((row) => dot(row, change))];
    const gain = (1 + dot(change, mapped) / bend) / bend;
    if (bend > 0) {
      inverse = inverse.map((row, i) =>
        along(along(row, moved, gain * moved[i] - mapped[i] / bend), mapped, -moved[i] / bend),
      );
    }
    const done = step > terms.length && here.loss - there.loss < CONVERGED * here.loss;
    here = there;
    if (done) break;
  }
  const entries = terms.map((term, i) => [term, rounded(here.weights[i])]);
  return Object.fromEntries(entries) as Record<Term, number>;
}

export function logisticRegression<Term extends string>(
  start: Terms<Term>,
  terms: readonly Term[],
  examples: Example<Term>[],
): Record<Term, number> {
  const size = terms.length;
  const values = new Float32Array(examples.length * size);
  examples.forEach((example, n) => {
    for (let i = 0; i < size; i++) values[n * size + i] = example.terms[terms[i]] ?? 0;
  });
  const ridge = 0.5 + RIDGE * sum(examples.map(({ weight = 1 }) => weight));
  return minimise(start, terms, ridge, (weights) => {
    const gradient = new Float64Array(size);
    let loss = 0;
    for (let n = 0; n < examples.length; n++) {
      const { right, weight = 1 } = examples[n];
      let logOdds = 0;
      for (let i = 0; i < size; i++) logOdds += weights[i] * values[n * size + i];
      const chance = logistic(logOdds);
      loss -= weight * Math.log((right ? chance : 1 - chance) + 1e-12);
      const slope = weight * (chance - Number(right));
      for (let i = 0; i < size; i++) gradient[i] += slope * values[n * size + i];
    }
    return { loss, gradient: [...gradient] };
  });
}
