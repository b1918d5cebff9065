import { common } from 'node-mavlink';
import { expect, test } from 'vitest';
import { FrameBuffer } from '../../lib/patrol/frames.js';
import { Link } from '../../lib/patrol/mavlink/link.js';
import { SimulatedClock } from '../../lib/patrol/sim/clock.js';
import { numbered, numberOf, rig } from './rig.js';

test("a ground station's pick starts on the frame of one delay ago, and catches up", async () => {
  const { patrol, script, run, inject } = await rig({ config: { mavlink: { pickDelay: 0.98 } } });
  let newest;
  patrol.on('view', ({ shot }) => (newest = numberOf(shot.frame)));
  await run(1);
  const [pickedAt, results] = [newest, []];
  patrol.on('view', ({ shot }) => results.push(numberOf(shot.frame)));
  const point = {
    command: 2004,
    targetSystem: 1,
    targetComponent: 100,
    _param1: 0.5,
    _param2: 0.25,
  };
  new Link({ send: inject }).send(190, common.CommandLong, point);
  await patrol.idle();

  const [{ frame, target, updates }] = script.picks;
  expect([frame, target]).toEqual([pickedAt - 20, { x: 320, y: 90 }]);
  const steps = updates.map((number, i) => number - (updates[i - 1] ?? frame));
  expect(Math.max(...steps)).toBeLessThanOrEqual(3);
  expect(results).toEqual([pickedAt]);
});

test('a tracker slower than the camera catches up all the same, and then skips to the newest', async () => {
  const { sim, patrol, script, run } = await rig();
  script.during = () =>
    new Promise((resolve) => {
      const cancel = sim.clock.every(0.16, () => resolve(cancel()));
    });
  patrol.pick({ x: 5, y: 5 }, { frame: 0 });
  await run(3);
  expect(patrol.state.target.status).toBe('tracking');
  const [earlier, later] = script.picks[0].updates.slice(-2);
  expect(later - earlier).toBeGreaterThanOrEqual(3);
  script.during = undefined;
  await run(0.2);
});

test('a bad pick is refused and leaves the flight as it was', async () => {
  const { patrol, follow, run } = await rig();
  await follow();
  expect(() => patrol.pick({ x: 5, y: 5 }, { frame: 0 })).toThrow(/no longer kept/);
  expect(() => patrol.pick({ x: 900, y: 5 })).toThrow(RangeError);
  expect(() => patrol.pick({ x: 5, y: 5, width: NaN, height: 4 })).toThrow(RangeError);
  await run(0.2);
  expect(patrol.state).toMatchObject({ phase: 'following', target: { id: 1 } });
});

test('of picks in quick succession the last wins, and no tracker is left open', async () => {
  const { patrol, script, run } = await rig();
  script.during = () => void (script.picks.length === 1 && patrol.pick({ x: 3, y: 3 }));
  for (const x of [1, 2]) patrol.pick({ x, y: x });
  await run(0.2);
  expect([script.picks.map(({ target }) => target.x), script.open]).toEqual([[2, 3], 1]);
});

test('acquisitions and losses are reported with a frame and a place', async () => {
  const { patrol, pick, script, run } = await rig();
  const told = [];
  patrol.on('event', (event, view) => view && told.push(event));
  await pick();
  script.status = 'lost';
  await run(0.5);
  const target = { id: 1, latitude: expect.closeTo(47.39774, 4) };
  expect(told).toMatchObject([
    { type: 'acquired', target },
    { type: 'lost', target, utc: expect.stringMatching(/Z$/) },
  ]);
});

test('a frame that sat in a queue is as old as its own time says, and is a copy', async () => {
  const clock = new SimulatedClock();
  const frames = new FrameBuffer(clock);
  frames.add({ ...numbered(0), time: 100 });
  await clock.advance(2);
  const reused = { ...numbered(1), time: 100.05 };
  const shot = frames.add(reused);
  reused.data.fill(0);
  expect([shot.arrived, numberOf(shot.frame)]).toEqual([expect.closeTo(0.05), 1]);
  expect(frames.add({ ...numbered(2), time: 0 }).arrived).toBe(2);
  expect(() => frames.add({ ...numbered(3), format: 'rgb' })).toThrow(/frame.data/);
});
