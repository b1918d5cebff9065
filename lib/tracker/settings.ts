/** The tracker's hand-set numbers. All that weighs evidence is fitted, and is in the model file. */
export const SETTINGS = {
  /** Seconds that an update stands for when its frame has no time, or none later than the last. */
  nominalStep: 1 / 20,
  /** Sizes a second: the deviation of a new track's velocity. */
  firstSpeed: 8,
  /** Seconds over which a velocity that is not measured again fades. */
  velocityMemory: 4,
  /** Deviations beyond which a step is a jump. */
  jumpDistance: 4,
  /** Log ratios of both sides: the change of size beyond which more counts for less and less. */
  usualResize: 0.2,
  /** The share, in each frame, of a filter's surprise that goes into its agility's logarithm. */
  agilityRate: 0.25,
  /** Seconds over which an object's appearance becomes independent of what it was. */
  appearanceMemory: 0.25,
  /** Seconds for which a missed track is kept. */
  trackLife: 4,
  /** Tracks that are kept though missed. */
  missedTracks: 10,
  /** Descriptors that are kept of the target, and of its neighbours. */
  gallerySize: 16,
  /** The loss of cosine at which two descriptors count as different appearances. */
  novelty: 0.12,
  /** IoU from which two boxes are of one object. */
  sameObject: 0.5,
  /** Score, the detector's or the classifier's, from which something is observed. */
  leastObject: 0.2,
  /** Score, the detector's or the classifier's, from which an object surely exists. */
  sureObject: 0.4,
  /** The ratio of sizes beyond which a detection is no object like the target. */
  sizeRatio: 2.5,
  /** Probability from which an observation continues a track. */
  leastLink: 0.2,
  /** Probability from which an object is offered as an alternative. */
  leastProbability: 0.02,
  /** Probability that one crop may leave unexamined. More takes a second crop. */
  unexamined: 0.15,
  /** The share of an unseen target's probability that is sought all over the frame from the first moment. */
  anywhere: 0.3,
  /** The share of a crop's side within which an object is whole. */
  cropCore: 0.7,
  /** Confidence from which the status is `tracking`. */
  claimFrom: 0.7,
  /** Probability from which another track than the last is claimed, or learned from. */
  changeFrom: 0.85,
  /** Probability, of all objects in view together, under which the target counts as not visible. */
  visibleFrom: 0.3,
  /** Probability of a well-fitting box from which the target is learned from. */
  learnFrom: 0.3,
  /** Frame sides: the deviation of a camera motion under which the pictures match perfectly. */
  cameraNoise: 0.0005,
  /** Frame sides: the deviation, after a second, of a camera motion that nothing measures. */
  cameraWander: 0.15,
  /** The share of its own length by which a caller's camera shift may be off. */
  shiftError: 0.15,
  /** The weight of a correction among the classifier's samples, as a share of all. */
  correctionRate: 0.15,
  /** Seconds between the crops of the target that are kept to learn it afresh from. */
  exemplarPeriod: 2,
  /** The ratio of two frames' contrasts or saturations from which the camera has switched. */
  lightRatio: 2.5,
} as const;
