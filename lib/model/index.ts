export { measureRanges } from './calibrate.js';
export type { ModelConfig, TrackerSettings } from './config.js';
export { readModelFile, writeModelFile, type ModelFile, type ReadModelFile } from './file.js';
export { SCORE_STRIDE, TAPS } from './graphs/correlation.js';
export { DENSE_STRIDE } from './graphs/dense-head.js';
export type { Precision } from './graphs/index.js';
export { CANDIDATES } from './graphs/iou-net.js';
export { cachedBackbone, cachePathOf, loadWeights } from './hub.js';
export { Network } from './network.js';
