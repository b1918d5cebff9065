import { clamp } from '../../support/box.js';
import { Random } from '../../support/random.js';
import { add, subtract, type Vector, wrap, ZERO } from '../control/geometry.js';
import type { Colour } from './scene/canvas.js';
import type { Outfit } from './scene/walker.js';

export interface Person {
  /** Only on a site, where people are told apart. */
  id?: number;
  outfit: Outfit;
  position: Vector;
  /** Radians from north. */
  heading: number;
  /** Metres so far. */
  walked: number;
}

/** Who is about at a time. `drone` is where the drone is. */
export interface People {
  target(time: number, drone: Vector): Person;
  others(time: number): Person[];
}

/** Metres north of the origin between which the target keeps, clear of the road. */
export const MEADOW = { south: -26, north: 7 };
const STEP = 0.1;
/** Seconds between passers-by, and for which each is about before and after passing. */
const [PASSING_EVERY, ABOUT_FOR] = [9, 30];

const JACKETS: Colour[] = [
  [204, 52, 44],
  [44, 92, 196],
  [232, 196, 52],
  [228, 228, 222],
  [226, 120, 36],
  [44, 46, 54],
  [140, 64, 160],
];

export const along = (heading: number): Vector => [Math.cos(heading), Math.sin(heading), 0];

/** With a model, a lookalike: a jacket of much the same colour, and the rest its own. */
export function dress(random: Random, model?: Outfit): Outfit {
  const near = ([red, green, blue]: Colour, spread: number): Colour => {
    const vary = (value: number) => clamp(value + random.between(-spread, spread), 0, 255);
    return [vary(red), vary(green), vary(blue)];
  };
  const any = () => JACKETS[Math.floor(random.between(0, JACKETS.length))];
  return {
    jacket: near(model?.jacket ?? any(), 22),
    trousers: near([58, 60, 72], 30),
    hair: near([70, 54, 40], 24),
    pack: near(any(), 22),
  };
}

/** A target on a random walk, and people who cross its way. Every other one is a lookalike. */
export class Crowd implements People {
  readonly #random: Random;
  readonly #path: Person[];
  #leg = { until: 4, heading: Math.PI / 2, speed: 1.3 };
  #speed = 1.3;

  constructor(private readonly seed: number) {
    this.#random = new Random(seed);
    this.#path = [{ outfit: dress(this.#random), position: ZERO, heading: Math.PI / 2, walked: 0 }];
  }

  target(time: number): Person {
    const index = Math.floor(time / STEP);
    while (this.#path.length < index + 2) this.#walkOn();
    const [from, to, share] = [this.#path[index], this.#path[index + 1], time / STEP - index];
    const position = add(from.position, subtract(to.position, from.position), share);
    return { ...from, position, walked: from.walked + share * (to.walked - from.walked) };
  }

  others(time: number): Person[] {
    const first = Math.max(Math.ceil((time - ABOUT_FOR) / PASSING_EVERY), 1);
    const last = Math.floor((time + ABOUT_FOR) / PASSING_EVERY);
    return Array.from({ length: last - first + 1 }, (_, i) => this.#passer(first + i, time));
  }

  /** Walks straight, and comes within 1 to 3 m of the target. */
  #passer(number: number, time: number): Person {
    const random = new Random(this.seed + 7919 * number);
    const met = this.target(number * PASSING_EVERY);
    const heading = random.between(0, 2 * Math.PI);
    const meeting = add(met.position, along(heading + Math.PI / 2), random.between(1, 3));
    const walked = random.between(1, 1.8) * (time - number * PASSING_EVERY);
    const outfit = dress(random, number % 2 ? met.outfit : undefined);
    return { outfit, position: add(meeting, along(heading), walked), heading, walked };
  }

  #walkOn(): void {
    const [random, time] = [this.#random, this.#path.length * STEP];
    const last = this.#path[this.#path.length - 1];
    if (time > this.#leg.until) {
      const mood = random.uniform();
      const speed = mood < 0.12 ? 0 : mood < 0.85 ? random.between(1, 1.8) : random.between(2.2, 3);
      const heading = last.heading + random.between(-1.7, 1.7);
      this.#leg = { until: time + random.between(3, 9), heading, speed };
    }
    const [north] = last.position;
    if (north > MEADOW.north - 3) this.#leg.heading = Math.sign(wrap(last.heading) || 1) * 2.2;
    if (north < MEADOW.south + 3) this.#leg.heading = Math.sign(wrap(last.heading) || 1) * 0.9;
    const heading = last.heading + clamp(wrap(this.#leg.heading - last.heading), -STEP, STEP);
    this.#speed += clamp(this.#leg.speed - this.#speed, -STEP, STEP);
    const stride = this.#speed * STEP;
    const position = add(last.position, along(heading), stride);
    this.#path.push({ outfit: last.outfit, position, heading, walked: last.walked + stride });
  }
}
