import { add, atMost, subtract, type Vector, ZERO } from './geometry.js';

export interface GroundTrack {
  position: Vector;
  velocity: Vector;
}

/** The filter settles in about this many seconds. */
const SETTLING = 0.45;
/** After a gap of this many seconds, the old velocity says nothing. */
const LONGEST_GAP = 2;
/** Metres a second. */
const FASTEST = 40;

/** A critically damped alpha-beta filter, with gains that suit the time between sightings. */
export class TargetEstimate {
  #track: GroundTrack = { position: ZERO, velocity: ZERO };
  #time = -Infinity;

  update(time: number, seen: Vector): GroundTrack {
    const [last, step] = [this.#track, time - this.#time];
    if (step <= 0) return last;
    this.#time = time;
    if (step > LONGEST_GAP) return (this.#track = { position: seen, velocity: ZERO });
    const expected = add(last.position, last.velocity, step);
    const surprise = subtract(seen, expected);
    const kept = Math.exp(-step / SETTLING);
    return (this.#track = {
      position: add(expected, surprise, 1 - kept ** 2),
      velocity: atMost(add(last.velocity, surprise, (1 - kept) ** 2 / step), FASTEST),
    });
  }
}
