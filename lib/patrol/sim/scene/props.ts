import { boxAround, type Point } from '../../../support/box.js';
import type { Random } from '../../../support/random.js';
import { type Canvas, type Colour, eachPixel, SHADOW, SHADOW_CAST } from './canvas.js';
import { type Noise, ramp } from './noise.js';

export interface Tree extends Point {
  radius: number;
}

function cast({ x, y }: Point, height: number): Point {
  return { x: x + SHADOW_CAST.x * height, y: y + SHADOW_CAST.y * height };
}

export function drawTreeShadow(land: Canvas, noise: Noise, tree: Tree): void {
  const { radius } = tree;
  const centre = cast(tree, radius * 0.75);
  eachPixel(land, boxAround(centre, 3 * radius, 3 * radius), (x, y) => {
    const distance = Math.sqrt((x - centre.x) ** 2 + (y - centre.y) ** 2) / radius;
    // The noise moves the edge by less than this.
    if (distance > 1.45) return;
    const reach = distance + 0.3 * noise.rough(x, y, 11);
    land.paint(x, y, SHADOW, 0.5 * ramp(reach, 1.1, 0.85));
  });
}

/** A crown is a heap of leafy clumps, the outer and lower ones first. */
export function drawTree(land: Canvas, noise: Noise, random: Random, tree: Tree): void {
  const leaves: Colour = [random.between(52, 82), random.between(84, 104), random.between(36, 50)];
  const clumps = Math.ceil(tree.radius * 1.6);
  for (let i = clumps; i >= 0; i--) {
    const out = 0.8 * Math.sqrt(i / clumps) * random.between(0.88, 1.08);
    const [dx, dy] = [out * Math.cos(i * 2.4), out * Math.sin(i * 2.4)];
    const centre = { x: tree.x + dx * tree.radius, y: tree.y + dy * tree.radius };
    const radius = 2 + tree.radius * random.between(0.2, 0.3);
    const sun = random.between(0.9, 1.15) - 0.3 * (dx + 0.6 * dy) - 0.2 * out;
    eachPixel(land, boxAround(centre, 3 * radius, 3 * radius), (x, y) => {
      const u = (x - centre.x) / radius;
      const v = (y - centre.y) / radius;
      const distance = Math.sqrt(u * u + v * v);
      if (distance > 1.4) return;
      const ragged = distance < 0.6 ? 0 : 0.3 * noise.at(x + 9 * i, y, 2.6);
      const opacity = ramp(distance + ragged, 1.1, 0.9);
      if (opacity === 0) return;
      land.paint(x, y, leaves, opacity, sun - 0.26 * (u + 0.6 * v) + 0.3 * noise.at(x, y + i, 1.7));
      land.addCover(x, y, opacity);
    });
  }
}

interface Block extends Point {
  length: number;
  breadth: number;
  height: number;
  rounding: number;
}

/** A solid and its shadow. `surface` gives the colour and light at a place from its centre. */
function drawBlock(
  land: Canvas,
  block: Block,
  surface: (u: number, v: number) => [Colour, number],
) {
  const { length, breadth, height, rounding } = block;
  const outside = (x: number, y: number, centre: Point) => {
    const u = Math.max(Math.abs(x - centre.x) - length / 2 + rounding, 0);
    const v = Math.max(Math.abs(y - centre.y) - breadth / 2 + rounding, 0);
    return Math.hypot(u, v) - rounding;
  };
  const shadows = [0.25, 0.5, 0.75, 1].map((share) => cast(block, share * height));
  eachPixel(land, boxAround(block, length + 2 * height, breadth + 2 * height), (x, y) => {
    land.paint(x, y, SHADOW, 0.55 * ramp(Math.min(...shadows.map((s) => outside(x, y, s))), 2, -1));
    const [colour, light] = surface(x - block.x, y - block.y);
    land.paint(x, y, colour, ramp(outside(x, y, block), 0.7, -0.7), light);
  });
}

export function drawBarn(land: Canvas, noise: Noise, at: Point, roof: Colour): void {
  const [length, breadth] = [150, 84];
  drawBlock(land, { ...at, length, breadth, height: 26, rounding: 1 }, (u, v) => {
    const hipped = length / 2 - Math.abs(u) < breadth / 2 - Math.abs(v);
    const slope = hipped ? (u < 0 ? 1.16 : 0.68) : v < 0 ? 1.04 : 0.8;
    const tiles = 0.05 * Math.sin((hipped ? u : v) * 1.5) + 0.05 * noise.at(u, v, 1.8);
    return [roof, slope + tiles + 0.1 * noise.rough(u + at.x, v, 24)];
  });
}

export function drawCar(land: Canvas, at: Point, paint: Colour): void {
  const glass: Colour = [34, 44, 56];
  drawBlock(land, { ...at, length: 66, breadth: 28, height: 9, rounding: 8 }, (u, v) => {
    const along = u + (v * v * Math.sign(u)) / 45;
    const cabin = along > -25 && along < 17 && Math.abs(v) < 12;
    const roof = along > -18 && along < 7 && Math.abs(v) < 9.5;
    return [cabin && !roof ? glass : paint, (roof ? 1.06 : 0.97) - v / 90 - (v / 14) ** 4 / 4];
  });
}
