import { boxAround, centreOf, clamp, type Box } from '../support/box.js';
import type { Description } from './state.js';

/** A larger difference is the head's mistake, not the way that this target's box was drawn. */
const MOST_OFFSET = 0.15;
/** The rest of the difference is put down to the first frame, and does not last. */
const LASTING = 0.5;

export function mix(from: number[], to: ArrayLike<number>, share: number): number[] {
  return from.map((value, i) => value + share * (to[i] - value));
}

/** How the boxes that a user gave differ, on average, from those that the head drew for them. */
export function offsetOf(pairs: { given: Box; drawn: Box }[]): Description['offset'] {
  const mean = (difference: (given: Box, drawn: Box) => number): number =>
    LASTING *
    pairs.reduce(
      (sum, { given, drawn }) =>
        sum + clamp(difference(given, drawn), -MOST_OFFSET, MOST_OFFSET) / pairs.length,
      0,
    );
  return [
    mean((given, drawn) => (centreOf(given).x - centreOf(drawn).x) / drawn.width),
    mean((given, drawn) => (centreOf(given).y - centreOf(drawn).y) / drawn.height),
    mean((given, drawn) => Math.log(given.width / drawn.width)),
    mean((given, drawn) => Math.log(given.height / drawn.height)),
  ];
}

/** A box of the head's, as the user would have drawn it. Without this, a still target's box creeps. */
export function withOffset(box: Box, [right, down, wider, taller]: Description['offset']): Box {
  const { x, y } = centreOf(box);
  const centre = { x: x + right * box.width, y: y + down * box.height };
  return boxAround(centre, box.width * Math.exp(wider), box.height * Math.exp(taller));
}
