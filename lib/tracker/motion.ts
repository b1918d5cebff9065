import { boxAround, centreOf, clamp, sizeOf, type Box } from '../support/box.js';
import { MOST_OVERSIZE } from './arguments.js';
import type { Extent } from './patch.js';
import type { State } from './state.js';

/** The seconds that an update stands for when its frame has no time, or none later than the last. */
const NOMINAL_STEP = 1 / 20;
/** A box is not let shrink under this many pixels on a side. */
const SHORTEST_SIDE = 2;
const [SHORTEST_GIVEN, MOST_ASPECT] = [6, 5];
/** The seconds over which a velocity that is not measured again fades. */
const FADE = 2;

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
    state.rivals = [];
    if (state.search) state.search.candidate = undefined;
  }
  return passed > 0 ? clamp(passed, 1e-3, 1e6) : NOMINAL_STEP;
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

/** The seconds' worth of the present velocity that are covered in `seconds`, as it fades. */
function travel(seconds: number): number {
  return -FADE * Math.expm1(-seconds / FADE);
}

/** Where the target would be after some seconds at its velocity, which fades with time. */
export function predict({ box, velocity, frame }: State, seconds: number): Box {
  const span = travel(seconds);
  return confine({ ...box, x: box.x + velocity.x * span, y: box.y + velocity.y * span }, frame);
}

/** Moves on without a sight of the target. */
export function coast(state: State, seconds: number): void {
  const kept = Math.exp(-seconds / FADE);
  state.box = predict(state, seconds);
  state.velocity = { x: state.velocity.x * kept, y: state.velocity.y * kept };
}

/** Moves to where the target was seen. The gains are the shares of the surprise that are believed. */
export function follow(
  state: State,
  seen: Box,
  seconds: number,
  gains: { velocity: number; size: number },
): void {
  const { box, velocity, frame } = state;
  const [from, to] = [centreOf(box), centreOf(seen)];
  const grow = (now: number, next: number): number => now * (next / now) ** gains.size;
  state.box = confine(
    boxAround(to, grow(box.width, seen.width), grow(box.height, seen.height)),
    frame,
  );
  // Frames that arrive in a burst have times too close together to measure a speed by.
  const span = Math.max(travel(seconds), 1 / 240);
  state.velocity = {
    x: velocity.x + gains.velocity * ((to.x - from.x) / span - velocity.x),
    y: velocity.y + gains.velocity * ((to.y - from.y) / span - velocity.y),
  };
}

/** The distance between two boxes' centres, in sizes of the second. */
export function separation(a: Box, b: Box): number {
  const [p, q] = [centreOf(a), centreOf(b)];
  return Math.hypot(p.x - q.x, p.y - q.y) / sizeOf(b);
}
