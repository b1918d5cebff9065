import type { Point } from '../../../support/box.js';
import type { Random } from '../../../support/random.js';
import { Canvas, type Colour } from './canvas.js';
import { Noise, ramp } from './noise.js';
import { drawBarn, drawCar, drawTree, drawTreeShadow, type Tree } from './props.js';

const GRASS: Colour = [92, 116, 58];
const LUSH: Colour = [62, 92, 50];
const STRAW: Colour = [156, 148, 92];
const DIRT: Colour = [172, 152, 120];
const SOIL: Colour = [122, 98, 72];
const CROP: Colour = [84, 118, 56];
const TARMAC: Colour = [96, 97, 101];
const WHITE: Colour = [222, 222, 216];

/** Pixels from the middle of the land: to the road's centre above, and to the field's edge below. */
const ROAD = -215;
const FIELD = 170;

export interface Plan {
  width: number;
  height: number;
  /** The y of the footpath at each x. */
  path: (x: number) => number;
  /** Trees that stand where people walk. */
  occluders: Tree[];
}

function drawGround(land: Canvas, noise: Noise, { width, height, path }: Plan): void {
  const paths = Float64Array.from({ length: width }, (_, x) => path(x));
  for (let y = 0; y < height; y++) {
    const fromRoad = Math.abs(y - height / 2 - ROAD);
    for (let x = 0; x < width; x++) {
      const broad = noise.rough(x, y, 170);
      const patchy = noise.rough(x, y, 26);
      const grain = noise.at(x, y, 1.3);
      const light = 1 + 0.1 * patchy + 0.11 * grain;
      land.paint(x, y, GRASS, 1, light);
      land.paint(
        x,
        y,
        broad < 0 ? LUSH : STRAW,
        0.8 * ramp(Math.abs(broad + 0.3 * patchy), 0.05, 0.8) * ramp(Math.abs(broad), 0, 0.15),
        light,
      );

      const fromPath = Math.abs(y - paths[x]) + 5 * patchy + 2 * grain;
      land.paint(x, y, STRAW, 0.45 * ramp(fromPath, 34, 12), light);
      land.paint(x, y, DIRT, 0.92 * ramp(fromPath, 16, 10), 1 + 0.07 * patchy + 0.06 * grain);

      const inField = ramp(y - height / 2 - 0.06 * (x - width / 2) + 5 * patchy, FIELD, FIELD + 7);
      if (inField > 0) {
        const furrow = Math.sin((x + 0.3 * y) * 0.52 + broad);
        land.paint(x, y, SOIL, inField, light + 0.1 * broad);
        land.paint(
          x,
          y,
          CROP,
          inField * ramp(furrow + broad + 0.6 * (patchy + grain), -0.4, 0.6),
          light,
        );
      }

      if (fromRoad < 60) {
        const dash = fromRoad < 1.2 && x % 90 < 40;
        land.paint(x, y, DIRT, 0.8 * ramp(fromRoad + 5 * patchy + 2 * grain, 53, 44), light);
        land.paint(
          x,
          y,
          TARMAC,
          ramp(fromRoad + grain, 43, 41),
          1 + 0.07 * broad + 0.03 * (patchy + grain),
        );
        if (dash || Math.abs(fromRoad - 37) < 1) land.paint(x, y, WHITE, 0.7 + 0.3 * patchy);
      }
    }
  }
}

/** A meadow with a footpath, between a road and a field. Only occluders reach the path. */
export function drawLand(plan: Plan, random: Random): Canvas {
  const { width, height, path, occluders } = plan;
  const land = new Canvas(width, height);
  const noise = new Noise(random);
  drawGround(land, noise, plan);

  const road = height / 2 + ROAD;
  const barns: Point[] = [];
  for (let x = random.between(150, 400); x < width; x += random.between(380, 620)) {
    const barn = { x, y: road - random.between(108, 125) };
    const odd = barns.push(barn) % 2;
    drawBarn(land, noise, barn, odd ? [164, 98, 74] : [124, 128, 134]);
    drawCar(
      land,
      { x: x + random.between(60, 200), y: road + (odd ? 22 : -22) },
      odd ? WHITE : [52, 84, 132],
    );
  }

  const trees: Tree[] = [];
  for (let tries = (width * height) / 5000; tries > 0; tries--) {
    const [x, y] = [random.between(0, width), random.between(0, height / 2 + FIELD - 20)];
    const radius = random.uniform() < 0.35 ? random.between(24, 46) : random.between(4, 12);
    const clear =
      Math.abs(y - path(x)) > 1.5 * radius + 50 &&
      Math.abs(y - road) > radius + 44 &&
      barns.every((barn) => Math.hypot(x - barn.x, y - barn.y) > radius + 88);
    if (clear && noise.at(x, y, 150) > -0.2) trees.push({ x, y, radius });
  }
  trees.sort((a, b) => a.radius - b.radius);
  trees.push(...occluders);
  for (const tree of trees) drawTreeShadow(land, noise, tree);
  for (const tree of trees) drawTree(land, noise, random, tree);
  return land;
}
