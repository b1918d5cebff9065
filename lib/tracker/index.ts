export type { EngineOptions, TrackOptions, UpdateOptions } from './arguments.js';
export { Engine, type EngineInfo } from './engine.js';
export type { Status, TrackResult } from './state.js';
export type { Tracker } from './tracker.js';
