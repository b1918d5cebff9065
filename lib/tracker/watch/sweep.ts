import type { Box, Extent } from '../../support/box.js';
import { squaresOver, TILE } from '../observe/tiles.js';
import { WATCH } from './settings.js';

/** Pixels of a tile: what neighbours share, and the longest object that the proposer finds. */
const [SHARED, LONGEST] = [48, 96];
/** Each level of tiles is up to this many times coarser than the last. */
const SHRINK = 4;

/** Squares that cover a frame at full size, and at coarser ones up to objects that fill it. */
export function sweptSquares(frame: Extent): Box[] {
  const whole = { x: 0, y: 0, width: frame.width, height: frame.height };
  const coarsest = Math.max(Math.min(frame.width, frame.height) / LONGEST, 1);
  const steps = Math.ceil(Math.log(coarsest) / Math.log(SHRINK));
  return Array.from({ length: steps + 1 }, (_, level) => {
    const scale = coarsest ** (level / (steps || 1));
    return squaresOver(whole, frame, scale * TILE, scale * SHARED);
  }).flat();
}

/**
 * The tiles whose turn comes in some seconds, and where that leaves the sweep, which is counted in
 * whole passes over the frame.
 */
export function sweep<Tile>(tiles: Tile[], passes: number, seconds: number) {
  const next = passes + Math.min(seconds, WATCH.longestStep) / WATCH.sweepPeriod;
  const [from, to] = [passes, next].map((done) => Math.floor(done * tiles.length));
  const due = Array.from({ length: to - from }, (_, i) => tiles[(from + i) % tiles.length]);
  return { due, passes: next };
}
