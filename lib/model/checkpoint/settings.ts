import type { TrackerSettings } from '../config.js';

const RELATIVE = { space: 'relative', steps: 10, stepLength: 0.0025 } as const;
const WIDE = { patchSize: 352, searchFactor: 6, border: 'inside' } as const;
const SOFTMAX = {
  peaks: {
    treatment: 'softmax',
    lost: 0.04,
    rival: 0.8,
    hard: 0.5,
    reach: 0.8,
    neighbourhood: 1.1,
  },
  // The peak of the label that PrDiMP learns towards is 0.2.
  fullScore: 0.2,
} as const;

/** The published tracker settings, where they differ from the defaults, which are DiMP's. */
export const SETTINGS = {
  dimp: {},
  vot2018: {
    patchSize: 224,
    searchFactor: 4,
    augmentation: 'heavy',
    memory: { capacity: 250, firstFrameFloor: 0, rate: 0.0075, hardRate: 0.02 },
    steps: { first: 25, periodic: 3, hard: 3, period: 10, surprise: 0 },
    peaks: { treatment: 'window', lost: 0, rival: 100, hard: 0.45, reach: 0.7, neighbourhood: 1.1 },
  },
  superdimp: { ...WIDE, refinement: RELATIVE },
  prdimp18: { ...SOFTMAX, refinement: RELATIVE },
  prdimp50: { ...WIDE, ...SOFTMAX, refinement: RELATIVE },
} satisfies Record<string, Partial<TrackerSettings>>;

export type SettingsName = keyof typeof SETTINGS;
