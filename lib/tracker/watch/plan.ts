import { centreOf, clamp, clipped, sizeOf, type Box, type Extent } from '../../support/box.js';
import { grown, spatialIndex } from './neighbours.js';
import { WATCH } from './settings.js';

/** Where an object should be. */
export interface Place {
  box: Box;
  /** Pixels by which it may be off. */
  slack: number;
}

/** A place that is worth a crop. From an `urgency` of 1 it is due. */
export interface CropRequest extends Place {
  urgency: number;
}

/** The squares of a frame that make up one crop: one, or up to four as a 2×2 mosaic. */
export interface WatchCrop {
  /** The side of each square in the crop's pixels. */
  side: number;
  squares: Box[];
  /** For each square, the boxes of the requests that it was chosen for. */
  boxes: Box[][];
}

/** Each candidate square is this many times wider than the last. */
const ZOOM_STEP = 1.25;
/** The share of a square's side that an object may span. */
const FILL = 0.85;
/** A mosaic shows less around each object, and must be worth this many times more. */
const MOSAIC_COST = 1.1;

/** How well a square, drawn `side` pixels wide, shows a place: from 0, for not at all, to 1. */
export function clarity(place: Place, square: Box, side: number, frame: Extent) {
  const size = (sizeOf(place.box) * side) / square.width;
  const { x, y, width, height } = clipped(grown(place.box, place.slack), frame);
  const whole =
    x >= square.x - 1e-6 &&
    y >= square.y - 1e-6 &&
    x + width <= square.x + square.width + 1e-6 &&
    y + height <= square.y + square.height + 1e-6;
  return whole && size >= WATCH.leastSize ? Math.min(size / WATCH.goodSize, 1) : 0;
}

/** Squares of several sizes that hold a place in their middle or towards an edge. */
function squaresAround({ box, slack }: CropRequest, side: number, frame: Extent): Box[] {
  const held = clipped(grown(box, slack), frame);
  const { x, y } = centreOf(held);
  const widest = (sizeOf(box) * side) / WATCH.leastSize;
  const closest = Math.max(
    Math.max(held.width, held.height) / FILL,
    (sizeOf(box) * side) / (1.5 * WATCH.goodSize),
  );
  const squares: Box[] = [];
  for (let width = closest; width <= widest; width *= ZOOM_STEP) {
    const starts = (centre: number, length: number, room: number): Set<number> =>
      new Set(
        [0, -0.45, 0.45].map((shift) => {
          const start = centre - width / 2 + shift * (width - length);
          return width > room ? (room - width) / 2 : clamp(start, 0, room - width);
        }),
      );
    for (const top of starts(y, held.height, frame.height)) {
      for (const left of starts(x, held.width, frame.width)) {
        squares.push({ x: left, y: top, width, height: width });
      }
    }
    if (width > Math.max(frame.width, frame.height)) break;
  }
  return squares;
}

/** At most `most` crops of `side` pixels that show what is due, the most urgent first. */
export function planCrops(
  requests: CropRequest[],
  frame: Extent,
  side: number,
  most: number,
): WatchCrop[] {
  const within = spatialIndex(requests, ({ box }) => clipped(box, frame));
  const queue = requests
    .filter(({ urgency }) => urgency >= 1)
    .sort((a, b) => b.urgency - a.urgency);
  const shown = new Set<CropRequest>();

  /** The best crop of some cells, each chosen for the most urgent request that is left. */
  const fill = (from: number, cells: number) => {
    const crop: WatchCrop = { side: side / Math.sqrt(cells), squares: [], boxes: [] };
    const taken = new Set<CropRequest>();
    const isOpen = (request: CropRequest): boolean => !shown.has(request) && !taken.has(request);
    let worth = 0;
    for (let i = from; i < queue.length && crop.squares.length < cells; i++) {
      if (!isOpen(queue[i])) continue;
      let best: { square: Box; gain: number } | undefined;
      for (const square of squaresAround(queue[i], crop.side, frame)) {
        let gain = 0;
        for (const request of within(square)) {
          if (isOpen(request)) gain += request.urgency * clarity(request, square, crop.side, frame);
        }
        if (gain > (best?.gain ?? 0)) best = { square, gain };
      }
      if (!best) {
        if (i === from) break;
        continue;
      }
      const { square, gain } = best;
      const held = within(square).filter(
        (request) => isOpen(request) && clarity(request, square, crop.side, frame) > 0,
      );
      for (const request of held) taken.add(request);
      crop.squares.push(square);
      crop.boxes.push(held.map(({ box }) => box));
      worth += gain;
    }
    return { crop, taken, worth };
  };

  const crops: WatchCrop[] = [];
  for (let i = 0; i < queue.length && crops.length < most; i++) {
    if (shown.has(queue[i])) continue;
    const [whole, mosaic] = [fill(i, 1), fill(i, 4)];
    const { crop, taken, worth } = mosaic.worth > MOSAIC_COST * whole.worth ? mosaic : whole;
    if (worth > 0) crops.push(crop);
    for (const request of taken) shown.add(request);
  }
  return crops;
}
