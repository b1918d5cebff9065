import fc from 'fast-check';
import { expect, test } from 'vitest';
import { rotation } from '../../lib/patrol/control/geometry.js';
import { sceneShift } from '../../lib/patrol/control/ground.js';
import { parseConfig } from '../../lib/patrol/index.js';
import { DroneView, LAND_SCALE, onLand } from '../../lib/patrol/sim/camera.js';

const config = parseConfig();
const viewpoint = ([north, east, yaw, pitch, zoom]) => ({
  lens: { width: 640, height: 360, fieldOfView: 60 + 50 * zoom },
  position: [20 * north, 20 * east, -20],
  camera: rotation(yaw, pitch - 0.8),
});

test("the scene's shift is what the simulated camera shows, whatever the move, turn and zoom", () => {
  const small = fc.double({ min: -0.1, max: 0.1, noNaN: true });
  const views = fc.tuple(small, small, small, small, small).map(viewpoint);
  fc.assert(
    fc.property(views, views, (before, after) => {
      const [from, to] = [before, after].map(({ lens, position, camera }) =>
        new DroneView(lens, position, camera).toFrame(onLand([18, 3, 0]), 0.85 * LAND_SCALE),
      );
      const shift = sceneShift(from, before, after, config);
      expect(Math.hypot(from.x + shift.x - to.x, from.y + shift.y - to.y)).toBeLessThan(1e-6);
    }),
    { seed: 1 },
  );
});

test('there is no shift to give near the horizon', () => {
  const level = viewpoint([0, 0, 0, 0.7, 0]);
  expect(sceneShift({ x: 320, y: 180 }, level, level, config)).toBeUndefined();
});
