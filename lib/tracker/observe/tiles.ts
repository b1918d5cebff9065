import {
  HEAD_STRIDES,
  KINDS,
  type Head,
  type Kind,
  type Network,
  type TileShape,
} from '../../model/index.js';
import type { HeldFrame } from '../../runtime/index.js';
import { clamp, sizeOf, type Box, type Extent } from '../../support/box.js';
import { mergeByKind, votesOf } from './detections.js';

export interface DetectedObject {
  box: Box;
  kind: Kind;
  /** From 0 to 1. */
  score: number;
}

/** A `square` of a frame, which a head sees as a patch of `side` pixels. */
export interface Tile extends TileShape {
  square: Box;
  /** In the frame's pixels. A smaller object is left to other tiles. */
  leastSize?: number;
}

export const TILE = 384;
/** Pixels of a patch that neighbouring tiles share at the least. A longer object may be cut in both. */
const OVERLAP = 48;
/** Pixels of a patch within which a box touches its tile's edge. */
const RIM = 3;

/** The fewest squares of an `extent` that cover a region, evenly spaced, and share `shared` pixels. */
export function squaresOver(region: Box, frame: Extent, extent: number, shared: number): Box[] {
  const starts = (start: number, length: number, room: number): number[] => {
    const from = Math.floor(clamp(start - shared / 2, 0, room));
    const spare = clamp(start + length + shared / 2, 0, room) - from - extent;
    const gaps = Math.max(Math.ceil(spare / (extent - shared) - 1e-9), 0);
    return Array.from({ length: gaps + 1 }, (_, i) => Math.round(from + (i * spare) / (gaps || 1)));
  };
  const columns = starts(region.x, region.width, frame.width);
  return starts(region.y, region.height, frame.height).flatMap((y) =>
    columns.map((x) => ({ x, y, width: extent, height: extent })),
  );
}

/** The head that sees the smallest objects. */
export function finestHead(heads: readonly Head[]): Head {
  return heads.at(-1) ?? 'detector';
}

/** The tiles of one level of the image pyramid, which shows a region `zoom` times as large. */
export function levelOf(region: Box, frame: Extent, head: Head, zoom: number): Tile[] {
  const squares = squaresOver(region, frame, TILE / zoom, OVERLAP / zoom);
  return squares.map((square) => ({ head, side: TILE, square }));
}

/** Whether a box comes within a `rim` of an edge of its square that is not the frame's. */
export function isCut(box: Box, square: Box, frame: Extent, rim: number): boolean {
  return (['x', 'y'] as const).some((axis) => {
    const side = axis === 'x' ? 'width' : 'height';
    const [start, end] = [square[axis], square[axis] + square[side]];
    return (
      (start > 1e-6 && box[axis] < start + rim) ||
      (end < frame[side] - 1e-6 && box[axis] + box[side] > end - rim)
    );
  });
}

/** The objects in a tile, whole or cut, in the frame's pixels, the surest first. */
export async function objectsInTile(
  network: Network,
  frame: HeldFrame,
  { head, side, square, leastSize = 0 }: Tile,
  minScore: number,
): Promise<DetectedObject[]> {
  const { tensors, binding } = await network.tile({ head, side });
  const scale = square.width / side;
  const affine = [scale, 0, square.x, 0, scale, square.y] as const;
  const [kinds, sides] = await network.runtime.submit([
    { op: 'crop', frame, to: tensors.patch, side, affine },
    { op: 'run', binding },
    { op: 'read', from: tensors.kinds },
    { op: 'read', from: tensors.sides },
  ]);
  const objects = mergeByKind(
    KINDS.flatMap((kind) => votesOf(kinds, sides, HEAD_STRIDES[head], minScore / 2, kind)),
  );
  return objects.flatMap(({ box: own, kind, score }) => {
    const [x, y] = [square.x + scale * own.x, square.y + scale * own.y];
    const box = { x, y, width: scale * own.width, height: scale * own.height };
    return score < minScore || sizeOf(box) < leastSize ? [] : [{ box, kind, score }];
  });
}

/** The objects that are whole in a tile. */
export async function detectInTile(
  network: Network,
  frame: HeldFrame,
  tile: Tile,
  minScore: number,
): Promise<DetectedObject[]> {
  const rim = (RIM * tile.square.width) / tile.side;
  const objects = await objectsInTile(network, frame, tile, minScore);
  return objects.filter(({ box }) => !isCut(box, tile.square, frame, rim));
}

/** The objects in some tiles, each once, the surest first. */
export async function detectInTiles(
  network: Network,
  frame: HeldFrame,
  tiles: Tile[],
  minScore: number,
): Promise<DetectedObject[]> {
  const found: DetectedObject[] = [];
  for (const tile of tiles) found.push(...(await detectInTile(network, frame, tile, minScore)));
  return mergeByKind(found);
}
