import type { Head, Kind, Network } from '../../model/index.js';
import type { HeldFrame } from '../../runtime/index.js';
import { clipped, holdsCentre, sizeOf, type Box, type Extent } from '../../support/box.js';
import { mergeByKind } from './detections.js';
import {
  detectInTiles,
  finestHead,
  levelOf,
  TILE,
  type DetectedObject,
  type Tile,
} from './tiles.js';
import { verified } from './verify.js';

/** The zoom of the first reduced level, and the times that each further one is smaller than the last. */
const [HALF, SHRINK] = [0.5, 2.5];
/** The size, in a reduced level's pixels, under which an object is left to a finer level. */
const HAND_OVER = 14;
/** People are verified from this score, up to this size, and as many as this for each full-size tile. */
const [DOUBTFUL, SMALL, VERIFIED_A_TILE] = [0.1, 32, 16];

/** The tiles in which to search a region, from full size down to one that holds all of it. */
export function tilesOf(region: Box, frame: Extent, heads: readonly Head[]): Tile[] {
  const tiles = levelOf(region, frame, finestHead(heads), 1);
  const [shortest, longest] = [region.width, region.height].sort((a, b) => a - b);
  // The heads box no object that is much over a third of their tile.
  const whole = Math.max(2 * shortest, longest);
  for (let [zoom, extent] = [HALF, 0]; extent < whole; zoom /= SHRINK) {
    const level = levelOf(region, frame, 'detector', zoom);
    tiles.push(...level.map((tile) => ({ ...tile, leastSize: HAND_OVER / zoom })));
    extent = TILE / zoom;
  }
  return tiles;
}

/** The objects whose centres are in a region of a frame, the surest first. */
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
  const tiles = tilesOf(region, frame, network.heads);
  const all = await detectInTiles(network, frame, tiles, Math.min(minScore, DOUBTFUL));
  const found = all.filter(({ box, kind }) => kinds.includes(kind) && holdsCentre(region, box));
  // A mosaic shows too little of a vehicle's surroundings to judge it better than its tile did.
  const doubtful = found
    .filter(({ box, kind, score }) => kind === 'person' && score >= DOUBTFUL && sizeOf(box) < SMALL)
    .slice(0, VERIFIED_A_TILE * tiles.filter(({ square }) => square.width === TILE).length);
  const taken = new Set(doubtful);
  const rest = found.filter((one) => !taken.has(one));
  return mergeByKind([...rest, ...(await verified(network, frame, doubtful, TILE))])
    .filter(({ score }) => score >= minScore)
    .map(({ box, kind, score }) => ({ box: clipped(box, frame), kind, score }));
}
