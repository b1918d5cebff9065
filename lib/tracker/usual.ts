import { boxAround, centreOf, type Box } from '../support/box.js';
import type { Sighting } from './sight.js';
import type { Usual } from './state.js';

/** The means are over about this many frames. */
const FRAMES = 30;
/** A box with under this share of the usual area is taken to show only a part of the target. */
const WHOLE = 0.75;

export function startUsual({ width, height }: Box): Usual {
  return { frames: 0, likeness: 0, deviation: 0, jump: 0.2, width, height };
}

/** What is usual for a target, after one more frame in plain view. */
export function usualAfter(usual: Usual, { likeness, box }: Sighting, jump: number): Usual {
  const gain = 1 / Math.min(usual.frames + 1, FRAMES);
  const towards = (from: number, to: number, share = gain): number => from + share * (to - from);
  const spread = usual.frames > 0 ? Math.abs(likeness - usual.likeness) : 0;
  return {
    frames: usual.frames + 1,
    likeness: towards(usual.likeness, likeness),
    deviation: towards(usual.deviation, spread),
    jump: towards(usual.jump, jump, 3 / FRAMES),
    width: towards(usual.width, box.width),
    height: towards(usual.height, box.height),
  };
}

export function isWhole({ width, height }: Box, usual: Usual): boolean {
  return width * height >= WHOLE * usual.width * usual.height;
}

/** A box that shrank as the target went out of sight gets its usual sides back. */
export function madeWhole(box: Box, usual: Usual): Box {
  return isWhole(box, usual) ? box : boxAround(centreOf(box), usual.width, usual.height);
}
