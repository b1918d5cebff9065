import { parse } from 'node:path';

/** A whole number and, unless more dotted numbers follow, what may be its fraction. */
const NUMBER = /(\d+)(?:\.(\d+)(?!\.?\d))?/g;
const { compare } = new Intl.Collator('en', { numeric: true });

function sortBy(names: readonly string[], keyOf: (stem: string) => string): string[] {
  return names
    .toSorted()
    .map((name) => ({ name, key: keyOf(parse(name).name) }))
    .sort((a, b) => compare(a.key, b.key))
    .map(({ name }) => name);
}

/**
 * File names in natural order, 2 before 10. Digits after a dot may be a fraction, as in 1.05, 1.1,
 * 1.15, or a count, as in 1.9, 1.10, 1.11. Throws if that matters and the names do not tell.
 */
export function inOrder(names: readonly string[]): string[] {
  const byCount = sortBy(names, (stem) => stem);
  const fractions = names.flatMap((name) =>
    [...parse(name).name.matchAll(NUMBER)].flatMap((match) => match.at(2) ?? []),
  );
  if (fractions.length === 0) return byCount;
  const places = fractions.reduce((most, { length }) => Math.max(most, length), 0);
  const byFraction = sortBy(names, (stem) =>
    stem.replace(NUMBER, (_, whole, digits = '') => `${whole}.${digits.padEnd(places, '0')}`),
  );
  const first = byCount.findIndex((name, i) => name !== byFraction[i]);
  if (first < 0) return byCount;
  // Unpadded, only a fraction starts with a zero, and only a count ends with one.
  const [isFraction, isCount] = [/^0\d/, /\d0$/].map((sign) => fractions.some((f) => sign.test(f)));
  if (isFraction !== isCount) return isFraction ? byFraction : byCount;
  throw new Error(
    `either ${byCount[first]} or ${byFraction[first]} could come first; ` +
      'give every name as many digits after its dot',
  );
}
