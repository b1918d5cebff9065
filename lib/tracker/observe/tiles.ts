import { DENSE_STRIDE, TILE, type Kind, type Network } from '../../model/index.js';
import type { HeldFrame } from '../../runtime/index.js';
import { clamp, clipped, holdsCentre, sizeOf, type Box, type Extent } from '../../support/box.js';
import { mergeVotes, votesOf, type Detection } from './detections.js';

export interface DetectedObject {
  box: Box;
  kind: Kind;
  /** From 0 to 1. */
  score: number;
}

/** Pixels that neighbouring tiles share at the least. A longer object may be cut in both. */
const OVERLAP = 64;
/** Each level of the pyramid is this many times smaller than the last. */
const SHRINK = 3.2;
/** The sizes, in a level's pixels, up to which the small head answers, and from which the other does. */
const [SMALL_UNTIL, LARGE_FROM] = [22, 13];
/** Pixels of a level within which a box touches its tile's edge. */
const RIM = 3;

/** The starts of the fewest tiles of a `side` that cover a span, evenly spaced. */
function starts(from: number, to: number, side: number): number[] {
  const gaps = Math.ceil((to - from - side) / (side * (1 - OVERLAP / TILE)) - 1e-9);
  if (gaps <= 0) return [from];
  return Array.from({ length: gaps + 1 }, (_, i) =>
    Math.round(from + (i * (to - from - side)) / gaps),
  );
}

/** The squares in which to search a region, from full size down to one that holds all of the frame. */
export function tilesOf(region: Box, frame: Extent): Box[] {
  const tiles: Box[] = [];
  const longest = Math.max(region.width, region.height);
  for (let side = TILE; ; side *= SHRINK) {
    const margin = (side * OVERLAP) / TILE / 2;
    const [columns, rows] = [
      [region.x, region.width, frame.width],
      [region.y, region.height, frame.height],
    ].map(([start, length, room]) => {
      const from = Math.floor(clamp(start - margin, 0, room));
      return starts(from, clamp(start + length + margin, 0, room), side);
    });
    for (const y of rows) for (const x of columns) tiles.push({ x, y, width: side, height: side });
    // The network boxes no object that is much over a third of its tile.
    if (side >= 2 * Math.min(region.width, region.height) && side >= longest) return tiles;
  }
}

/** Whether a box reaches an edge of its tile that is not the frame's, and so may be cut short. */
function isCut(box: Box, tile: Box, frame: Extent): boolean {
  const rim = (RIM * tile.width) / TILE;
  return (['x', 'y'] as const).some((axis) => {
    const side = axis === 'x' ? 'width' : 'height';
    const [start, end] = [tile[axis], tile[axis] + tile[side]];
    return (
      (start > 0 && box[axis] < start + rim) ||
      (end < frame[side] && box[axis] + box[side] > end - rim)
    );
  });
}

export async function detect(
  network: Network,
  frame: HeldFrame,
  options: { kinds: Kind[]; region?: Box; minScore: number },
): Promise<DetectedObject[]> {
  const { kinds, minScore } = options;
  const region = clipped(
    options.region ?? { x: 0, y: 0, width: frame.width, height: frame.height },
    frame,
  );
  if (sizeOf(region) === 0) {
    throw new RangeError(
      `options.region is wholly outside the ${frame.width}×${frame.height} frame`,
    );
  }
  const { tensors, binding } = await network.tile();
  const outputs = [tensors.kinds, tensors.sides, tensors.smallKinds, tensors.smallSides];
  const found: Required<Detection>[] = [];
  for (const tile of tilesOf(region, frame)) {
    const scale = tile.width / TILE;
    const [logits, sides, smallLogits, smallSides] = await network.runtime.submit([
      {
        op: 'crop',
        frame,
        to: tensors.patch,
        side: TILE,
        affine: [scale, 0, tile.x, 0, scale, tile.y],
      },
      { op: 'run', binding },
      ...outputs.map((from) => ({ op: 'read', from }) as const),
    ]);
    const large = votesOf(logits, sides, DENSE_STRIDE, minScore / 2);
    const small = scale > 1 ? [] : votesOf(smallLogits, smallSides, DENSE_STRIDE / 2, minScore / 2);
    const votes = [
      ...large.filter(({ box }) => sizeOf(box) > LARGE_FROM),
      ...small.filter(({ box }) => sizeOf(box) < SMALL_UNTIL),
    ];
    for (const { box: own, ...object } of mergeVotes(votes)) {
      const [x, y] = [tile.x + scale * own.x, tile.y + scale * own.y];
      const box = { x, y, width: scale * own.width, height: scale * own.height };
      if (!isCut(box, tile, frame)) found.push({ ...object, box });
    }
  }
  return mergeVotes(found)
    .filter(
      ({ box, kind, score }) =>
        score >= minScore && kinds.includes(kind) && holdsCentre(region, box),
    )
    .map(({ box, kind, score }) => ({ box: clipped(box, frame), kind, score }));
}
