import type { ConsoleState } from '../protocol.js';

type Pixel = [x: number, y: number];

const COLOURS = { drone: '#5cb3ff', target: '#46e58a', fence: '#ff6b6b', text: '#93a1b0' };

/** Draws the paths and the fence from above, north up. */
export function drawMap(
  canvas: HTMLCanvasElement,
  { paths, drone, target, fence }: ConsoleState,
): void {
  const { width, height } = canvas;
  const pen = canvas.getContext('2d');
  if (!pen) return;
  pen.clearRect(0, 0, width, height);
  const trails = {
    drone: [...paths.drone, ...(drone ? [drone.position] : [])],
    target: [...paths.target, ...(target?.ground ? [target.ground.position] : [])],
  };
  const all = [...trails.drone, ...trails.target];
  if (all.length === 0) return;
  const [north, east] = [0, 1].map((axis) => {
    const values = all.map((point) => point[axis]);
    const [low, high] = [Math.min(...values), Math.max(...values)];
    return { middle: (low + high) / 2, span: Math.max(high - low, 30) };
  });
  const zoom = 0.75 * Math.min(width / east.span, height / north.span);
  const place = ([n, e]: readonly number[]): Pixel => [
    width / 2 + (e - east.middle) * zoom,
    height / 2 - (n - north.middle) * zoom,
  ];
  const line = (points: Pixel[], colour: string) => {
    pen.strokeStyle = pen.fillStyle = colour;
    pen.beginPath();
    for (const point of points) pen.lineTo(...point);
    pen.stroke();
  };
  const circle = (centre: readonly number[], radius: number) => {
    pen.beginPath();
    pen.arc(...place(centre), radius, 0, 2 * Math.PI);
  };

  Object.assign(pen, { lineWidth: 3, lineJoin: 'round', font: '24px system-ui, sans-serif' });
  pen.setLineDash([10, 10]);
  const corners = fence && 'corners' in fence ? [...fence.corners, fence.corners[0]] : [];
  line(corners.map(place), COLOURS.fence);
  if (fence && 'radius' in fence) circle(fence.centre, fence.radius * zoom);
  pen.stroke();
  pen.setLineDash([]);
  (['drone', 'target'] as const).forEach((name, index) => {
    const trail = trails[name];
    line(trail.map(place), COLOURS[name]);
    pen.fillText(`● ${name}`, 20 + 130 * index, 36);
    if (trail.length > 0) circle(trail[trail.length - 1], 9);
    pen.fill();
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
