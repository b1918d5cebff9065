/** The chance of each outcome, over all the ways to give each track at most one observation. */
export interface Marginals {
  /** By track, then by observation. */
  paired: number[][];
  /** By track: that it has no observation. */
  missed: number[];
  /** By observation: that it has no track. */
  unclaimed: number[];
}

const ROUNDS = 12;

/**
 * Joint assignment by belief propagation (Williams and Lau, 2014). `odds` are of each pair against
 * leaving both its members alone, by track and then by observation.
 */
export function marginals(odds: number[][], observations: number): Marginals {
  const free = odds.map((row) => row.map(() => 1));
  const claims = odds.map((row) => row.map(() => 0));
  const totals = Array<number>(observations);
  const totalOf = (i: number): number => odds[i].reduce((sum, v, j) => sum + v * free[i][j], 1);
  for (let round = 0; round < ROUNDS; round++) {
    totals.fill(1);
    odds.forEach((row, i) => {
      const total = totalOf(i);
      for (let j = 0; j < observations; j++) {
        claims[i][j] = row[j] / Math.max(total - row[j] * free[i][j], 1);
        totals[j] += claims[i][j];
      }
    });
    claims.forEach((row, i) => {
      for (let j = 0; j < observations; j++) free[i][j] = 1 / Math.max(totals[j] - row[j], 1);
    });
  }
  const missed = odds.map((_, i) => 1 / totalOf(i));
  return {
    paired: odds.map((row, i) => row.map((value, j) => value * free[i][j] * missed[i])),
    missed,
    unclaimed: totals.map((total) => 1 / total),
  };
}

/** For each observation its track, if any: the likeliest pairs first, down to a `least` chance. */
export function assign(chances: number[][], least: number): Map<number, number> {
  const pairs = chances
    .flatMap((row, track) => row.map((chance, seen) => ({ chance, track, seen })))
    .filter(({ chance }) => chance >= least)
    .sort((a, b) => b.chance - a.chance);
  const [trackOf, taken] = [new Map<number, number>(), new Set<number>()];
  for (const { track, seen } of pairs) {
    if (trackOf.has(seen) || taken.has(track)) continue;
    trackOf.set(seen, track);
    taken.add(track);
  }
  return trackOf;
}
