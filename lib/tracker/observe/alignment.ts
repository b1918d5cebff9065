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

/** A match from which no other starting point is tried. */
const GOOD_MATCH = 0.85;
/** The farthest that the search for a starting point goes, as a share of the side. */
const REACH = 0.25;
/** Holds the six parameters where the pictures say little, as a share of their information. */
const DAMPING = 0.01;

export function halved(picture: Float32Array): Float32Array {
  const side = Math.sqrt(picture.length) / 2;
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
  const side = Math.sqrt(picture.length);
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
  const side = Math.sqrt(from.length);
  const reach = Math.round(REACH * side);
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

const MOST_PIXELS = 64 * 64;
const [places, warped] = [new Int32Array(MOST_PIXELS), new Float32Array(MOST_PIXELS)];

/** One Gauss-Newton step of Lucas and Kanade's method, in which what moves by itself weighs little. */
function improve(from: Float32Array, to: Float32Array, [a, b, c, d, e, f]: Affine): Alignment {
  const side = Math.sqrt(from.length);
  const [half, middle] = [side / 2, (side - 1) / 2];
  let [count, own, other, shared] = [0, 0, 0, 0];
  for (let row = 3; row < side - 3; row++) {
    // Every other pixel is enough of the larger picture.
    for (let column = 3 + (row & 1); column < side - 3; column += side > 32 ? 2 : 1) {
      const x = a * (column - middle) + b * (row - middle) + c * half + middle;
      const y = d * (column - middle) + e * (row - middle) + f * half + middle;
      if (!(x >= 2 && y >= 2 && x < side - 3 && y < side - 3)) continue;
      const at = (y | 0) * side + (x | 0);
      const across = x - (x | 0);
      const upper = to[at] + across * (to[at + 1] - to[at]);
      const lower = to[at + side] + across * (to[at + side + 1] - to[at + side]);
      const value = upper + (y - (y | 0)) * (lower - upper);
      const place = row * side + column;
      places[count] = place;
      warped[count++] = value;
      own += from[place] * from[place];
      other += value * value;
      shared += from[place] * value;
    }
  }
  const match = Math.min(Math.abs(shared) / Math.sqrt(own * other), 1);
  if (!(match > 0) || count < side * 4) return { affine: [a, b, c, d, e, f], match: 0 };

  const gain = Math.sign(shared) * Math.sqrt(own / other);
  const typical = (2 * own * (1 - match + 1e-3)) / count;
  // For the gradients' three products, the weighted sums of u², uv, v², u, v and 1.
  const [moments, pull] = [new Float64Array(18), new Float64Array(6)];
  for (let i = 0; i < count; i++) {
    const at = places[i];
    const error = from[at] - gain * warped[i];
    const weight = 1 / (1 + (error * error) / typical);
    const [gx, gy] = [(from[at + 1] - from[at - 1]) / 2, (from[at + side] - from[at - side]) / 2];
    const [u, v] = [((at % side) - middle) / half, (((at / side) | 0) - middle) / half];
    for (let k = 0; k < 3; k++) {
      const product = weight * (k < 2 ? gx : gy) * (k < 1 ? gx : gy);
      moments[6 * k] += product * u * u;
      moments[6 * k + 1] += product * u * v;
      moments[6 * k + 2] += product * v * v;
      moments[6 * k + 3] += product * u;
      moments[6 * k + 4] += product * v;
      moments[6 * k + 5] += product;
    }
    for (let k = 0; k < 2; k++) {
      const force = weight * error * (k ? gy : gx);
      pull[3 * k] += force * u;
      pull[3 * k + 1] += force * v;
      pull[3 * k + 2] += force;
    }
  }
  const damping = (DAMPING * (moments[5] + moments[17])) / 2 + 1e-9;
  const PAIRS = [0, 1, 3, 1, 2, 4, 3, 4, 5];
  const matrix = Array.from(pull, (_, i) =>
    Array.from(pull, (_, j) => {
      const block = Number(i > 2) + Number(j > 2);
      return moments[6 * block + PAIRS[3 * (i % 3) + (j % 3)]] + (i === j ? damping : 0);
    }),
  );
  // Central differences are flatter than the picture, so a full step would overshoot.
  const step = solve(matrix, [...pull]).map((value) => (0.8 * value) / half);
  const affine = [a, b, c, d, e, f].map((value, i) => value + step[i]);
  return { affine: affine as unknown as Affine, match, inverted: shared < 0 };
}

/** Aligns two pyramids of `detail`, the smaller picture first, beginning from a guessed shift. */
export function align(from: Float32Array[], to: Float32Array[], guess: Point): Alignment {
  const refined = ({ x, y }: Point): Alignment =>
    [0, 0, 0, 1, 1, 1].reduce<Alignment>(
      ({ affine }, level) => improve(from[level], to[level], affine),
      { affine: [1, 0, x, 0, 1, y], match: 0 },
    );
  const near = refined(guess);
  if (near.match >= GOOD_MATCH) return near;
  const shift = bestShift(from[0], to[0]);
  const apart = Math.hypot(shift.x - near.affine[2], shift.y - near.affine[5]);
  if (apart * Math.sqrt(from[0].length) < 2) return near;
  const far = refined(shift);
  return far.match > near.match ? far : near;
}
