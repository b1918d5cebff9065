import type { Fence } from '../../control/fence.js';

type Pixel = [x: number, y: number];
/** Metres north and east. */
type Spot = readonly number[];

export interface MapContent {
  /** Each ends in a dot. */
  paths: { drone: readonly Spot[]; target: readonly Spot[] };
  /** Draws the target's places as dots, with no line. */
  sightings?: boolean;
  fence?: Fence;
  zones: { name: string; ground: Fence }[];
}

const COLOURS = {
  drone: '#5cb3ff',
  target: '#46e58a',
  fence: '#ff6b6b',
  zone: '#ff6ee6',
  text: '#93a1b0',
};
/** The least metres from side to side. */
const NARROWEST = 30;

function extentOf(spots: Spot[], axis: number) {
  const low = spots.reduce((least, spot) => Math.min(least, spot[axis]), Infinity);
  const high = spots.reduce((most, spot) => Math.max(most, spot[axis]), -Infinity);
  return { middle: (low + high) / 2, span: Math.max(high - low, NARROWEST) };
}

/** Draws paths, zones and the fence from above, north up. The paths fill the map. */
export function drawMap(
  canvas: HTMLCanvasElement,
  { paths, sightings, fence, zones }: MapContent,
): void {
  const { width, height } = canvas;
  const pen = canvas.getContext('2d');
  if (!pen) return;
  pen.clearRect(0, 0, width, height);
  const all = [...paths.drone, ...paths.target];
  if (all.length === 0) return;
  const [north, east] = [extentOf(all, 0), extentOf(all, 1)];
  const zoom = 0.75 * Math.min(width / east.span, height / north.span);
  const place = ([n, e]: Spot): Pixel => [
    width / 2 + (e - east.middle) * zoom,
    height / 2 - (n - north.middle) * zoom,
  ];
  const line = (points: Pixel[], colour: string) => {
    pen.strokeStyle = pen.fillStyle = colour;
    pen.beginPath();
    for (const point of points) pen.lineTo(...point);
    pen.stroke();
  };
  const circle = (centre: Spot, radius: number) => {
    pen.beginPath();
    pen.arc(...place(centre), radius, 0, 2 * Math.PI);
  };
  const outline = (area: Fence, colour: string) => {
    line('corners' in area ? [...area.corners, area.corners[0]].map(place) : [], colour);
    if ('radius' in area) circle(area.centre, area.radius * zoom);
    pen.stroke();
  };

  Object.assign(pen, { lineWidth: 3, lineJoin: 'round', font: '24px system-ui, sans-serif' });
  for (const { name, ground } of zones) {
    outline(ground, `${COLOURS.zone}60`);
    pen.fillStyle = `${COLOURS.zone}18`;
    pen.fill();
    const spots = 'corners' in ground ? [...ground.corners] : [ground.centre];
    const [x, y] = place([extentOf(spots, 0).middle, extentOf(spots, 1).middle]);
    pen.fillStyle = COLOURS.zone;
    pen.fillText(name, x - Math.min(pen.measureText(name).width, width / 2) / 2, y, width / 2);
  }
  pen.setLineDash([10, 10]);
  if (fence) outline(fence, COLOURS.fence);
  pen.setLineDash([]);
  (['drone', 'target'] as const).forEach((name, index) => {
    const trail = paths[name];
    const dotted = sightings && name === 'target';
    line(dotted ? [] : trail.map(place), COLOURS[name]);
    pen.fillText(`● ${name}`, 20 + 130 * index, 36);
    for (const spot of dotted ? trail : trail.slice(-1)) {
      circle(spot, dotted ? 6 : 9);
      pen.fill();
    }
  });
  const metres = 10 ** Math.floor(Math.log10(width / 2 / zoom));
  line(
    [
      [20, height - 20],
      [20 + metres * zoom, height - 20],
    ],
    COLOURS.text,
  );
  pen.fillText(`${metres} m`, 20, height - 32);
  pen.fillText('N ↑', width - 60, 36);
}
