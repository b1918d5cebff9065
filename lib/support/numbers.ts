export function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

/** NaN when there are no values. */
export function mean(values: readonly number[]): number {
  return sum(values) / values.length;
}
