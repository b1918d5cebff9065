export type { Frame, FrameDescription, FrameInput } from './runtime/index.js';
export type { Box, Point } from './support/box.js';
export { KestrelError, type ErrorCode } from './support/errors.js';
export type { Progress } from './support/progress.js';
export * from './tracker/index.js';
