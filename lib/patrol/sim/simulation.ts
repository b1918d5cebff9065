import { type Config, type ConfigInput, parseConfig } from '../config.js';
import type { Vector } from '../control/geometry.js';
import { ARDUPILOT, PX4 } from '../mavlink/autopilots.js';
import { Link } from '../mavlink/link.js';
import { Signing } from '../mavlink/signing.js';
import type { Transport } from '../mavlink/transport.js';
import { SimulatedAutopilot } from './autopilot.js';
import { DroneView } from './camera.js';
import { SimulatedClock } from './clock.js';
import { Copter } from './copter.js';
import { Site } from './site.js';
import { type Moment, World } from './world.js';

export interface SimulationOptions {
  /** Decides the land, the people and their paths, the light and the wind. */
  seed?: number;
  autopilot?: 'ardupilot' | 'px4';
  night?: boolean;
  /** A thermal camera's raw `gray16`, by day or night alike. */
  thermal?: boolean;
  /** Fills the land with more people, so that someone is always in view. */
  strollers?: boolean;
  /** Replaces the target and the passers-by with a yard, and this many intruders on each lap. */
  intruders?: number;
  /** The autopilot's signing key. */
  key?: Uint8Array;
  /** The service's configuration. The simulated camera is built to match it. */
  config?: ConfigInput;
}

export const FRAME_RATE = 20;
export const PICTURE = { width: 640, height: 360 };
/** Seconds from exposure to delivery, unless the configuration says otherwise. */
const DELAY = 0.15;
const PHYSICS_STEP = 0.01;
/** A circuit around the meadow, 20 m up. The target sets off from the origin, ahead of it. */
const START: Vector = [0, -22, -20];
const MISSION: Vector[] = [
  [0, 50, -20],
  [-20, 50, -20],
  [-20, -50, -20],
  [0, -50, -20],
];

/** A drone on its mission over a seeded world, which speaks MAVLink through a transport. */
export class Simulation {
  readonly clock = new SimulatedClock();
  /** What the service should be given. */
  readonly config: Config;
  readonly copter: Copter;
  readonly autopilot: SimulatedAutopilot;
  /** Degrees. Changing it zooms the camera. */
  fieldOfView: number;
  readonly #world: World;
  readonly #exposed: Moment[] = [];

  constructor(
    transport: Transport,
    {
      seed = 1,
      autopilot,
      night,
      thermal,
      strollers,
      intruders,
      key,
      config,
    }: SimulationOptions = {},
  ) {
    this.config = parseConfig({ ...config, camera: { latency: DELAY, ...config?.camera } });
    this.fieldOfView = this.config.camera.fieldOfView;
    const people = intruders === undefined ? undefined : new Site(seed, intruders);
    this.#world = new World(seed, thermal ? 'thermal' : night ? 'night' : 'day', strollers, people);
    this.copter = new Copter(START, Math.PI / 2, this.config.camera);
    const kind = autopilot === 'px4' ? PX4 : ARDUPILOT;
    // Once ArduPilot is armed, only signed packets move its signing time on.
    const signingClock = kind === PX4 ? this.clock : new SimulatedClock();
    this.autopilot = new SimulatedAutopilot(
      new Link(transport, key && new Signing(key, signingClock)),
      this.clock,
      kind,
      this.copter,
      MISSION,
    );
    this.clock.every(PHYSICS_STEP, () => {
      this.copter.step(PHYSICS_STEP, this.#world.windAt(this.clock.now()));
      this.autopilot.step();
    });
  }

  /** Flies on until the camera delivers its next frame, which is one delay old. */
  async next(): Promise<Moment> {
    const { clock, copter, fieldOfView } = this;
    for (;;) {
      await clock.advance(1 / FRAME_RATE);
      const view = new DroneView({ ...PICTURE, fieldOfView }, copter.position, copter.camera);
      this.#exposed.push(this.#world.momentAt(clock.now(), view, copter.position));
      const age = clock.now() - this.#exposed[0].time;
      if (age > this.config.camera.latency - 0.5 / FRAME_RATE) return this.#exposed.splice(0, 1)[0];
    }
  }
}
