export { readVideo, type ReadOptions } from './read.js';
export { listImages } from './source.js';
export type { FrameBuffer, FrameMaker, Layout, OnState, VideoInfo, VideoState } from './types.js';
