import { WATCH } from './settings.js';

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
