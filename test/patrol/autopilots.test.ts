// What PX4 and ArduPilot really do, as docs/patrol-firmware.md lists it, against our simulator.
import { common, minimal } from 'node-mavlink';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { DEGREE, length, subtract, toMetres, wrap } from '../../lib/patrol/control/geometry.js';
import { openTransport, Patrol, Signing } from '../../lib/patrol/index.js';
import { Link } from '../../lib/patrol/mavlink/link.js';
import { openUdp } from '../../lib/patrol/mavlink/transport.js';
import { HOME } from '../../lib/patrol/sim/autopilot.js';
import { Simulation } from '../../lib/patrol/sim/simulation.js';
import { wire } from '../../lib/patrol/sim/wire.js';
import { centreOf } from '../../lib/support/box.js';
import { frameQueue, rig, scriptedEngine } from './rig.js';

const PX4_RETURN = (4 << 16) + (5 << 24);
const CURRENT_MODE = 436;
const { DO_SET_MODE, DO_GIMBAL_MANAGER_CONFIGURE, IMAGE_START_CAPTURE } = common.MavCmd;
const having = (parameters) => (sim) => void Object.assign(sim.autopilot.parameters, parameters);
const offCentre = ({ box }) => Math.hypot(centreOf(box).x - 320, centreOf(box).y - 180);

/** The worst distance of the target from the picture's centre, and of its place from the truth. */
async function worstOver(seconds, { run, patrol }) {
  const worst = { pixels: 0, metres: 0 };
  await run(seconds, (moment) => {
    const place = toMetres(patrol.state.target.ground, HOME);
    worst.pixels = Math.max(worst.pixels, offCentre(moment));
    worst.metres = Math.max(worst.metres, length(subtract(place, moment.position)));
  });
  return worst;
}

describe.each(['ardupilot', 'px4'])('%s', (kind) => {
  test('a go-to is no consent, and neither we nor Stop interrupt it', async () => {
    const { patrol, pick, run, autopilot, sim, sent } = await rig({ autopilot: kind });
    await pick();
    autopilot.goTo([12, -20, -20]);
    await run(2);
    expect(patrol.stop()).toEqual({ holding: false, why: expect.stringMatching(/ground station/) });
    await run(8);
    expect(length(subtract(sim.copter.position, [12, -20, -20]))).toBeLessThan(1.5);
    expect(sent.filter((m) => m.kind === 'setpoint' || m.kind === 'mode')).toEqual([]);
  });

  test('a released gimbal turns with the drone, and a resumed mission has it as it was', async () => {
    const { patrol, follow, run, sim, autopilot } = await rig({ autopilot: kind });
    const { copter } = sim;
    const fromNose = () => wrap(copter.gimbal.yaw - copter.heading) / DEGREE;
    await follow();
    patrol.resume();
    await run(2);
    expect(Math.abs(copter.gimbal.pitch / DEGREE + 45)).toBeLessThan(1);
    await follow();
    patrol.stop();
    await run(1);
    const [heading, before] = [copter.heading, fromNose()];
    autopilot.goTo([-60, -20, -20]);
    await run(5);
    expect(Math.abs(wrap(copter.heading - heading))).toBeGreaterThan(1);
    expect(Math.abs(fromNose() - before)).toBeLessThan(3);
  });

  test('a dead gimbal whose attitude is still streamed ends the consent', async () => {
    const { patrol, follow, run, autopilot } = await rig({ autopilot: kind });
    await follow();
    autopilot.mount.dead = true;
    let pixels = 0;
    await run(6, (moment) => patrol.state.consent && (pixels = offCentre(moment)));
    expect(pixels).toBeLessThan(40);
    const why = 'the gimbal does not move when it is told to';
    expect(patrol.state).toMatchObject({ phase: 'holding', ended: { why }, warnings: [why] });
    expect(() => patrol.follow()).toThrow(why);
  });

  test.each([
    [DO_SET_MODE, 'the guided mode was denied'],
    [DO_GIMBAL_MANAGER_CONFIGURE, 'control of the gimbal was denied'],
  ])(
    'the refusal of command %i is reported at once, and ends the consent',
    async (command, why) => {
      const { patrol, pick, run, autopilot, events, sent } = await rig({ autopilot: kind });
      autopilot.denied.add(command);
      await pick();
      patrol.follow();
      await run(2);
      const asked = sent.find((m) => m.command === command);
      const refused = events.find(({ type }) => type === 'refused');
      expect(refused).toMatchObject({ by: 'autopilot', detail: why });
      expect(refused.uptime - asked.time).toBeLessThan(0.02);
      expect(patrol.state).toMatchObject({ consent: undefined, ended: { why } });
    },
  );
});

test('PX4 ignores the pitch-and-yaw message, and ArduPilot obeys it', async () => {
  const turned = async (autopilot) => {
    const [near, far] = wire();
    const [sim, link] = [new Simulation(far, { autopilot }), new Link(near)];
    sim.autopilot.mount.owner = { system: 1, component: 191 };
    link.send(191, common.GimbalManagerSetPitchyaw, { targetSystem: 1, pitchRate: 0.2 });
    await sim.clock.advance(1);
    return sim.copter.gimbal.pitch > -40 * DEGREE;
  };
  expect([await turned('px4'), await turned('ardupilot')]).toEqual([false, true]);
});

test('the target is kept as ArduPilot leaves Auto and turns the mount to its default', async () => {
  const prepare = ({ copter }) => (copter.heading = 0);
  const flight = await rig({ prepare });
  const { patrol, pick, run, autopilot, sim } = flight;
  sim.copter.gimbal.yaw = Math.PI / 2;
  await run(0.3);
  await pick();
  const defaulted = vi.spyOn(autopilot.mount, 'obeySticks');
  patrol.follow();
  expect((await worstOver(2, flight)).pixels).toBeLessThan(90);
  expect([patrol.state.phase, defaulted.mock.calls.length]).toEqual(['following', 1]);
});

test('a service that starts 75 s into a signed flight links with ArduPilot', async () => {
  const key = Buffer.alloc(32, 1);
  const listener = await openUdp('127.0.0.1', 0, true);
  const radio = await openTransport(`udp://127.0.0.1:${listener.port}`);
  const { clock } = new Simulation(radio, { key });
  const signing = new Signing(key, clock);
  const verdicts = vi.spyOn(signing, 'judge');
  await clock.advance(75);
  const patrol = new Patrol({ ...scriptedEngine(), transport: listener, clock, signing });
  const stop = new AbortController();
  void patrol.run(frameQueue().frames, { signal: stop.signal });
  onTestFinished(() => (stop.abort(), radio.close(), listener.close()));
  await clock.advance(4);
  expect([verdicts.mock.results[0].value, patrol.state.vehicle?.mode]).toEqual(['behind', 'Auto']);
});

test("PX4's takeover is heard within 100 ms, though its heartbeat stays at 1 Hz", async () => {
  const { patrol, follow, run, autopilot } = await rig({ autopilot: 'px4' });
  await follow();
  await run(0.1);
  autopilot.mode = PX4_RETURN;
  await run(0.1);
  expect(patrol.state).toMatchObject({ phase: 'watching', vehicle: { mode: 'Return' } });
});

test.each(['stop', 'resume', 'abort'])(
  'where only the heartbeat tells the mode, %s does not override a Return that is unheard',
  async (order) => {
    const { patrol, follow, run, autopilot, faults, stop, mode } = await rig({ autopilot: 'px4' });
    await follow();
    faults.deaf = (id) => id === CURRENT_MODE;
    await run(1.4);
    autopilot.mode = PX4_RETURN;
    await run(0.1);
    expect(patrol.state.vehicle.mode).toBe('Offboard');
    if (order === 'abort') stop.abort();
    else patrol[order]();
    await run(2);
    expect(mode()).toBe('Return');
  },
);

test('a gimbal behind PX4 that keeps to 5 Hz is followed with', async () => {
  const prepare = ({ autopilot }) => (autopilot.fixedGimbalRate = true);
  const flight = await rig({ autopilot: 'px4', prepare });
  await flight.follow();
  const since = flight.listen();
  const { pixels, metres } = await worstOver(8, flight);
  expect([pixels < 60, metres < 2]).toEqual([true, true]);
  expect(since('setpoint').filter((m) => m.still)).toEqual([]);
});

test.each([
  [{ MAV_1_FORWARD: 0 }, /MAV_n_FORWARD/],
  [{ MNT_MODE_OUT: 1 }, /MNT_MODE_OUT = 2/],
  [{ COM_OF_LOSS_T: 0 }, /COM_OF_LOSS_T is 0: Offboard can never/],
  [{ GF_ACTION: 4 }, /GF_ACTION is 4: .* stop the motors/],
])('on PX4 with %j, following is refused and the reason named', async (parameters, reason) => {
  const { patrol, pick } = await rig({ autopilot: 'px4', prepare: having(parameters) });
  await pick();
  expect(() => patrol.follow()).toThrow(reason);
});

test("the simulated PX4's geofence stops the motors with GF_ACTION = 4", async () => {
  const sim = new Simulation(wire()[0], { autopilot: 'px4' });
  having({ GF_ACTION: 4, GF_MAX_HOR_DIST: 10 })(sim);
  await sim.next();
  expect(sim.autopilot.armed).toBe(false);
});

test.each([
  ['a servo mount, in the wind', { MNT1_TYPE: 1 }, []],
  ['the first of two gimbals', { MNT2_TYPE: 7 }, [expect.stringMatching(/gimbals 1 and 2/)]],
])('with %s the target is kept, and placed where it is', async (_, parameters, warnings) => {
  const flight = await rig({ prepare: having(parameters) });
  await flight.follow();
  const { pixels, metres } = await worstOver(6, flight);
  expect([pixels < 60, metres < 1.5, flight.patrol.state.warnings]).toEqual([true, true, warnings]);
});

test('camera.gimbal names the one to command', async () => {
  const { pick, sent, patrol } = await rig({
    prepare: having({ MNT2_TYPE: 7 }),
    config: { camera: { gimbal: 2 } },
  });
  await pick();
  const devices = sent.filter((m) => m.kind === 'gimbal').map((m) => m.gimbalDeviceId);
  expect([new Set(devices), patrol.state.warnings]).toEqual([new Set([2]), []]);
});

test("ArduPilot's gimbal stick is a takeover, and another channel's is not", async () => {
  const { patrol, follow, run, autopilot, mode } = await rig({
    prepare: having({ RC7_OPTION: 214 }),
  });
  await follow();
  autopilot.radio[5] = 1900;
  autopilot.radio[6] = 1506;
  await run(0.5);
  expect(patrol.state.phase).toBe('following');
  autopilot.radio[6] = 1600;
  await run(0.5);
  expect([mode(), patrol.state.ended.by, autopilot.mount.obeysSticks]).toEqual([
    'Brake',
    'pilot',
    true,
  ]);
});

test.each([
  [100, [100]],
  [101, []],
])(
  "as component %i, it answers PX4's mission camera items from %j",
  async (cameraComponent, from) => {
    const [near, far] = wire();
    const tap = { send: far.send, newReader: undefined };
    const sim = new Simulation(tap, { autopilot: 'px4' });
    const [spy, answers, cameras] = [{}, [], new Set()];
    const link = new Link(spy);
    far.newReader = () => (bytes) => (spy.newReader()(bytes), tap.newReader()(bytes));
    link.on(common.CommandAck, ({ command }, { component }) => {
      if (command === IMAGE_START_CAPTURE) answers.push(component);
    });
    link.on(minimal.Heartbeat, ({ type }, { component }) => type === 30 && cameras.add(component));
    const config = { mavlink: { cameraComponent } };
    const patrol = new Patrol({ ...scriptedEngine(), transport: near, clock: sim.clock, config });
    const stop = new AbortController();
    void patrol.run(frameQueue().frames, { signal: stop.signal });
    onTestFinished(() => stop.abort());
    sim.autopilot.photograph();
    await sim.clock.advance(0.5);
    expect([answers, cameras]).toEqual([from, new Set([cameraComponent])]);
  },
);

describe('a second autopilot', () => {
  const beat = ({ inject }) =>
    Object.assign(new Link({ send: inject }), { system: 7 }).send(1, minimal.Heartbeat, {
      type: 2,
      autopilot: 3,
      customMode: 3,
    });

  test('forbids all motion, and both are named', async () => {
    const flight = await rig();
    const { patrol, pick, run, sent } = flight;
    beat(flight);
    await pick();
    const named = expect.stringMatching(/system ids 1 and 7 .* mavlink.system/);
    expect(() => patrol.follow()).toThrow(expect.objectContaining({ message: named }));
    expect(() => patrol.resume()).toThrow(expect.objectContaining({ message: named }));
    expect(patrol.stop()).toEqual({ holding: false, why: named });
    await run(1);
    expect(patrol.state).toMatchObject({ vehicle: { system: 1, others: [7] }, warnings: [named] });
    expect(sent).toEqual([]);
  });

  test.each([
    [{}, 'Brake'],
    [{ system: 1 }, 'Guided'],
  ])(
    'heard while following, with the settings %j, leaves the drone in %s',
    async (mavlink, mode) => {
      const flight = await rig({ config: { mavlink } });
      await flight.follow();
      beat(flight);
      await flight.run(1);
      expect(flight.mode()).toBe(mode);
    },
  );

  test('is waited for: nothing moves in the second after the first heartbeat', async () => {
    const { patrol, pick, sent } = await rig({ settle: 0.4 });
    await pick();
    expect(() => patrol.follow()).toThrow(/other autopilots/);
    expect(sent).toEqual([]);
  });
});
