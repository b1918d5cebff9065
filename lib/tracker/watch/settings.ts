import type { Likelihood } from '../../model/index.js';
import type { LinkTerms } from '../associate/link.js';

/** The watcher's numbers. Those that weigh evidence were tuned on the fitting crowds. */
export const WATCH = {
  /** Seconds in which the whole frame is searched for newcomers. */
  sweepPeriod: 0.75,
  /** Seconds: the most of that search that one update makes up for, so that fewer calls cost less. */
  longestStep: 0.2,
  /** Score from which a place that the sweep proposes gets a crop. */
  leastProposal: 0.3,
  /** Seconds between crops of an object that stands alone. One that meets another is due at once. */
  cropPeriod: 0.1,
  /** Pixels of crops that a frame may spend on each object in view. Fewer than ten count as ten. */
  pixelsPerObject: 6200,
  /** Pixels of a crop: the least size that the detector finds, and the size from which it is best. */
  leastSize: 18,
  goodSize: 36,
  /** Score at which a detection counts neither for an object nor against it. */
  evenScore: 0.45,
  /** Score that a detection gains on a track that has an id, so that a faint object does not flicker. */
  hysteresis: 0.08,
  /** Score that a detection loses by lying wholly inside a surer one. */
  coverCost: 0.35,
  /** Seconds after which another detection of an object counts in full. */
  scoreMemory: 0.1,
  /** Sums of scores over `evenScore`: from which a track gets an id, and the most that it keeps. */
  confirmFrom: 0.2,
  fullEvidence: 1.5,
  /** Log-odds that a track with full evidence gains in every link. */
  established: 3,
  /** Deviations beyond which a detection is not compared with a track. */
  gate: 4,
  /** The cosine that stands in for a descriptor that was not taken: in view, and long missed. */
  usualCosine: 0.88,
  staleCosine: 0.58,
  /** Seconds without a detection after which an object is `uncertain`. */
  trusted: 0.5,
  /** Seconds for which a missed object is still reported: in the open, and behind another. */
  coast: 0.15,
  hiddenCoast: 0.6,
  /** Seconds for which a missed object keeps its id. */
  memory: 6,
  /** Seconds for which a new track may turn out to be a missed one. */
  youth: 1,
  /** Seconds of clear view over which an object's long-term descriptor is a mean. */
  descriptorMemory: 1,
};

/** People and vehicles move more steadily than the targets that a model's own noise is fitted to. */
export const NOISE: Likelihood['motion'] = {
  noise: 0.12,
  cut: 0.25,
  overlap: 0.1,
  jitter: 0.06,
  agility: 0.6,
  sizeGain: 0.8,
  sizeJump: 1,
  detectorShare: 1,
};

/** Log-odds that a detection continues a track. */
export const LINK: Partial<LinkTerms> = {
  bias: -11.5,
  distance: -2.5,
  variance: -0.5,
  overlap: 4,
  resize: -2.2,
  staleness: -3.5,
  staleResize: 0.5,
  signature: 7,
  texture: 7,
  objectness: 0,
  otherKind: -3,
  strength: 0,
};

/** Log-odds that a new track is a missed one come back, by their long-term descriptors. */
export const RETURN: Partial<LinkTerms> = {
  bias: -11.5,
  distance: -2.5,
  variance: -0.5,
  overlap: 1,
  resize: -1.2,
  staleness: 0,
  staleResize: 0,
  signature: 8,
  texture: 9,
  objectness: 0,
  otherKind: -10,
  strength: 0,
};
