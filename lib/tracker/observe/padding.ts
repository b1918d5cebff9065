import {
  boxAround,
  centreOf,
  clamp,
  type Box,
  type Extent,
  type Point,
} from '../../support/box.js';

/** The heads were trained on no box with a side under these pixels, or thinner than this. */
const [SHORTEST_SIDE, MOST_ASPECT] = [6, 5];
/** How many times as wide or as high as the frame a box may be. */
export const MOST_OVERSIZE = 4;

/** The box, no larger than a caller's may be, with some of it within the frame. */
export function confine(box: Box, frame: Extent): Box {
  const width = Math.min(box.width, MOST_OVERSIZE * frame.width);
  const height = Math.min(box.height, MOST_OVERSIZE * frame.height);
  const { x, y } = centreOf(box);
  const centre = {
    x: clamp(x, -0.3 * width, frame.width + 0.3 * width),
    y: clamp(y, -0.3 * height, frame.height + 0.3 * height),
  };
  return boxAround(centre, width, height);
}

/** A box that the heads can follow in place of a given one, and the given one's shares of its sides. */
export function padded(given: Box, frame: Extent): { box: Box; inset: Point } {
  const least = Math.max(given.width / MOST_ASPECT, given.height / MOST_ASPECT, SHORTEST_SIDE);
  const [width, height] = [Math.max(given.width, least), Math.max(given.height, least)];
  const inset = { x: given.width / width, y: given.height / height };
  return { box: confine(boxAround(centreOf(given), width, height), frame), inset };
}

export function unpadded(box: Box, inset: Point): Box {
  return boxAround(centreOf(box), box.width * inset.x, box.height * inset.y);
}
