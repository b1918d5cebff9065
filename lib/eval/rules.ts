export const PROTOCOLS = ['one-pass', 'got10k', 'vot'] as const;
export type Protocol = (typeof PROTOCOLS)[number];

/** Whose rules settle the first frame and the frames without a target, in one pass. */
export const CONVENTIONS = ['got10k', 'pytracking', 'pysot'] as const;
export type Convention = (typeof CONVENTIONS)[number];
