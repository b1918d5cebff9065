export { type Dataset, type DatasetOptions, openDataset } from './datasets/open.js';
export {
  type DetectionFigures,
  type DetectionImage,
  type DetectionMetrics,
  type DetectionOptions,
  scoreDetections,
} from './detection/average-precision.js';
export { type CocoDataset, type CocoOptions, readCoco, readCocoResults } from './detection/coco.js';
export type { AnnotatedBox, ScoredBox } from './detection/matching.js';
export {
  evaluate,
  type EvaluateOptions,
  type Evaluation,
  type TrackingEngine,
} from './evaluate.js';
export { readFrames } from './frames.js';
export type { Claims } from './metrics/claims.js';
export { compare, type Comparison, type Metrics } from './metrics/compare.js';
export { type OnePassMetrics, type OnePassOptions, scoreOnePass } from './metrics/one-pass.js';
export type { Run, Step, Trial } from './metrics/run.js';
export type { Interval } from './metrics/statistics.js';
export { scoreVot, type VotMetrics } from './metrics/vot.js';
export {
  type ObjectClip,
  type ObjectFigures,
  type ObjectMetrics,
  scoreObjects,
} from './objects/metrics.js';
export { type MotOptions, readMotResults } from './objects/mot-results.js';
export type { ObjectFrame, TrackedBox, TrueBox } from './objects/overlaps.js';
export { type ReportOptions, writeReport } from './report/write.js';
export { formatJson, formatScores } from './report/text.js';
export { readRuns, type Score, score, type ScoreOptions } from './score.js';
export type { Convention, Protocol } from './rules.js';
export { type Annotation, isOnTarget, type Sequence, visibleBox } from './sequence.js';
