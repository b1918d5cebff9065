import { afterAll, expect, test } from 'vitest';
import { createScene } from '../../examples/scene/index.js';
import { Runtime } from '../../lib/runtime/index.js';
import { cameraChange, THUMBNAIL_SIDE, thumbnailOf } from '../../lib/tracker/observe/camera.js';

const runtime = await Runtime.open({ backend: 'cpu', threads: 1 });
afterAll(() => runtime.close());
const land = runtime.hold(createScene({ width: 1280, height: 720, frames: 2 }).frame(0));
const FRAME = { width: 640, height: 360 };
const AT = { x: 500, y: 100 };

/** A frame that shows the middle of the land, moved, turned and enlarged about its own centre. */
async function view({ x = 0, y = 0, turn = 0, zoom = 1, gain = 1 } = {}) {
  const [side, cos, sin] = [THUMBNAIL_SIDE, Math.cos(turn) / zoom, Math.sin(turn) / zoom];
  const [u, v] = [FRAME.width / side, FRAME.height / side];
  const [left, top] = [-320 - x, -180 - y];
  const affine = [
    cos * u,
    sin * v,
    640 + cos * left + sin * top,
    -sin * u,
    cos * v,
    360 - sin * left + cos * top,
  ];
  const to = runtime.createTensor(3 * side * side);
  const [pixels] = await runtime.submit([
    { op: 'crop', frame: land, to, side, affine },
    { op: 'read', from: to },
  ]);
  return thumbnailOf(
    FRAME,
    pixels.map((value) => gain * value),
  );
}

const cameraMotion = (...given) => cameraChange(...given).motion;

function errorOf({ affine: [a, b, c, d, e, f] }, { x = 0, y = 0, turn = 0, zoom = 1 }) {
  const [cos, sin, u, v] = [zoom * Math.cos(turn), zoom * Math.sin(turn), AT.x - 320, AT.y - 180];
  const truth = [320 + x + cos * u - sin * v, 180 + y + sin * u + cos * v];
  return Math.hypot(a * AT.x + b * AT.y + c - truth[0], d * AT.x + e * AT.y + f - truth[1]);
}

test.for([
  {},
  { x: 1.3, y: -0.7 },
  { x: -17, y: 9 },
  { x: 130, y: -60 },
  { x: 4, turn: 0.03 },
  { turn: 0.16 },
  { x: 6, turn: -0.2 },
  { y: 5, zoom: 1.04 },
  { x: 9, gain: 0.2 },
  { x: 9, gain: -1 },
])('the motion %j is measured to a pixel', async (motion) => {
  const measured = cameraMotion(await view(), await view(motion), 0.1);
  expect(errorOf(measured, motion)).toBeLessThan(1);
  expect(measured.variance).toBeLessThan(4);
});

test('clear pictures overrule a wrong shift', async () => {
  for (const x of [70, 0]) {
    const measured = cameraMotion(await view(), await view({ x: 10 }), 0.1, {
      shift: { x, y: 0 },
      at: AT,
    });
    expect(errorOf(measured, { x: 10 })).toBeLessThan(1);
  }
});

test('on a black frame the shift is believed, and without one the motion is in doubt', async () => {
  const [before, black] = [await view(), await view({ gain: 0 })];
  const told = cameraMotion(before, black, 0.1, { shift: { x: 12, y: 3 }, at: AT });
  expect(errorOf(told, { x: 12, y: 3 })).toBeCloseTo(0);
  expect(cameraMotion(before, black, 0.1).variance).toBeGreaterThan(20 * told.variance);
});
