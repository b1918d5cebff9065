import { type Box, clamp, type Point } from '../../../support/box.js';
import { blend, type Canvas, type Colour, eachPixel, SHADOW, SHADOW_CAST } from './canvas.js';
import { warmth } from './heat.js';
import { ramp } from './noise.js';
import type { Projection } from './projection.js';

export interface Outfit {
  jacket: Colour;
  trousers: Colour;
  hair: Colour;
  pack: Colour;
}

export interface Pose {
  feet: Point;
  /** A unit vector on the land. */
  facing: Point;
  /** Radians through the cycle of two steps. */
  stride: number;
}

/** A rounded rod, in the frame's pixels. */
interface Limb {
  from: Point;
  to: Point;
  radius: number;
  colour: Colour;
  heat: number;
}

/** Forwards, towards the viewer and upwards from between the feet. */
type Joint = readonly [number, number, number];

const SKIN: Colour = [206, 160, 130];

/** The body from back to front: two ends, a radius, a colour and a heat for each part. */
function body({ jacket, trousers, hair, pack }: Outfit, stride: number) {
  const swing = Math.sin(stride);
  const parts: [Joint, Joint, number, Colour, number][] = [
    [[0, -2.5, 24], [3.6 * swing, -3, 16], 1.4, jacket, 205],
    [[0, -1.2, 15], [-4.6 * swing, -1.2, 1], 1.7, trousers, 215],
    [[0, 1.2, 15], [4.6 * swing, 1.2, 1], 1.7, trousers, 215],
    [[-3.6, 0, 19.5], [-3.2, 0, 24], 2.5, pack, 150],
    [[0, 0, 17], [0.6, 0, 24], 3.5, jacket, 195],
    [[0.4, 2.2, 25], [-3.6 * swing, 3, 17], 1.5, jacket, 205],
    [[1.6, 0, 30], [1.6, 0, 30.5], 2.2, SKIN, 250],
    [[0.7, 0, 31.5], [1.2, 0, 32], 2.2, hair, 225],
  ];
  return parts;
}

function boundsOf(limbs: Limb[], margin = 0): Box {
  let [left, top, right, bottom] = [Infinity, Infinity, -Infinity, -Infinity];
  for (const { from, to, radius } of limbs) {
    left = Math.min(left, Math.min(from.x, to.x) - radius - margin);
    top = Math.min(top, Math.min(from.y, to.y) - radius - margin);
    right = Math.max(right, Math.max(from.x, to.x) + radius + margin);
    bottom = Math.max(bottom, Math.max(from.y, to.y) + radius + margin);
  }
  return { x: left, y: top, width: right - left, height: bottom - top };
}

/** From the nearest point of a limb's axis to a pixel's centre. */
function offsetFrom({ from, to }: Limb, x: number, y: number): Point {
  const dx = to.x - from.x;
  const dy = to.y - from.y;
  const px = x + 0.5 - from.x;
  const py = y + 0.5 - from.y;
  const along = clamp((px * dx + py * dy) / (dx * dx + dy * dy || 1), 0, 1);
  return { x: px - along * dx, y: py - along * dy };
}

function coverage(limb: Limb, { x, y }: Point): number {
  return ramp(Math.sqrt(x * x + y * y) - limb.radius, 0.8, -0.8);
}

/** A person in mid-stride, as one camera sees them. */
export class Walker {
  readonly box: Box;
  readonly #limbs: Limb[];
  readonly #castShadow: () => Limb[];

  constructor(
    outfit: Outfit,
    { feet, facing, stride }: Pose,
    private readonly view: Projection,
  ) {
    const right = { x: -facing.y, y: facing.x };
    const rightIsNear =
      view.toFrame({ x: feet.x + right.x, y: feet.y + right.y }).y > view.toFrame(feet).y;
    const side = rightIsNear ? 1 : -1;
    const below = ([forwards, near, up]: Joint, lean: Point) => ({
      x: feet.x + forwards * facing.x + side * near * right.x + lean.x * up,
      y: feet.y + forwards * facing.y + side * near * right.y + lean.y * up,
    });
    const zoom = view.zoomAt(feet);
    const project = (place: (joint: Joint) => Point) =>
      body(outfit, stride).map(([from, to, radius, colour, heat]) => {
        return { from: place(from), to: place(to), radius: radius * zoom, colour, heat };
      });
    this.#limbs = project((joint) => view.toFrame(below(joint, { x: 0, y: 0 }), joint[2]));
    this.#castShadow = () => project((joint) => view.toFrame(below(joint, SHADOW_CAST)));
    this.box = boundsOf(this.#limbs);
  }

  /** The share of the box that no leaves hide. */
  visibleOn(land: Canvas): number {
    let [open, all] = [0, 0];
    eachPixel(this.view, this.box, (x, y) => {
      open += this.#openAt(land, x, y);
      all++;
    });
    return all && open / all;
  }

  draw(rgb: Uint8Array, land: Canvas): void {
    if (!land.thermal) this.#drawShadow(rgb, land);
    const { view } = this;
    for (const limb of this.#limbs) {
      const colour = land.thermal ? warmth(limb.heat) : limb.colour;
      eachPixel(view, boundsOf([limb], 1), (x, y) => {
        const offset = offsetFrom(limb, x, y);
        const covered = coverage(limb, offset);
        if (covered === 0) return;
        const light = 0.92 - (0.2 * (offset.x + 0.6 * offset.y)) / limb.radius;
        const opacity = covered * this.#openAt(land, x, y);
        blend(
          rgb,
          (y * view.width + x) * 3,
          colour,
          opacity,
          land.thermal ? 1 : Math.min(light, 1.15),
        );
      });
    }
  }

  #drawShadow(rgb: Uint8Array, land: Canvas): void {
    const [{ view }, shadow] = [this, this.#castShadow()];
    eachPixel(view, boundsOf(shadow, 1), (x, y) => {
      let dark = 0;
      for (const limb of shadow) dark = Math.max(dark, coverage(limb, offsetFrom(limb, x, y)));
      if (dark === 0) return;
      blend(rgb, (y * view.width + x) * 3, SHADOW, 0.42 * dark * this.#openAt(land, x, y));
    });
  }

  #openAt(land: Canvas, x: number, y: number): number {
    const ground = this.view.toLand({ x: x + 0.5, y: y + 0.5 });
    return ground ? 1 - land.coverAt(ground) : 1;
  }
}
