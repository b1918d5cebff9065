export type { Kind } from '../model/index.js';
export type {
  DetectOptions,
  EngineOptions,
  TrackOptions,
  UpdateOptions,
  WatchOptions,
  WatchUpdateOptions,
} from './api/arguments.js';
export { Engine, type EngineInfo } from './api/engine.js';
export type { DetectedObject } from './observe/tiles.js';
export type { Alternative, Status, TrackResult } from './result.js';
export type { Tracker } from './api/tracker.js';
export type { Watcher } from './api/watcher.js';
export type { WatchedObject } from './watch/report.js';
