import type { Affine } from '../../runtime/index.js';
import type { Point } from '../../support/box.js';
import { solve } from '../../support/linear.js';

/** How one square picture maps to another, on axes from -1 to 1, and how alike they then are. */
export interface Alignment {
  affine: Affine;
  /** Their correlation, without its sign. */
  match: number;
  /** Whether it is negative. */
  inverted?: boolean;
}

/** Matches from which two pictures show one scene, no other starting point is tried, and a fit is surely true. */
export const [SAME_SCENE, FAIR_MATCH, GOOD_MATCH] = [0.5, 0.7, 0.85];
/** The farthest that the search for a starting point goes, as a share of the side. */
const REACH = 0.25;
/** Holds the six parameters where the pictures say little, as a share of their information. */
const DAMPING = 0.01;

export function halved(picture: Float32Array): Float32Array {
  const side = Math.sqrt(picture.length) >> 1;
  const half = new Float32Array(side * side);
  for (let y = 0, to = 0; y < side; y++) {
    for (let x = 0, at = 4 * y * side; x < side; x++, at += 2) {
      const below = at + 2 * side;
      half[to++] = (picture[at] + picture[at + 1] + picture[below] + picture[below + 1]) / 4;
    }
  }
  return half;
}

/** Each pixel less the mean of four around it, with large values compressed. The rim is 0. */
export function detail(picture: Float32Array): Float32Array {
  const side = Math.sqrt(picture.length) | 0;
  const result = new Float32Array(picture.length);
  for (let y = 2; y < side - 2; y++) {
    for (let at = y * side + 2, end = at + side - 4; at < end; at++) {
      const around = picture[at - 2] + picture[at + 2] + picture[at - 2 * side];
      const value = picture[at] - (around + picture[at + 2 * side]) / 4;
      result[at] = value / Math.sqrt(Math.abs(value) + 4);
    }
  }
  return result;
}

/** The whole-pixel shift at which two pictures correlate best, in either polarity. */
function bestShift(from: Float32Array, to: Float32Array): Point {
  const side = Math.sqrt(from.length) | 0;
  const reach = Math.round(REACH * side) | 0;
  let [best, highest] = [{ x: 0, y: 0 }, 0];
  for (let dy = -reach; dy <= reach; dy++) {
    for (let dx = -reach; dx <= reach; dx++) {
      const [left, right, step] = [Math.max(-dx, 0), side - Math.max(dx, 0), dy * side + dx];
      let product = 0;
      for (let y = Math.max(-dy, 0); y < side - Math.max(dy, 0); y += 2) {
        for (let at = y * side + left, end = y * side + right; at < end; at++) {
          product += from[at] * to[at + step];
        }
      }
      const score = Math.abs(product) / Math.sqrt((right - left) * (side - Math.abs(dy)));
      if (score > highest) [best, highest] = [{ x: (2 * dx) / side, y: (2 * dy) / side }, score];
    }
  }
  return best;
}

const MOST_SIDE = 64;
/** The pixels that `warp` compared, their values in the other picture, and where each row's end. */
const [places, warped] = [new Int32Array(MOST_SIDE ** 2), new Float32Array(MOST_SIDE ** 2)];
const rowEnds = new Int32Array(MOST_SIDE);
const RIM = 3;

/** Samples `to` at the places to which `from`'s pixels move, and sums their squares and products. */
function warp(from: Float32Array, to: Float32Array, [a, b, c, d, e, f]: Affine) {
  const side = Math.sqrt(from.length) | 0;
  const middle = (side - 1) / 2;
  // Every other pixel is enough of the larger picture.
  const stride = side > 32 ? 2 : 1;
  let count = 0,
    own = 0,
    other = 0,
    shared = 0;
  for (let row = RIM; row < side - RIM; row++) {
    const rowX = b * (row - middle) + (c * side) / 2 + (1 - a) * middle;
    const rowY = e * (row - middle) + (f * side) / 2 + (1 - d) * middle;
    for (let column = RIM + (row & 1); column < side - RIM; column += stride) {
      const x = a * column + rowX;
      const y = d * column + rowY;
      if (!(x >= 2 && y >= 2 && x < side - 3 && y < side - 3)) continue;
      const at = (y | 0) * side + (x | 0);
      const across = x - (x | 0);
      const upper = to[at] + across * (to[at + 1] - to[at]);
      const lower = to[at + side] + across * (to[at + side + 1] - to[at + side]);
      const value = upper + (y - (y | 0)) * (lower - upper);
      const place = row * side + column;
      const before = from[place];
      places[count] = place;
      warped[count++] = value;
      own += before * before;
      other += value * value;
      shared += before * value;
    }
    rowEnds[row] = count;
  }
  return { count, own, other, shared };
}

/** For the gradients' three products, the weighted sums of u², uv, v², u, v and 1. */
const moments = new Float64Array(18);
/** For the error along each gradient, those of u, v and 1. */
const pull = new Float64Array(6);

function addMoments(at: number, plain: number, byU: number, byUU: number, v: number): void {
  moments[at] += byUU;
  moments[at + 1] += byU * v;
  moments[at + 2] += plain * v * v;
  moments[at + 3] += byU;
  moments[at + 4] += plain * v;
  moments[at + 5] += plain;
}

function addPull(at: number, plain: number, byU: number, v: number): void {
  pull[at] += byU;
  pull[at + 1] += plain * v;
  pull[at + 2] += plain;
}

/** Fills `moments` and `pull` from the last `warp`, a row at a time, since v is constant in one. */
function sumNormalEquations(from: Float32Array, gain: number, typical: number): void {
  const side = Math.sqrt(from.length) | 0;
  const middle = (side - 1) / 2;
  const perPixel = 2 / side;
  moments.fill(0);
  pull.fill(0);
  for (let row = RIM, i = 0; row < side - RIM; row++) {
    let xx = 0,
      xxU = 0,
      xxUU = 0,
      xy = 0,
      xyU = 0,
      xyUU = 0,
      yy = 0,
      yyU = 0,
      yyUU = 0;
    let x = 0,
      xU = 0,
      y = 0,
      yU = 0;
    for (const end = rowEnds[row]; i < end; i++) {
      const at = places[i];
      const error = from[at] - gain * warped[i];
      const weight = typical / (typical + error * error);
      const gx = (from[at + 1] - from[at - 1]) / 2;
      const gy = (from[at + side] - from[at - side]) / 2;
      const u = (at - row * side - middle) * perPixel;
      const wx = weight * gx;
      const wy = weight * gy;
      xx += wx * gx;
      xxU += wx * gx * u;
      xxUU += wx * gx * u * u;
      xy += wx * gy;
      xyU += wx * gy * u;
      xyUU += wx * gy * u * u;
      yy += wy * gy;
      yyU += wy * gy * u;
      yyUU += wy * gy * u * u;
      x += wx * error;
      xU += wx * error * u;
      y += wy * error;
      yU += wy * error * u;
    }
    const v = (row - middle) * perPixel;
    addMoments(0, xx, xxU, xxUU, v);
    addMoments(6, xy, xyU, xyUU, v);
    addMoments(12, yy, yyU, yyUU, v);
    addPull(0, x, xU, v);
    addPull(3, y, yU, v);
  }
}

const PARAMETERS = 6;
const equations = new Float64Array(PARAMETERS * (PARAMETERS + 1));
/** The moment that belongs to each pair of u, v and 1. */
const PAIRS = [0, 1, 3, 1, 2, 4, 3, 4, 5];

/** One Gauss-Newton step of Lucas and Kanade's method, in which what moves by itself weighs little. */
function improve(from: Float32Array, to: Float32Array, affine: Affine): Alignment {
  const side = Math.sqrt(from.length);
  const { count, own, other, shared } = warp(from, to, affine);
  const match = Math.min(Math.abs(shared) / Math.sqrt(own * other), 1);
  if (!(match > 0) || count < side * 4) return { affine, match: 0 };

  const gain = Math.sign(shared) * Math.sqrt(own / other);
  sumNormalEquations(from, gain, (2 * own * (1 - match + 1e-3)) / count);
  const damping = (DAMPING * (moments[5] + moments[17])) / 2 + 1e-9;
  for (let i = 0, at = 0; i < PARAMETERS; i++) {
    for (let j = 0; j < PARAMETERS; j++) {
      const block = Number(i > 2) + Number(j > 2);
      equations[at++] = moments[6 * block + PAIRS[3 * (i % 3) + (j % 3)]] + (i === j ? damping : 0);
    }
    equations[at++] = pull[i];
  }
  const step = solve(equations, PARAMETERS);
  // Central differences are flatter than the picture, so a full step would overshoot.
  const moved = affine.map((value, i) => value + (0.8 * step[i]) / (side / 2));
  return { affine: moved as unknown as Affine, match, inverted: shared < 0 };
}

/** The levels at which each step of a rough fit is taken, and of the fine one that follows it. */
const [ROUGH, FINE] = [
  [0, 0, 0],
  [1, 1, 1],
];

/**
 * Aligns two pyramids of `detail`, the smaller picture first. It begins from a guessed shift, then
 * from the best shift, and last from some `others`, for as long as the pictures match poorly.
 */
export function align(
  from: Float32Array[],
  to: Float32Array[],
  guess: Point,
  others: () => Affine[],
): Alignment {
  const fit = (affine: Affine, levels: number[]): Alignment =>
    levels.reduce<Alignment>((last, level) => improve(from[level], to[level], last.affine), {
      affine,
      match: 0,
    });
  const better = (a: Alignment, b: Alignment): Alignment => (b.match > a.match ? b : a);
  const fromShift = ({ x, y }: Point): Alignment =>
    fit(fit([1, 0, x, 0, 1, y], ROUGH).affine, FINE);

  let best = fromShift(guess);
  if (best.match >= FAIR_MATCH) return best;
  const shift = bestShift(from[0], to[0]);
  const apart = Math.hypot(shift.x - best.affine[2], shift.y - best.affine[5]);
  if (apart * Math.sqrt(from[0].length) >= 2) best = better(best, fromShift(shift));
  if (best.match >= SAME_SCENE || best.match === 0) return best;
  const rough = others()
    .map((affine) => fit(affine, ROUGH))
    .reduce(better);
  const turned = fit(fit(rough.affine, ROUGH).affine, FINE);
  // The best of several false matches would be no measurement.
  return turned.match >= SAME_SCENE ? turned : best;
}
