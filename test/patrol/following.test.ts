import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isInside, keepInside } from '../../lib/patrol/control/fence.js';
import {
  add,
  length,
  level,
  subtract,
  toMetres,
  toPlace,
} from '../../lib/patrol/control/geometry.js';
import { FollowController, rotation } from '../../lib/patrol/index.js';
import { HOME } from '../../lib/patrol/sim/autopilot.js';
import { centreOf } from '../../lib/support/box.js';
import { rig } from './rig.js';

const DEGREE = Math.PI / 180;
const seeded = { seed: 6, numRuns: 300 };
const between = (min, max) => fc.integer({ min: min * 100, max: max * 100 }).map((n) => n / 100);
const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;
const lens = { width: 1000, height: 500, fieldOfView: 90 };
const clearance = { fence: { centre: [0, 0, 0], radius: 1000 }, height: 20.85 };
const boxAt = (x, y) => ({ x: x - 5, y: y - 5, width: 10, height: 10 });
const hover = (time, yaw, pitch) => ({
  time,
  heading: yaw * DEGREE,
  camera: rotation(yaw * DEGREE, pitch * DEGREE),
  motion: { position: [0, 0, -20.85], velocity: [0, 0, 0] },
});
const once = (box, then, now = then) =>
  new FollowController().update({ box, lens, then, now }, clearance);

test('a target right of and above the centre is turned to, and placed on the ground', () => {
  expect(once(boxAt(500, 250), hover(0, 90, -45)).target.position).toEqual(
    [0, 20, 0].map((v) => expect.closeTo(v)),
  );
  const { command, target } = once(boxAt(750, 125), hover(0, 0, -45));
  expect(target.position).toEqual(
    [100 / 3, (40 / 3) * Math.SQRT2, 0].map((v) => expect.closeTo(v)),
  );
  const [north, east] = command.velocity;
  expect(
    Math.min(north, east, command.yawRate, command.gimbal.yawRate, command.gimbal.pitchRate),
  ).toBeGreaterThan(0);
});

test('a turn made since the picture was taken is not made again', () => {
  const { gimbal } = once(boxAt(500, 250), hover(0, 0, -45), hover(0.2, 10, -45)).command;
  expect(gimbal.yawRate).toBeLessThan(0);
});

test('near the horizon it turns but does not translate', () => {
  const { command, target } = once(boxAt(600, 250), hover(0, 0, -10));
  expect([command.velocity, target]).toEqual([[0, 0, 0], undefined]);
  expect(command.yawRate).toBeGreaterThan(0);
});

test('whatever is seen, commands are finite and within the limits', () => {
  const wild = fc.oneof(
    { weight: 9, arbitrary: between(-200, 1200) },
    { weight: 1, arbitrary: fc.constantFrom(NaN, Infinity, 1e300) },
  );
  const sightings = fc.array(fc.tuple(wild, wild, between(-180, 180), between(-90, 20)), {
    minLength: 40,
    maxLength: 80,
  });
  const bounded = (steps) => {
    const controller = new FollowController({ limits: { speed: 1, acceleration: 3 } });
    let last = [0, 0, 0];
    steps.forEach(([x, y, yaw, pitch], i) => {
      const pose = hover(i * 0.2, yaw, pitch);
      const { velocity, yawRate, gimbal } = controller.update(
        { box: boxAt(x, y), lens, then: pose, now: pose },
        clearance,
      ).command;
      expect(length(velocity)).toBeLessThanOrEqual(1 + 1e-9);
      if (length(velocity) > 0)
        expect(length(subtract(velocity, last))).toBeLessThanOrEqual(0.6 + 1e-9);
      expect(Math.abs(yawRate)).toBeLessThanOrEqual(45 * DEGREE);
      expect(Math.max(Math.abs(gimbal.pitchRate), Math.abs(gimbal.yawRate))).toBeLessThanOrEqual(
        60 * DEGREE,
      );
      last = velocity;
    });
  };
  fc.assert(fc.property(sightings, bounded), { ...seeded, numRuns: 40 });
});

test('no wish carries a point out of a concave fence with a sharp corner', () => {
  const fence = {
    corners: [
      [-30, -30, 0],
      [90, -25, 0],
      [10, 5, 0],
      [20, 40, 0],
      [-30, 30, 0],
    ],
  };
  const staysIn = (north, east) => {
    let position = [0, 0, -20];
    for (let i = 0; i < 300; i++)
      position = add(position, keepInside(fence, position, [north, east, 0], 2), 0.1);
    return (
      isInside(fence, position) && (Math.hypot(north, east) < 1 || length(level(position)) > 2)
    );
  };
  fc.assert(fc.property(between(-10, 10), between(-10, 10), staysIn), { ...seeded, numRuns: 60 });
  expect(isInside(fence, [40, 10, 0])).toBe(false);
});

test('metres are right across the date line', () => {
  const [west, east] = [
    { latitude: 60, longitude: 179.9995 },
    { latitude: 60, longitude: -179.9995 },
  ];
  expect(toMetres(east, west)[1]).toBeCloseTo(55.66, 1);
  expect(toPlace(toMetres(east, west), west).longitude).toBeCloseTo(east.longitude, 7);
});

test.each([
  ['ardupilot', 'gimbal', 0.99],
  ['px4', 'gimbal', 0.99],
  ['ardupilot', 'fixed', 0.8],
])(
  '%s with a %s camera keeps a walker centred, at the stand-off',
  async (autopilot, mount, share) => {
    const { sim, patrol, follow, run } = await rig({
      autopilot,
      seed: 3,
      config: { camera: { mount } },
    });
    await follow();
    const samples = [];
    await run(40, ({ box, position }) => {
      const { x, y } = centreOf(box);
      const estimate = toMetres(patrol.state.target.ground, HOME);
      samples.push({
        centred: Math.abs(x - 320) < 640 / 6 && Math.abs(y - 180) < 360 / 6,
        distance: length(level(subtract(position, sim.copter.position))),
        error: length(subtract(estimate, position)),
        height: -sim.copter.position[2],
      });
    });
    expect(mean(samples.map((s) => +s.centred))).toBeGreaterThan(share);
    expect(Math.max(...samples.map((s) => Math.abs(s.distance - 20)))).toBeLessThan(4);
    expect(Math.max(...samples.map((s) => Math.abs(s.height - 20)))).toBeLessThan(0.5);
    expect(mean(samples.map((s) => s.error))).toBeLessThan(0.6);
  },
);

test('zoomed in six times, with 400 ms of delay, the target stays in the picture', async () => {
  const { sim, patrol, follow, run } = await rig({ config: { camera: { latency: 0.4 } } });
  await follow();
  patrol.setFieldOfView((sim.fieldOfView = 10));
  await run(20, ({ box, position }) => {
    const { x, y } = centreOf(box);
    expect(Math.max(Math.abs(x - 320) / 320, Math.abs(y - 180) / 180)).toBeLessThan(1);
    expect(length(subtract(toMetres(patrol.state.target.ground, HOME), position))).toBeLessThan(2);
  });
});

test.each([
  { radius: 12, centre: toPlace([0, -20, 0], HOME) },
  {
    polygon: [
      [-12, -32],
      [12, -32],
      [12, -8],
      [-12, -8],
    ].map((corner) => toPlace(corner, HOME)),
  },
])('the drone stops at the fence while its target walks on: %#', async (fence) => {
  const { sim, patrol, follow, run } = await rig({ config: { fence, follow: { standOff: 8 } } });
  await follow();
  let furthest = 0;
  await run(25, () => {
    const [north, east] = sim.copter.position;
    furthest = Math.max(furthest, Math.abs(north), Math.abs(east + 20));
  });
  expect(furthest).toBeGreaterThan(7);
  expect(furthest).toBeLessThan(10);
  expect(patrol.state.phase).toBe('following');
});
