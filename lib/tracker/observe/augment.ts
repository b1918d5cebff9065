import type { Affine } from '../../runtime/index.js';
import type { TrackerSettings } from '../../model/index.js';
import type { Point } from '../../support/box.js';
import type { Random } from '../../support/random.js';
import type { Patch } from './patch.js';

type Blur = readonly [across: number, down: number];

/** One of the first frame's crops, in which the target has moved by `shift`. */
export interface AugmentedCrop {
  affine: Affine;
  blur?: Blur;
  shift: Point;
}

interface Augmentation {
  blurs: Blur[];
  degrees: number[];
  /** Further samples, made from the first crop's features by dropping channels. */
  dropouts: number;
}

const BLURS: Blur[] = [
  [1, 3],
  [3, 1],
  [2, 2],
];

export const AUGMENTATIONS: Record<TrackerSettings['augmentation'], Augmentation> = {
  light: { blurs: [[2, 2]], degrees: [20, -20], dropouts: 2 },
  standard: { blurs: BLURS, degrees: [10, -10, 45, -45], dropouts: 2 },
  heavy: {
    blurs: [[0.2, 2], [2, 0.2], ...BLURS],
    degrees: [5, -5, 10, -10, 20, -20, 30, -30, 45, -45, -60, 60],
    dropouts: 7,
  },
};

const CORNER_SHIFT = 0.3;
const RANDOM_SHIFT = 1 / 6;
const DROPPED = 0.2;

/** The plain crop first; then four shifted, one mirrored, and the blurred and turned ones. */
export function firstViews(
  patch: Patch,
  { blurs, degrees }: Augmentation,
  random: Random,
): AugmentedCrop[] {
  const { centre, scale, side } = patch;
  const view = (shift: Point, angle = 0, mirror = 1): AugmentedCrop => {
    const [cos, sin] = [Math.cos(angle) * scale, Math.sin(angle) * scale];
    const [a, b, d, e] = [cos * mirror, -sin, sin * mirror, cos];
    const [u, v] = [side / 2 + shift.x, side / 2 + shift.y];
    return { shift, affine: [a, b, centre.x - a * u - b * v, d, e, centre.y - d * u - e * v] };
  };
  const anyShift = (): Point => {
    const reach = RANDOM_SHIFT * side;
    return { y: random.between(-reach, reach), x: random.between(-reach, reach) };
  };
  const corner = Math.trunc(CORNER_SHIFT * side);
  return [
    view({ x: 0, y: 0 }),
    ...[corner, -corner].flatMap((x) => [corner, -corner].map((y) => view({ x, y }))),
    view(anyShift(), 0, -1),
    ...blurs.map((blur) => ({ ...view(anyShift()), blur })),
    ...degrees.map((angle) => view(anyShift(), (angle * Math.PI) / 180)),
  ];
}

export function dropoutMask(channels: number, random: Random): Float32Array {
  return new Float32Array(channels).map(() => (random.uniform() < DROPPED ? 0 : 1 / (1 - DROPPED)));
}
