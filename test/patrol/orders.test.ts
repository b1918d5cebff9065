import { common } from 'node-mavlink';
import { describe, expect, test } from 'vitest';
import { Link } from '../../lib/patrol/mavlink/link.js';
import { rig } from './rig.js';

const LATE = { holding: false, why: 'a later order has replaced this one' };

describe.each([
  ['ardupilot', 'Auto', 'Brake', 6],
  ['px4', 'Mission', 'Hold', (4 << 16) + (5 << 24)],
])('Stop on %s', (autopilot, mission, hold, returning) => {
  test('holds a mission, which Resume takes up again', async () => {
    const { patrol, run, mode, sim } = await rig({ autopilot });
    expect(patrol.stop()).toEqual({ holding: true });
    await run(3);
    expect([patrol.state.phase, mode()]).toEqual(['holding', hold]);
    expect(Math.hypot(...sim.copter.velocity)).toBeLessThan(0.5);
    patrol.resume();
    await run(1);
    expect([patrol.state.phase, mode()]).toEqual(['watching', mission]);
  });

  test.each([
    [/--allow-motion/, () => {}, false],
    [/has it, in (RTL|Return)/, (sim) => (sim.autopilot.mode = returning), true],
    [/landing/, (sim) => (sim.autopilot.landing = true), true],
    [/failsafe/, (sim) => (sim.autopilot.failsafe = true), true],
  ])('says why it does not hold: %s', async (why, prepare, allowMotion) => {
    const { patrol, run, sent, events } = await rig({ autopilot, prepare, allowMotion });
    expect(patrol.stop()).toEqual({ holding: false, why: expect.stringMatching(why) });
    await run(1.5);
    expect([sent, events.at(-1).detail]).toEqual([[], expect.stringMatching(why)]);
  });

  test('wins over a Resume that is still on its way', async () => {
    const { patrol, follow, run, mode, sent } = await rig({ autopilot });
    await follow();
    const before = sent.length;
    patrol.resume();
    while (!sent.slice(before).some((m) => m.kind === 'mode')) await run(0.05);
    patrol.stop();
    await run(2);
    expect(mode()).toBe(hold);
  });
});

test('Stop does not claim to hold an autopilot that is silent', async () => {
  const { patrol, run, faults, mode } = await rig();
  faults.deaf = () => true;
  await run(1.2);
  expect(patrol.state.vehicle.silent).toBe(true);
  expect(patrol.stop()).toEqual({ holding: false, why: 'the autopilot is silent' });
  faults.deaf = () => false;
  await run(0.5);
  expect([patrol.state.vehicle.silent, mode()]).toEqual([false, 'Brake']);
});

test("a ground station's end of tracking leaves the mission flying", async () => {
  const { patrol, pick, run, mode, inject } = await rig();
  await pick();
  new Link({ send: inject }).send(190, common.CommandLong, { command: 2010, targetComponent: 100 });
  await run(1);
  expect([patrol.state.target, mode()]).toEqual([undefined, 'Auto']);
});

test('a retry of Stop gets the first answer, and does not undo a later order', async () => {
  const { patrol, run, mode } = await rig();
  const order = { sender: 'a', serial: 1 };
  patrol.stop({ order });
  await run(0.5);
  patrol.resume();
  await run(0.5);
  expect(patrol.stop({ order })).toEqual({ holding: true });
  await run(0.5);
  expect(mode()).toBe('Auto');
});

test.each([
  ['its own sender', ({ patrol }) => patrol.resume({ order: { sender: 'a', serial: 2 } })],
  ['another console', ({ patrol }) => patrol.resume({ order: { sender: 'b', serial: 1 } })],
  ['a program', ({ patrol }) => patrol.resume()],
  ['the pilot', ({ autopilot }) => (autopilot.mode = autopilot.kind.modes.mission)],
])('a Stop that is overtaken by %s does nothing', async (_, overtake) => {
  const flight = await rig({
    prepare: ({ autopilot }) => (autopilot.mode = autopilot.kind.modes.hold),
  });
  const order = { sender: 'a', serial: 1, at: flight.patrol.state.uptime };
  await flight.run(0.2);
  overtake(flight);
  await flight.run(0.5);
  expect(flight.patrol.stop({ order })).toEqual(LATE);
  await flight.run(0.5);
  expect(flight.mode()).toBe('Auto');
});

test('Stop is not dropped for an order that was given earlier and came late, or was refused', async () => {
  const { patrol, run, mode } = await rig();
  const at = patrol.state.uptime;
  await run(1);
  patrol.resume({ order: { sender: 'b', serial: 1, at: at - 0.1 } });
  patrol.resume({ order: { sender: 'a', serial: 1 } });
  expect(() => patrol.follow()).toThrow(/no target/);
  expect(patrol.stop({ order: { sender: 'a', serial: 2, at } })).toEqual({ holding: true });
  await run(0.5);
  expect(mode()).toBe('Brake');
});

test('a late Resume or pick does not undo a Stop', async () => {
  const { patrol } = await rig();
  patrol.stop({ order: { sender: 'a', serial: 2 } });
  const order = { sender: 'a', serial: 1 };
  expect(() => patrol.resume({ order })).toThrow(LATE.why);
  expect(() => patrol.pick({ x: 9, y: 9 }, { order })).toThrow(LATE.why);
});
