import { type Box, clamp, type Point } from '../../lib/support/box.js';
import type { Camera } from './camera.js';
import { blend, type Canvas, type Colour, eachPixel, SHADOW, SHADOW_CAST } from './canvas.js';
import { ramp } from './noise.js';

export interface Outfit {
  jacket: Colour;
  trousers: Colour;
  hair: Colour;
  pack: Colour;
}

export interface Pose {
  feet: Point;
  /** 1 to the right, -1 to the left. */
  heading: number;
  /** Radians through the cycle of two steps. */
  stride: number;
}

/** A rounded rod, in the frame's pixels. */
interface Limb {
  from: Point;
  to: Point;
  radius: number;
  colour: Colour;
}

/** Forwards, towards the viewer and upwards from between the feet. */
type Joint = readonly [number, number, number];

const SKIN: Colour = [206, 160, 130];

/** How much of a height shows, looking steeply down. */
const FORESHORTENING = 0.78;

/** The body from back to front: two ends, a radius and a colour for each part. */
function body({ jacket, trousers, hair, pack }: Outfit, stride: number) {
  const swing = Math.sin(stride);
  const parts: [Joint, Joint, number, Colour][] = [
    [[0, -2.5, 24], [3.6 * swing, -3, 16], 1.4, jacket],
    [[0, -1.2, 15], [-4.6 * swing, -1.2, 1], 1.7, trousers],
    [[0, 1.2, 15], [4.6 * swing, 1.2, 1], 1.7, trousers],
    [[-3.6, 0, 19.5], [-3.2, 0, 24], 2.5, pack],
    [[0, 0, 17], [0.6, 0, 24], 3.5, jacket],
    [[0.4, 2.2, 25], [-3.6 * swing, 3, 17], 1.5, jacket],
    [[1.6, 0, 30], [1.6, 0, 30.5], 2.2, SKIN],
    [[0.7, 0, 31.5], [1.2, 0, 32], 2.2, hair],
  ];
  return parts;
}

function boundsOf(limbs: Limb[], margin = 0): Box {
  const edges = (axis: 'x' | 'y') => {
    const ends = limbs.flatMap(({ from, to, radius }) =>
      [from[axis], to[axis]].flatMap((end) => [end - radius - margin, end + radius + margin]),
    );
    return [Math.min(...ends), Math.max(...ends) - Math.min(...ends)];
  };
  const [[x, width], [y, height]] = [edges('x'), edges('y')];
  return { x, y, width, height };
}

/** From the nearest point of a limb's axis to a pixel's centre. */
function offsetFrom({ from, to }: Limb, x: number, y: number): Point {
  const [dx, dy] = [to.x - from.x, to.y - from.y];
  const [px, py] = [x + 0.5 - from.x, y + 0.5 - from.y];
  const along = clamp((px * dx + py * dy) / (dx * dx + dy * dy), 0, 1);
  return { x: px - along * dx, y: py - along * dy };
}

function coverage(limb: Limb, { x, y }: Point): number {
  return ramp(Math.hypot(x, y) - limb.radius, 0.8, -0.8);
}

/** A person in mid-stride, as one camera sees them. */
export class Walker {
  readonly box: Box;
  readonly #limbs: Limb[];
  readonly #shadow: Limb[];

  constructor(
    outfit: Outfit,
    { feet, heading, stride }: Pose,
    private readonly camera: Camera,
    private readonly land: Canvas,
  ) {
    const project = (lean: Point) => {
      const place = ([forwards, near, up]: Joint) =>
        camera.toFrame({
          x: feet.x + heading * forwards + lean.x * up,
          y: feet.y + near + lean.y * up,
        });
      return body(outfit, stride).map(([from, to, radius, colour]) => {
        return { from: place(from), to: place(to), radius: radius * camera.zoom, colour };
      });
    };
    this.#limbs = project({ x: 0, y: -FORESHORTENING });
    this.#shadow = project(SHADOW_CAST);
    this.box = boundsOf(this.#limbs);
  }

  /** The share of the box that no leaves hide. */
  get visible(): number {
    let [open, all] = [0, 0];
    eachPixel(this.camera, this.box, (x, y) => {
      open += this.#openAt(x, y);
      all++;
    });
    return all && open / all;
  }

  draw(rgb: Uint8Array): void {
    const { camera } = this;
    eachPixel(camera, boundsOf(this.#shadow, 1), (x, y) => {
      const dark = Math.max(...this.#shadow.map((limb) => coverage(limb, offsetFrom(limb, x, y))));
      blend(rgb, (y * camera.width + x) * 3, SHADOW, 0.42 * dark * this.#openAt(x, y));
    });
    for (const limb of this.#limbs) {
      eachPixel(camera, boundsOf([limb], 1), (x, y) => {
        const offset = offsetFrom(limb, x, y);
        const light = 0.92 - (0.2 * (offset.x + 0.6 * offset.y)) / limb.radius;
        const opacity = coverage(limb, offset) * this.#openAt(x, y);
        blend(rgb, (y * camera.width + x) * 3, limb.colour, opacity, Math.min(light, 1.15));
      });
    }
  }

  #openAt(x: number, y: number): number {
    return 1 - this.land.coverAt(this.camera.toLand({ x: x + 0.5, y: y + 0.5 }));
  }
}
