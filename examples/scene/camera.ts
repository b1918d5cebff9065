import type { Projection } from '../../lib/patrol/sim/scene/projection.js';
import type { Point } from '../../lib/support/box.js';

/** How much of a height shows, looking steeply down. */
const FORESHORTENING = 0.78;

/** One frame's view of the land, with no perspective: shifted, turned and scaled. */
export class Camera implements Projection {
  readonly #cos: number;
  readonly #sin: number;

  constructor(
    readonly width: number,
    readonly height: number,
    private readonly centre: Point,
    turn: number,
    private readonly zoom: number,
  ) {
    this.#cos = Math.cos(turn) / zoom;
    this.#sin = Math.sin(turn) / zoom;
  }

  toLand({ x, y }: Point): Point {
    const [u, v] = [x - this.width / 2, y - this.height / 2];
    return {
      x: this.centre.x + this.#cos * u - this.#sin * v,
      y: this.centre.y + this.#sin * u + this.#cos * v,
    };
  }

  toFrame({ x, y }: Point, up = 0): Point {
    const u = (x - this.centre.x) * this.zoom ** 2;
    const v = (y - FORESHORTENING * up - this.centre.y) * this.zoom ** 2;
    return {
      x: this.width / 2 + this.#cos * u + this.#sin * v,
      y: this.height / 2 - this.#sin * u + this.#cos * v,
    };
  }

  zoomAt(): number {
    return this.zoom;
  }
}
