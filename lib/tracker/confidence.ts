import type { Sighting } from './sight.js';
import type { Search } from './state.js';

function chance(logOdds: number): number {
  return 1 / (1 + Math.exp(-logOdds));
}

export function confidenceInSight({ evidence }: Sighting): number {
  return chance(evidence + 1);
}

export function confidenceInSearch(search: Search, { likeness }: Sighting): number {
  return chance(0.5 * likeness - search.seconds);
}
