import type { TrackerSettings } from '../../model/index.js';
import { clamp, type Extent, type Point } from '../../support/box.js';

/** A cell of the score map. */
export interface Peak extends Point {
  score: number;
}

export interface Location {
  /** `hard` is a sure peak beside a rival that is worth learning against at once. */
  flag: 'normal' | 'hard' | 'uncertain' | 'absent';
  peak: Peak;
  /** The highest peak elsewhere. */
  rival: Peak;
  /** After the softmax, for a model that has one. */
  scores: Float32Array;
}

function softmax(scores: Float32Array): Float32Array {
  const top = Math.max(...scores);
  const odds = scores.map((score) => Math.exp(score - top));
  const sum = odds.reduce((total, value) => total + value);
  return odds.map((value) => value / sum);
}

function roundToEven(value: number): number {
  return Math.abs(value % 1) === 0.5 ? 2 * Math.round(value / 2) : Math.round(value);
}

/** Ties go to the lowest column, then the lowest row. */
function highest(side: number, scoreAt: (x: number, y: number) => number): Peak {
  let peak = { x: 0, y: 0, score: -Infinity };
  for (let x = 0; x < side; x++) {
    for (let y = 0; y < side; y++) {
      const score = scoreAt(x, y);
      if (score > peak.score) peak = { x, y, score };
    }
  }
  return peak;
}

/** DiMP's choice among the peaks. `expected` and the target's `size` are in cells. */
export function localise(
  raw: Float32Array,
  expected: Point,
  size: Extent,
  settings: TrackerSettings['peaks'],
): Location {
  const side = Math.sqrt(raw.length);
  const scores = settings.treatment === 'softmax' ? softmax(raw) : raw;
  const window = (i: number): number =>
    settings.treatment === 'window' ? Math.sin((Math.PI * (i + 1)) / (side + 1)) ** 2 : 1;
  const windowed = (x: number, y: number): number => scores[y * side + x] * window(x) * window(y);
  const peak = highest(side, windowed);

  const within = (i: number, centre: number, length: number): boolean =>
    i >= roundToEven(centre - settings.neighbourhood * length) &&
    i < roundToEven(centre + settings.neighbourhood * length + 1);
  const rival = highest(side, (x, y) =>
    within(x, peak.x, size.width) && within(y, peak.y, size.height) ? 0 : scores[y * side + x],
  );

  if (!(peak.score >= settings.lost)) return { flag: 'absent', peak, rival, scores };
  if (rival.score > settings.rival * peak.score) {
    const reach = (settings.reach * side) / 2;
    const [first, second] = [peak, rival].map(({ x, y }) =>
      Math.hypot(x - expected.x, y - expected.y),
    );
    if (first < reach && reach < second) return { flag: 'hard', peak, rival, scores };
    if (second < reach && reach < first) return { flag: 'hard', peak: rival, rival: peak, scores };
    return { flag: 'uncertain', peak, rival, scores };
  }
  const hard = rival.score > Math.max(settings.hard * peak.score, settings.lost);
  return { flag: hard ? 'hard' : 'normal', peak, rival, scores };
}

/** A peak's place to a fraction of a cell: the top of a parabola through it and its neighbours. */
export function summit(scores: Float32Array, { x, y }: Point): Point {
  const side = Math.sqrt(scores.length);
  const here = y * side + x;
  const shift = (place: number, step: number): number => {
    if (place === 0 || place === side - 1) return 0;
    const [before, after] = [scores[here - step], scores[here + step]];
    const bend = 2 * scores[here] - before - after;
    return bend > 0 ? clamp((after - before) / (2 * bend), -0.5, 0.5) : 0;
  };
  return { x: x + shift(x, 1), y: y + shift(y, side) };
}

/** The highest score in the four cells around a place. */
export function scoreNear(scores: Float32Array, { x, y }: Point): number {
  const side = Math.sqrt(scores.length);
  const around = (at: number): number[] =>
    [Math.floor(at), Math.ceil(at)].map((cell) => clamp(cell, 0, side - 1));
  return Math.max(...around(y).flatMap((row) => around(x).map((i) => scores[row * side + i])));
}
