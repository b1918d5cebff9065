import {
  boxAround,
  centreOf,
  clamp,
  shifted,
  sizeOf,
  travelBetween,
  type Box,
  type Point,
} from '../support/box.js';
import { MOST_OVERSIZE } from './arguments.js';
import type { Extent } from './patch.js';
import type { State } from './state.js';

/** The seconds that an update stands for when its frame has no time, or none later than the last. */
const NOMINAL_STEP = 1 / 20;
/** A box is not let shrink under this many pixels on a side. */
const SHORTEST_SIDE = 2;
const [SHORTEST_GIVEN, MOST_ASPECT] = [6, 5];
/** The seconds over which a velocity that is not measured again fades. */
const FADE = { steady: 6, shaky: 2 };
/** A steady camera makes motion smooth, so frames closer than these seconds have less gain. */
const CALM = 0.16;
export const STILL: Point = { x: 0, y: 0 };

/** Moves the state's clock to a frame, and its pixels to that frame's size. Returns the seconds passed. */
export function advance(state: State, frame: Extent & { time?: number }): number {
  const { width, height, time } = frame;
  const passed = (time ?? NaN) - (state.time ?? NaN);
  state.time = time;
  state.frames++;
  if (width !== state.frame.width || height !== state.frame.height) {
    const [across, down] = [width / state.frame.width, height / state.frame.height];
    const { box, velocity } = state;
    state.box = {
      x: box.x * across,
      y: box.y * down,
      width: box.width * across,
      height: box.height * down,
    };
    state.velocity = { x: velocity.x * across, y: velocity.y * down };
    state.frame = { width, height };
    state.usual.width *= across;
    state.usual.height *= down;
    state.rivals = [];
    if (state.search) Object.assign(state.search, { candidate: undefined, place: state.box });
  }
  return passed > 0 ? clamp(passed, 1e-3, 1e6) : NOMINAL_STEP;
}

/** Carries all that the state knows of places along with the scene, as the camera moved it. */
export function pan(state: State, shift: Point | undefined): void {
  const { search } = state;
  state.steady = shift !== undefined && (state.steady || !search);
  if (!shift) return;
  state.box = shifted(state.box, shift);
  for (const rival of state.rivals) rival.box = shifted(rival.box, shift);
  if (!search) return;
  const { sweep, candidate } = search;
  sweep.origin = { x: sweep.origin.x + shift.x, y: sweep.origin.y + shift.y };
  search.place = shifted(search.place, shift);
  if (!candidate) return;
  candidate.box = shifted(candidate.box, shift);
  candidate.first = shifted(candidate.first, shift);
}

/** The box with sides that a tracker can work with, and some of it within the frame. */
export function confine(box: Box, frame: Extent): Box {
  const width = clamp(box.width, SHORTEST_SIDE, MOST_OVERSIZE * frame.width);
  const height = clamp(box.height, SHORTEST_SIDE, MOST_OVERSIZE * frame.height);
  const { x, y } = centreOf(box);
  const centre = {
    x: clamp(x, -0.3 * width, frame.width + 0.3 * width),
    y: clamp(y, -0.3 * height, frame.height + 0.3 * height),
  };
  return boxAround(centre, width, height);
}

/**
 * A box that the heads can follow in place of a given one, which may be thinner or smaller than any
 * they were trained on, and the shares of its sides that the given one takes up.
 */
export function padded(given: Box, frame: Extent): Pick<State, 'box' | 'inset'> {
  const least = Math.max(given.width / MOST_ASPECT, given.height / MOST_ASPECT, SHORTEST_GIVEN);
  const [width, height] = [Math.max(given.width, least), Math.max(given.height, least)];
  const inset = { x: given.width / width, y: given.height / height };
  return { box: confine(boxAround(centreOf(given), width, height), frame), inset };
}

/** The share of a velocity that has faded after some seconds, and the seconds' worth of it covered. */
function fading({ steady }: State, seconds: number): { lost: number; travel: number } {
  const fade = steady ? FADE.steady : FADE.shaky;
  const lost = -Math.expm1(-seconds / fade);
  return { lost, travel: fade * lost };
}

/** Where the target would be after some seconds at its velocity, which fades with time. */
export function predict(state: State, seconds: number): Box {
  return confine(shifted(state.box, state.velocity, fading(state, seconds).travel), state.frame);
}

/** Moves on without a sight of the target. */
export function coast(state: State, seconds: number): void {
  const kept = 1 - fading(state, seconds).lost;
  state.box = predict(state, seconds);
  state.velocity = { x: state.velocity.x * kept, y: state.velocity.y * kept };
}

/**
 * Moves to where the target was seen. The gains are the shares of the surprise that are believed.
 * Returns the change of velocity.
 */
export function moveTo(
  state: State,
  seen: Box,
  seconds: number,
  gains: { velocity: number; size: number },
): Point {
  const { box, velocity, frame, steady } = state;
  const grow = (now: number, next: number): number => now * (next / now) ** gains.size;
  state.box = confine(
    boxAround(centreOf(seen), grow(box.width, seen.width), grow(box.height, seen.height)),
    frame,
  );
  const calm = steady ? Math.min(seconds / CALM, 1) : 1;
  // The first measurements have no earlier ones to be weighed against.
  const gain = Math.min(gains.velocity * Math.max(calm, 2 / ++state.measured), 1);
  // Frames that arrive in a burst have times too close together to measure a speed by.
  const span = Math.max(fading(state, seconds).travel, 1 / 240);
  const { x, y } = travelBetween(box, seen);
  const change = { x: gain * (x / span - velocity.x), y: gain * (y / span - velocity.y) };
  state.velocity = { x: velocity.x + change.x, y: velocity.y + change.y };
  return change;
}

/** The distance between two boxes' centres, in sizes of the second. */
export function separation(a: Box, b: Box): number {
  const { x, y } = travelBetween(a, b);
  return Math.hypot(x, y) / sizeOf(b);
}
