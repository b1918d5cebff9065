/** A track and an observation that may be one object, by their indices, with odds or a chance. */
export interface Pair {
  track: number;
  seen: number;
  weight: number;
}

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
 * Joint assignment by belief propagation (Williams and Lau, 2014), in time proportional to the
 * pairs. Their weights are the odds of each against leaving both its members alone.
 */
function propagate(pairs: Pair[], tracks: number, observations: number) {
  const free = pairs.map(() => 1);
  const claims = pairs.map(() => 0);
  const [rows, columns] = [Array<number>(tracks), Array<number>(observations)];
  const sumRows = (): void => {
    rows.fill(1);
    pairs.forEach(({ track, weight }, k) => (rows[track] += weight * free[k]));
  };
  for (let round = 0; round < ROUNDS; round++) {
    sumRows();
    columns.fill(1);
    pairs.forEach(({ track, seen, weight }, k) => {
      claims[k] = weight / Math.max(rows[track] - weight * free[k], 1);
      columns[seen] += claims[k];
    });
    pairs.forEach(({ seen }, k) => (free[k] = 1 / Math.max(columns[seen] - claims[k], 1)));
  }
  sumRows();
  const missed = rows.map((total) => 1 / total);
  return {
    chances: pairs.map(({ track, weight }, k) => weight * free[k] * missed[track]),
    missed,
    unclaimed: columns.map((total) => 1 / total),
  };
}

function pairsOf(table: number[][]): Pair[] {
  const pairs: Pair[] = [];
  table.forEach((row, track) => row.forEach((weight, seen) => pairs.push({ track, seen, weight })));
  return pairs;
}

/** From the odds of every pair, by track and then by observation. */
export function marginals(odds: number[][], observations: number): Marginals {
  const { chances, ...alone } = propagate(pairsOf(odds), odds.length, observations);
  const paired = odds.map((_, i) => chances.slice(i * observations, (i + 1) * observations));
  return { paired, ...alone };
}

/** From the odds of some pairs to their chances. All other pairs are impossible. */
export function pairChances(pairs: Pair[]): Pair[] {
  const count = (key: 'track' | 'seen'): number =>
    pairs.reduce((most, pair) => Math.max(most, pair[key] + 1), 0);
  const { chances } = propagate(pairs, count('track'), count('seen'));
  return pairs.map(({ track, seen }, k) => ({ track, seen, weight: chances[k] }));
}

/** For each observation its track, if any: the likeliest pairs first, down to a `least` chance. */
export function assignPairs(chances: Pair[], least: number): Map<number, number> {
  const likely = chances
    .filter(({ weight }) => weight >= least)
    .sort((a, b) => b.weight - a.weight);
  const [trackOf, taken] = [new Map<number, number>(), new Set<number>()];
  for (const { track, seen } of likely) {
    if (trackOf.has(seen) || taken.has(track)) continue;
    trackOf.set(seen, track);
    taken.add(track);
  }
  return trackOf;
}

/** The same from the chance of every pair, by track and then by observation. */
export function assign(chances: number[][], least: number): Map<number, number> {
  return assignPairs(pairsOf(chances), least);
}
