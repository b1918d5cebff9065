import type { PlainFrame } from '../../runtime/index.js';
import { type Box, overlap } from '../../support/box.js';
import { Random } from '../../support/random.js';
import { type Vector, ZERO } from '../control/geometry.js';
import { type DroneView, LAND_ORIGIN, onLand } from './camera.js';
import { Crowd, MEADOW, type People, type Person } from './crowd.js';
import type { Canvas } from './scene/canvas.js';
import { heatOf } from './scene/heat.js';
import { drawLand } from './scene/land.js';
import { shoot } from './scene/projection.js';
import { Walker } from './scene/walker.js';
import { Sensor } from './sensor.js';
import { strollersNear } from './strollers.js';
import { ThermalSensor } from './thermal-sensor.js';

/** What the camera faced at one moment. Pixels are drawn only if they are asked for. */
export interface Moment {
  time: number;
  /** Where the target is, seen or not. Absent when it is behind the camera. */
  box?: Box;
  position: Vector;
  /** The share of the box that is in the picture and not under leaves. */
  visible(): number;
  /** The boxes of all who show by more than a share, or by more than half. */
  people(share?: number): Box[];
  /** All who are before the camera. */
  everyone(): { id?: number; box: Box; position: Vector; visible(): number }[];
  render(): PlainFrame;
}

const COVER_TREES = 14;
/** Radians of the walking cycle in a metre. */
const STRIDE = 4.2;

/** The land, its people, the light and the wind, all from one seed. */
export class World {
  readonly #sensor: Sensor | ThermalSensor;
  readonly #wind: { bearing: number; speed: number };
  #canvas?: Canvas;

  constructor(
    private readonly seed: number,
    private readonly light: 'day' | 'night' | 'thermal',
    private readonly strollers = false,
    private readonly people: People = new Crowd(seed),
  ) {
    const random = new Random(seed + 1e6);
    this.#sensor =
      light === 'thermal'
        ? new ThermalSensor(seed + 2e6)
        : new Sensor(seed + 2e6, light === 'night');
    this.#wind = { bearing: random.between(0, 2 * Math.PI), speed: random.between(2, 6) };
  }

  windAt(time: number): Vector {
    const speed = this.#wind.speed * (1 + 0.3 * Math.sin(time / 1.3) + 0.2 * Math.sin(time / 0.37));
    const bearing = this.#wind.bearing + 0.3 * Math.sin(time / 2.9);
    return [speed * Math.cos(bearing), speed * Math.sin(bearing), 0.4 * Math.sin(time / 0.9)];
  }

  /** `drone` is where the camera is, which only a site and strollers need. */
  momentAt(time: number, view: DroneView, drone: Vector = ZERO): Moment {
    const figureOf = ({ id, outfit, position, heading, walked }: Person) => {
      const [feet, facing] = [onLand(position), { x: Math.sin(heading), y: -Math.cos(heading) }];
      if (!(view.zoomAt(feet) > 0)) return [];
      const walker = new Walker(outfit, { feet, facing, stride: STRIDE * walked }, view);
      return [
        { id, position, walker, box: walker.box, visible: () => walker.visibleOn(this.#land) },
      ];
    };
    const person = this.people.target(time, drone);
    const target = figureOf(person);
    const picture = { x: 0, y: 0, width: view.width, height: view.height };
    let all: typeof target | undefined;
    const everyone = () =>
      (all ??= [
        ...target,
        ...this.people.others(time).flatMap(figureOf),
        ...(this.strollers ? strollersNear(drone, time, this.seed) : [])
          .flatMap(figureOf)
          .filter(({ box }) => overlap(box, picture) > 0),
      ]);
    return {
      time,
      box: target.at(0)?.box,
      position: person.position,
      visible: () => target.at(0)?.visible() ?? 0,
      people: (share = 0.5) =>
        everyone().flatMap(({ box, visible }) => (visible() > share ? [box] : [])),
      everyone,
      render: () => {
        const rgb = shoot(view, this.#land);
        const walkers = everyone().map(({ walker }) => walker);
        walkers.sort((a, b) => a.box.y + a.box.height - b.box.y - b.box.height);
        for (const walker of walkers) walker.draw(rgb, this.#land);
        return {
          ...this.#sensor.expose(rgb, time, view.width),
          width: view.width,
          height: view.height,
          time,
        };
      },
    };
  }

  get #land(): Canvas {
    if (this.#canvas) return this.#canvas;
    const random = new Random(this.seed + 3e6);
    const [width, height] = [2 * LAND_ORIGIN.x, 2 * LAND_ORIGIN.y];
    const occluders = Array.from({ length: COVER_TREES }, () => ({
      x: random.between(0, width),
      y: onLand([random.between(MEADOW.south, MEADOW.north), 0, 0]).y,
      radius: random.between(26, 42),
    })).filter(({ x, y }) => Math.hypot(x - LAND_ORIGIN.x, y - LAND_ORIGIN.y) > 200);
    const path = (x: number) => LAND_ORIGIN.y + 30 * Math.sin((x - LAND_ORIGIN.x) / 160);
    const land = drawLand({ width, height, path, occluders }, random);
    return (this.#canvas = this.light === 'thermal' ? heatOf(land) : land);
  }
}
