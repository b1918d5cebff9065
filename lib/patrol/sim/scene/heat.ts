import { Canvas, type Colour } from './canvas.js';

/** Heat, from 0 to 255, in the form that drawing takes. */
export function warmth(heat: number): Colour {
  return [heat, heat, heat];
}

/** The land as a thermal camera sees it on an evening: what is green is cool, and what is bare still warm. */
export function heatOf(land: Canvas): Canvas {
  const heat = new Canvas(land.width, land.height, warmth(0), true);
  const { data } = land;
  for (let at = 0; at < data.length; at += 4) {
    const level = 95 + 0.2 * data[at] - 1.1 * (data[at + 1] - (data[at] + data[at + 2]) / 2);
    heat.data[at] = heat.data[at + 1] = heat.data[at + 2] = level;
    heat.data[at + 3] = data[at + 3];
  }
  return heat;
}
