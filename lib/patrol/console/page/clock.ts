/** Seconds. A smaller gain of the date on the monotonic clock is drift or rounding. */
const SHORTEST_SUSPENSION = 1;

let lead = Infinity;
let suspended = 0;

/**
 * The page's clock, in seconds. It never runs backwards, and unlike `performance.now()` it goes on
 * while a phone or a laptop sleeps, so that what was received before is known to be old.
 */
export function now(): number {
  const [monotonic, before] = [performance.now() / 1000, lead];
  lead = Date.now() / 1000 - monotonic;
  if (lead - before > SHORTEST_SUSPENSION) suspended += lead - before;
  return monotonic + suspended;
}

export function sleep(seconds: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, seconds * 1000));
}
