import { CANDIDATES, type TrackerSettings } from '../../model/index.js';
import { boxAround, centreOf, sizeOf, type Box } from '../../support/box.js';
import type { Random } from '../../support/random.js';

export interface Estimate {
  box: Box;
  /** The box head's opinion of the box: higher is better. */
  quality: number;
}

/** Runs the IoU-Net on candidate boxes. */
export type Judge = (boxes: number[]) => Promise<Float32Array[]>;

const CENTRE_JITTER = 0.1;
const SIDE_JITTER = 0.5;
const MOST_ASPECT = 6;
const AVERAGED = 3;

function jitter(box: Box, random: Pick<Random, 'uniform'>): Box {
  const [dx, dy, dw, dh] = [CENTRE_JITTER, CENTRE_JITTER, SIDE_JITTER, SIDE_JITTER].map(
    (share) => (random.uniform() - 0.5) * share * sizeOf(box),
  );
  const { x, y } = centreOf(box);
  const least = Math.min(box.width, box.height) / 3;
  const [width, height] = [Math.max(box.width + dw, least), Math.max(box.height + dh, least)];
  return boxAround({ x: x + dx, y: y + dy }, width, height);
}

function climb(
  box: Box,
  slope: Float32Array,
  start: Box,
  settings: TrackerSettings['refinement'],
): Box {
  const [dx, dy, dw, dh] = slope.map((value) => value * settings.stepLength);
  const { x, y, width, height } = box;
  if (settings.space === 'default') {
    return {
      x: x + width * dx,
      y: y + height * dy,
      width: width * (1 + dw),
      height: height * (1 + dh),
    };
  }
  const centre = centreOf(box);
  return boxAround(
    { x: centre.x + start.width ** 2 * dx, y: centre.y + start.height ** 2 * dy },
    width * Math.exp(width * (dw - dx / 2)),
    height * Math.exp(height * (dh - dy / 2)),
  );
}

export function valuesOf({ x, y, width, height }: Box): number[] {
  return [x, y, width, height];
}

/** Jittered copies of a box each climb the IoU-Net's output; the best few are averaged. */
export async function refine(
  start: Box,
  judge: Judge,
  settings: TrackerSettings['refinement'],
  random: Pick<Random, 'uniform'>,
): Promise<Estimate | undefined> {
  let candidates = Array.from({ length: CANDIDATES }, (_, i) => ({
    box: i === 0 ? start : jitter(start, random),
    quality: 0,
  }));
  for (let step = 0; step < settings.steps; step++) {
    const [quality, gradient] = await judge(candidates.flatMap(({ box }) => valuesOf(box)));
    candidates = candidates.map(({ box }, i) => ({
      box: climb(box, gradient.subarray(4 * i, 4 * i + 4), start, settings),
      quality: quality[i],
    }));
  }
  const best = candidates
    .map(({ box, quality }) => ({
      ...box,
      width: Math.max(box.width, 1),
      height: Math.max(box.height, 1),
      quality,
    }))
    .filter(({ width, height }) => width < MOST_ASPECT * height && height < MOST_ASPECT * width)
    .sort((a, b) => b.quality - a.quality)
    .slice(0, AVERAGED);
  if (best.length === 0) return undefined;
  const [x, y, width, height, quality] = (['x', 'y', 'width', 'height', 'quality'] as const).map(
    (key) => best.reduce((sum, candidate) => sum + candidate[key], 0) / best.length,
  );
  return { box: { x, y, width, height }, quality };
}
