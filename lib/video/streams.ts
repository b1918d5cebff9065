import type { StreamFacts } from './probe.js';

/** The stream that a player shows: one that moves, then the default, then the largest. */
export function shownStream(streams: readonly StreamFacts[]): StreamFacts | undefined {
  const longest = Math.max(...streams.map(({ seconds }) => seconds || 0));
  const moves = ({ frames, seconds }: StreamFacts) =>
    !(frames === 1 || seconds < Math.min(longest / 2, 1));
  return streams.toSorted(
    (a, b) =>
      Number(moves(b)) - Number(moves(a)) ||
      Number(b.isDefault) - Number(a.isDefault) ||
      b.pixels - a.pixels,
  )[0];
}
