import type { Choice } from './choice.js';
import type { Search } from './state.js';

// Both curves follow logistic fits to whether the reported box overlapped the truth, for the shipped
// model on the tuning clips. The one in sight is steeper than its fit, whose slope was 0.52.
// docs/accuracy.md has their measured calibration.

function chance(logOdds: number): number {
  return 1 / (1 + Math.exp(-logOdds));
}

export function confidenceInSight({ evidence, view }: Pick<Choice, 'evidence' | 'view'>): number {
  return chance(0.8 + 0.65 * evidence - (view === 'rivalled' ? 1.5 : 0));
}

/** A guess is worth less the longer the search has gone on, up to three seconds. */
export function confidenceInSearch({ seconds }: Search, likeness: number): number {
  return chance(0.5 + 0.35 * likeness - 0.9 * Math.min(seconds, 3));
}
