import { Random } from '../../support/random.js';
import { depthIn } from '../control/fence.js';
import { add, length, scale, subtract, type Vector } from '../control/geometry.js';
import { along, dress, type People, type Person } from './crowd.js';
import type { Outfit } from './scene/walker.js';

/** Metres from the origin. The mission's first leg crosses it. */
const YARD = { south: -11, north: 9, west: 10, east: 40 };
export const YARD_CORNERS: readonly Vector[] = [
  [YARD.north, YARD.west, 0],
  [YARD.north, YARD.east, 0],
  [YARD.south, YARD.east, 0],
  [YARD.south, YARD.west, 0],
];
export const isInYard = (position: Vector) => depthIn({ corners: YARD_CORNERS }, position) > 0;

/** Metres from the yard's edge at which those who keep out of it pass. */
const [NEAREST, FURTHEST] = [1.5, 5];
/** Seconds for which one lap's intruders are about, and before which the next lap brings none. */
const VISIT = 90;

/** Straight walks between places, each reached at a time. */
type Route = { time: number; position: Vector }[];

interface Pedestrian {
  id: number;
  outfit: Outfit;
  route: Route;
  /** Seconds after which the route begins again. */
  period?: number;
}

function personAt({ id, outfit, route, period }: Pedestrian, now: number): Person {
  const time = period ? now % period : now;
  let [walked, heading] = [0, 0];
  for (let i = 1; i < route.length; i++) {
    const [from, to] = [route[i - 1], route[i]];
    const way = subtract(to.position, from.position);
    const share = Math.max(Math.min((time - from.time) / (to.time - from.time), 1), 0);
    if (length(way) > 0) heading = Math.atan2(way[1], way[0]);
    walked += share * length(way);
    if (share < 1 || i === route.length - 1) {
      return { id, outfit, position: add(from.position, way, share), heading, walked };
    }
  }
  throw new RangeError('a route needs two places');
}

/** A place on one of the yard's sides, and the way out from there. */
function onSide(side: number, share: number): { place: Vector; out: Vector } {
  const [from, to] = [YARD_CORNERS[side], YARD_CORNERS[(side + 1) % 4]];
  return { place: add(from, subtract(to, from), share), out: along((side * Math.PI) / 2) };
}

/** Adds a walk to a route. */
function walk(route: Route, position: Vector, speed: number): void {
  const last = route[route.length - 1];
  route.push({ time: last.time + length(subtract(position, last.position)) / speed, position });
}

/**
 * A yard, with people who walk up and down outside each of its sides. Each time the drone comes
 * round, intruders walk in, wander, and leave past a lookalike who stays outside.
 */
export class Site implements People {
  readonly #random: Random;
  readonly #outfit: Outfit;
  readonly #outsiders: Pedestrian[];
  #visitors: Pedestrian[] = [];
  #visited = -Infinity;
  #ids = 0;

  /** `intruders` is how many come on each lap. */
  constructor(
    seed: number,
    private readonly intruders: number,
  ) {
    this.#random = new Random(seed + 4e6);
    this.#outfit = dress(this.#random);
    this.#outsiders = [0, 1, 2, 3, 0, 2].map((side, i) => this.#outsider(side, i % 2 === 0));
  }

  target(time: number, [north, east]: Vector): Person {
    if (north > -8 && east > -24 && east < -12 && time - this.#visited > VISIT) {
      this.#visited = time;
      this.#visitors = Array.from({ length: this.intruders }, (_, i) =>
        this.#visit(time, i),
      ).flat();
    }
    return personAt(this.#visitors[0] ?? this.#outsiders[0], time);
  }

  others(time: number): Person[] {
    return [...this.#visitors, ...this.#outsiders].slice(1).map((each) => personAt(each, time));
  }

  #pedestrian(route: Route, model?: Outfit): Pedestrian {
    return { id: this.#ids++, outfit: dress(this.#random, model), route };
  }

  #outsider(side: number, lookalike: boolean): Pedestrian {
    const random = this.#random;
    const [distance, speed] = [random.between(NEAREST, FURTHEST), random.between(0.9, 1.7)];
    const [start, ...rest] = [random.uniform(), 1.1, -0.1].map((share) => {
      const { place, out } = onSide(side, share);
      return add(place, out, distance);
    });
    const route = [{ time: 0, position: start }];
    for (const place of [...rest, start]) walk(route, place, speed);
    const pedestrian = this.#pedestrian(route, lookalike ? this.#outfit : undefined);
    return { ...pedestrian, period: route[route.length - 1].time };
  }

  /** An intruder, and the lookalike whom they meet as they leave. */
  #visit(now: number, number: number): Pedestrian[] {
    const random = this.#random;
    const pace = () => (random.uniform() < 0.15 ? random.between(2.2, 3) : random.between(1, 1.8));
    const gate = () => onSide(Math.floor(random.between(0, 4)), random.between(0.15, 0.85));
    const [entry, exit] = [gate(), gate()];
    const route = [{ time: now + random.between(0, 4), position: add(entry.place, entry.out, 5) }];
    walk(route, add(entry.place, entry.out, -random.between(3, 8)), pace());
    const spot: Vector = [
      random.between(YARD.south + 2, YARD.north - 2),
      random.between(YARD.west + 2, YARD.east - 2),
      0,
    ];
    walk(route, spot, pace());
    route.push({ time: route[2].time + random.between(0.1, 4), position: spot });
    walk(route, exit.place, pace());
    const left = route[4].time;
    walk(route, add(exit.place, exit.out, 60), pace());
    const intruder = this.#pedestrian(route, number === 0 ? this.#outfit : undefined);

    const meeting = add(exit.place, exit.out, random.between(NEAREST, 2.5));
    const step = scale([-exit.out[1], exit.out[0], 0], random.between(1, 1.6));
    const passing = [-VISIT, VISIT].map((seconds) => ({
      time: left + 1 + seconds,
      position: add(meeting, step, seconds),
    }));
    return [intruder, this.#pedestrian(passing, intruder.outfit)];
  }
}
