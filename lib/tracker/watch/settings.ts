/** The watcher's hand-set numbers. The link likelihood and the filter's noise are the model's. */
export const WATCH = {
  /** Seconds in which the whole frame is searched for newcomers. */
  sweepPeriod: 0.8,
  /** Seconds: the most that one update catches up on, so that fewer calls cost less. */
  longestStep: 0.1,
  /** Seconds between looks at an object that stands alone. One that meets another is due at once. */
  lookPeriod: 0.1,
  /** Objects that pay for one crop in each frame. */
  objectsPerCrop: 5,
  /** Pixels of a crop: the least size that the detector finds, and the size from which it is best. */
  leastSize: 16,
  goodSize: 32,
  /** Score from which a detection may continue a track. */
  leastScore: 0.2,
  /** Score from which a detection starts a track, and counts for its being real. */
  startScore: 0.35,
  /** The sum of scores over `startScore` from which a track gets an id. */
  proof: 0.25,
  /** Deviations beyond which a detection is not compared with a track. */
  gate: 4,
  /** The cosine that stands in for a descriptor that was not taken. */
  usualCosine: 0.75,
  /** Log-odds that are added to the model's for every link. */
  linkBias: 2,
  /** Seconds for which a missed object is still reported. */
  coast: 0.4,
  /** Seconds for which a missed object keeps its id. */
  memory: 5,
};
