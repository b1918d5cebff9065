import type { TrackerSettings } from '../config.js';

const RELATIVE = { space: 'relative', steps: 10, stepLength: 0.0025 } as const;
const WIDE = { patchSize: 352, searchFactor: 6, border: 'inside' } as const;
const SOFTMAX = { treatment: 'softmax', lost: 0.04, rival: 0.8, hard: 0.5, reach: 0.8 } as const;

/** The published tracker settings, where they differ from the defaults, which are DiMP's. */
export const SETTINGS = {
  dimp: {},
  vot2018: {
    patchSize: 224,
    searchFactor: 4,
    augmentation: 'heavy',
    memory: { capacity: 250, firstFrameFloor: 0, rate: 0.0075, hardRate: 0.02 },
    steps: { first: 25, periodic: 3, hard: 3, period: 10 },
    peaks: { treatment: 'window', lost: 0, rival: 100, hard: 0.45, reach: 0.7 },
  },
  superdimp: { ...WIDE, refinement: RELATIVE },
  prdimp18: { peaks: SOFTMAX, refinement: RELATIVE },
  prdimp50: { ...WIDE, peaks: SOFTMAX, refinement: RELATIVE },
} satisfies Record<string, Partial<TrackerSettings>>;

export type SettingsName = keyof typeof SETTINGS;
