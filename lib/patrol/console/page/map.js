const MAP_COLOURS = { drone: '#5cb3ff', target: '#46e58a', fence: '#ff6b6b', text: '#93a1b0' };

/** Draws the paths and the fence from above, north up. */
export function drawMap(canvas, { paths, drone, target, fence }) {
  const { width, height } = canvas;
  const pen = canvas.getContext('2d');
  pen.reset();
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
  const place = ([n, e]) => [
    width / 2 + (e - east.middle) * zoom,
    height / 2 - (n - north.middle) * zoom,
  ];
  const line = (points, colour) => {
    pen.strokeStyle = pen.fillStyle = colour;
    pen.beginPath();
    for (const point of points) pen.lineTo(...point);
    pen.stroke();
  };
  const circle = (centre, radius) => {
    pen.beginPath();
    pen.arc(...place(centre), radius, 0, 2 * Math.PI);
  };

  Object.assign(pen, { lineWidth: 3, lineJoin: 'round', font: '24px system-ui, sans-serif' });
  pen.setLineDash([10, 10]);
  line(fence?.corners ? [...fence.corners, fence.corners[0]].map(place) : [], MAP_COLOURS.fence);
  if (fence?.radius) circle(fence.centre, fence.radius * zoom);
  pen.stroke();
  pen.setLineDash([]);
  Object.entries(trails).forEach(([name, trail], index) => {
    line(trail.map(place), MAP_COLOURS[name]);
    pen.fillText(`● ${name}`, 20 + 120 * index, 36);
    if (trail.length > 0) circle(trail.at(-1), 9);
    pen.fill();
  });
  const metres = 10 ** Math.floor(Math.log10(width / 2 / zoom));
  line(
    [
      [20, height - 20],
      [20 + metres * zoom, height - 20],
    ],
    MAP_COLOURS.text,
  );
  pen.fillText(`${metres} m`, 20, height - 32);
  pen.fillText('N ↑', width - 60, 36);
}
