export { readVideo, type ReadOptions } from './read.js';
export type { Mark } from './overlay.js';
export { plainFrames } from './plain-frames.js';
export { Rendering } from './render.js';
export { checkSource, listImages } from './source.js';
export type { FrameBuffer, FrameMaker, Layout, OnState, VideoInfo, VideoState } from './types.js';
