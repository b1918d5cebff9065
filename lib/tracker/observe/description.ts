import { boxAround, centreOf, clamp, overlap, type Box } from '../../support/box.js';
import { sum } from '../../support/numbers.js';
import { SETTINGS } from '../settings.js';

/** How a given box differed from the head's own: shifts in sides, and logarithms of ratios. */
export type Offset = [right: number, down: number, wider: number, taller: number];

/** What the box head knows the target by, and how the caller's box differed from the network's. */
export interface Description {
  given: Float32Array;
  recent: Float32Array;
  offset: Offset;
  detectorOffset: Offset;
  /** From 0 to 1: how far the detector boxes this target as the caller did. */
  detectorTrust: number;
}

/** A box that the caller gave, and the network's for the same object. */
export interface Pair {
  given: Box;
  drawn: Box;
}

/**
 * The largest difference that is put down to the way that this target's box was drawn, and the share
 * of it that lasts. The box head learns from its own boxes, so its offset compounds.
 */
const [HEAD, DETECTOR] = [
  { most: 0.15, lasting: 0.5 },
  { most: 0.3, lasting: 0.8 },
];

/** The IoU of the detector's box with a caller's, where the first frame did not show it one. */
const USUAL_AGREEMENT = 0.8;

export function mix(from: Float32Array, to: Float32Array, share: number): Float32Array {
  const mixed = new Float32Array(from.length);
  for (let i = 0; i < from.length; i++) mixed[i] = from[i] + share * (to[i] - from[i]);
  return mixed;
}

function offsetOf(pairs: Pair[], { most, lasting }: typeof HEAD): Offset {
  const mean = (difference: (given: Box, drawn: Box) => number): number =>
    lasting *
    sum(
      pairs.map(({ given, drawn }) => clamp(difference(given, drawn), -most, most) / pairs.length),
    );
  return [
    mean((given, drawn) => (centreOf(given).x - centreOf(drawn).x) / drawn.width),
    mean((given, drawn) => (centreOf(given).y - centreOf(drawn).y) / drawn.height),
    mean((given, drawn) => Math.log(given.width / drawn.width)),
    mean((given, drawn) => Math.log(given.height / drawn.height)),
  ];
}

/** From the boxes that the head drew, and the detector, in some views of the caller's box. */
export function startDescription(
  given: Float32Array,
  drawn: Pair[],
  detected: Pair[],
): Description {
  const overlaps = detected.map((pair) => overlap(pair.given, pair.drawn));
  const agreement = (sum(overlaps) + USUAL_AGREEMENT) / (overlaps.length + 1);
  return {
    given,
    recent: given,
    offset: offsetOf(drawn, HEAD),
    detectorOffset: offsetOf(
      detected.filter((_, i) => overlaps[i] > SETTINGS.sameObject),
      DETECTOR,
    ),
    detectorTrust: agreement ** 3,
  };
}

/** A box of the head's, as the user would have drawn it. Without this, a still target's box creeps. */
export function withOffset(box: Box, [right, down, wider, taller]: Offset): Box {
  const { x, y } = centreOf(box);
  const centre = { x: x + right * box.width, y: y + down * box.height };
  return boxAround(centre, box.width * Math.exp(wider), box.height * Math.exp(taller));
}

/** The detection of the object in a box, if there is one. */
export function pairsWith(given: Box, detections: { box: Box }[]): Pair[] {
  const [own] = detections
    .filter(({ box }) => overlap(box, given) > SETTINGS.sameObject / 2)
    .sort((a, b) => overlap(b.box, given) - overlap(a.box, given));
  return own ? [{ given, drawn: own.box }] : [];
}
