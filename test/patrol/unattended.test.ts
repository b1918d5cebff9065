import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { common } from 'node-mavlink';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { toPlace } from '../../lib/patrol/control/geometry.js';
import { flyPatrol, Patrol } from '../../lib/patrol/index.js';
import { HOME } from '../../lib/patrol/sim/autopilot.js';
import { Simulation } from '../../lib/patrol/sim/simulation.js';
import { wire } from '../../lib/patrol/sim/wire.js';
import { keepUnattendedSwitch } from '../../lib/patrol/unattended-switch.js';
import { overlap } from '../../lib/support/box.js';
import { folder, numbered, person, rig, scriptedEngine } from './rig.js';

const configOf = ({ zone = {}, unattended = {}, ...rest } = {}) => ({
  watch: {
    zones: [{ name: 'Yard', centre: HOME, radius: 100, ...zone }],
    rules: [{ name: 'Intruder', zones: ['Yard'] }],
  },
  unattended: { zones: ['Yard'], ...unattended },
  follow: { searchSeconds: 3 },
  ...rest,
});

/** A drone on its mission, with the simulator's target in view and in the zone. */
async function patrolling({ config = {}, ...options } = {}) {
  const flight = await rig({ config: configOf(config), ...options });
  const { script, moment, patrol, run, events } = flight;
  const appear = (id = 1) => {
    script.status = 'tracking';
    script.objects = () => [person(id, moment().box)];
  };
  const vanish = () => Object.assign(script, { status: 'lost', objects: [] });
  async function follows() {
    await run(4);
    expect(patrol.state.phase).toBe('following');
  }
  const details = (type) => events.filter((each) => each.type === type).map(({ detail }) => detail);
  const onMission = () => flight.autopilot.mode === flight.autopilot.kind.modes.mission;
  appear();
  return { ...flight, appear, vanish, follows, details, onMission };
}

describe.each(['ardupilot', 'px4'])('on %s', (autopilot) => {
  test('it follows a match, returns when its time is up, and does not take it up again', async () => {
    const flight = await patrolling({ autopilot, config: { unattended: { seconds: 6 } } });
    const { patrol, run, details, onMission, events } = flight;
    await flight.follows();
    expect(patrol.state.incidents).toMatchObject([{ followed: true }]);
    await run(8);
    expect([onMission(), patrol.state.phase, patrol.state.target]).toEqual([
      true,
      'watching',
      undefined,
    ]);
    expect([details('resumed'), details('incident-opened').length]).toEqual([
      ['its time was up'],
      1,
    ]);
    expect(events.filter(({ type }) => type === 'consent')).toMatchObject([{ by: 'unattended' }]);
  });

  test("a pilot's takeover switches it off, until a person switches it on", async () => {
    const flight = await patrolling({ autopilot });
    const { patrol, run, listen } = flight;
    await flight.follows();
    flight.autopilot.mode = 5;
    await run(1);
    const sent = listen();
    flight.autopilot.mode = flight.autopilot.kind.modes.mission;
    await run(3);
    expect([sent(), patrol.state.target]).toEqual([[], undefined]);
    expect(patrol.state).toMatchObject({ unattended: { on: false }, ended: { cause: 'takeover' } });
    patrol.setUnattended(true);
    await flight.follows();
  });
});

test('it returns when the target is lost, and then follows a second intruder', async () => {
  const { patrol, run, follows, appear, vanish, details, onMission } = await patrolling();
  await follows();
  vanish();
  await run(4);
  expect([onMission(), patrol.state.target, details('resumed')]).toEqual([
    true,
    undefined,
    ['the target was not found'],
  ]);
  await run(7);
  // The drone has flown on, so the second is simply in the middle of the picture.
  appear(2);
  await run(1.5);
  expect([details('incident-opened').length, details('picked').length]).toEqual([2, 2]);
  expect(details('consent')).toHaveLength(2);
});

test('it gives up a box in which the detector sees nothing', async () => {
  const { script, run, follows, details, onMission } = await patrolling();
  await follows();
  script.objects = [];
  await run(4);
  expect(onMission()).toBe(false);
  await run(2);
  expect([onMission(), details('resumed')]).toEqual([
    true,
    ['the detector saw nothing in the box'],
  ]);
});

test.each([
  ['the intruder, it picks them again', 0, 2],
  ['only someone who was there already, it does not pick them', 1, 1],
])('when its box is on nothing and the detector sees %s', async (_, who, picks) => {
  const { patrol, script, run, follows, moment, details } = await patrolling();
  const beside = (id, pixels) => person(id, { ...moment().box, x: moment().box.x + pixels });
  script.objects = () => [beside(0, 0), beside(1, 120)];
  await follows();
  script.objects = () => [who === 0 ? beside(0, -60) : beside(1, 120)];
  await run(1.4);
  expect(details('picked')).toHaveLength(1);
  await run(1.6);
  expect([details('picked').length, patrol.state.phase]).toEqual([
    picks,
    picks === 2 ? 'holding' : 'following',
  ]);
});

test("an operator's lost target is dropped as the mission is resumed", async () => {
  const config = { follow: { onLoss: 'resume', searchSeconds: 1 } };
  const { patrol, script, follow, run } = await rig({ config });
  await follow();
  script.status = 'lost';
  await run(2);
  expect([patrol.state.phase, patrol.state.target, script.open]).toEqual([
    'watching',
    undefined,
    0,
  ]);
});

test('when identity rises it stops, and needs a whole stay in the zone again', async () => {
  const { patrol, script, run, follows, listen, details } = await patrolling();
  await follows();
  script.more = { identity: 1 };
  await run(0.1);
  const sent = listen();
  await run(0.9);
  expect([patrol.state.phase, details('consent').length]).toEqual(['holding', 1]);
  expect(sent('setpoint').filter(({ still }) => !still)).toEqual([]);
  await run(1.5);
  expect([patrol.state.phase, details('incident-opened').length]).toEqual(['following', 1]);
});

test('when identity rises and no rule matches, it returns without moving on', async () => {
  const { patrol, script, run, follows, details, onMission } = await patrolling();
  await follows();
  Object.assign(script, { more: { identity: 1 }, objects: [] });
  await run(4);
  expect([onMission(), patrol.state.target, details('consent').length]).toEqual([
    true,
    undefined,
    1,
  ]);
  expect(details('resumed')).toEqual(['no match of a rule confirmed the target']);
});

test('it does not follow a tracker whose box is not on the match', async () => {
  const { script, run, listen, moment, details } = await patrolling();
  const sent = listen();
  script.objects = () => [person(1, { ...moment().box, x: moment().box.x + 60 })];
  await run(7);
  expect([sent('mode', 'setpoint'), details('resumed')]).toEqual([
    [],
    ['no match of a rule confirmed the target'],
  ]);
});

test.each([
  ['the target left the zone', { zone: { radius: 8 } }],
  ['the target left the fence', { fence: { centre: toPlace([0, -15, 0], HOME), radius: 25 } }],
])('it returns when %s', async (why, config) => {
  const { run, follows, details, onMission, patrol } = await patrolling({ config });
  await follows();
  await run(8);
  expect([details('resumed'), onMission(), patrol.state.unattended.on]).toEqual([
    [why],
    true,
    true,
  ]);
});

test.each([
  ['the battery is below 40%', ({ autopilot }) => (autopilot.battery = 39)],
  ['the battery level is unknown', ({ autopilot }) => (autopilot.battery = -1)],
  [
    'the battery level is unknown',
    ({ faults }) => (faults.deaf = (id) => id === common.SysStatus.MSG_ID),
  ],
])('it returns, and does not start again, when %s', async (why, drain) => {
  const flight = await patrolling();
  await flight.follows();
  drain(flight);
  await flight.run(6.5);
  expect([flight.details('resumed'), flight.details('picked').length]).toEqual([[why], 1]);
  expect([flight.onMission(), flight.patrol.state.unattended]).toEqual([true, { on: true, why }]);
});

test.each([
  ['motion is not allowed', { allowMotion: false }, /--allow-motion/],
  ['the battery is unknown', { prepare: ({ autopilot }) => (autopilot.battery = -1) }, /unknown/],
  [
    'the drone is held',
    { prepare: ({ autopilot }) => (autopilot.mode = 17) },
    /not on its mission/,
  ],
  ['no zone allows it', { config: { unattended: { zones: [] } } }, /^$/],
])('it alerts and sends nothing when %s', async (_, options, why) => {
  const { patrol, run, sent } = await patrolling(options);
  await run(3);
  expect([sent, patrol.state.target, patrol.state.incidents.length]).toEqual([[], undefined, 1]);
  expect(patrol.state.unattended?.why ?? '').toMatch(why);
});

test.each([
  ['Stop', ({ patrol }) => patrol.stop()],
  ['its own switch', ({ patrol }) => patrol.setUnattended(false)],
  ["the pilot's switch", ({ autopilot }) => (autopilot.radio[6] = 1000)],
])('%s holds the drone, and a resumed mission does not switch it on', async (_, act) => {
  const flight = await patrolling({
    config: { follow: { consentChannel: 7 } },
    prepare: ({ autopilot }) => (autopilot.radio[6] = 2000),
  });
  const { patrol, run, mode, details } = flight;
  await flight.follows();
  act(flight);
  await run(2);
  expect([mode(), patrol.state.target, patrol.state.ended.cause]).toEqual([
    'Brake',
    undefined,
    'stopped',
  ]);
  patrol.resume();
  await run(3);
  expect([mode(), patrol.state.unattended.on, details('picked').length]).toEqual([
    'Auto',
    false,
    1,
  ]);
});

test('a Stop that was pressed before it began to follow, and comes late, is obeyed', async () => {
  const { patrol, follows } = await patrolling();
  const order = { sender: 'console', serial: 1, at: patrol.state.uptime };
  await follows();
  expect(patrol.stop({ order })).toEqual({ holding: true });
});

test.each([
  ['Loiter', 5, false],
  ['RTL', 6, true],
])('a change from the mission to %s, with no one followed', async (_, mode, on) => {
  const { patrol, autopilot, vanish, run } = await patrolling();
  vanish();
  autopilot.mode = mode;
  await run(0.5);
  expect(patrol.state.unattended.on).toBe(on);
});

test('an operator who renews the consent has the target from then on', async () => {
  const { patrol, run, follows } = await patrolling({ config: { unattended: { seconds: 5 } } });
  await follows();
  patrol.follow();
  await run(4);
  expect(patrol.state.phase).toBe('following');
});

test("it leaves an operator's own pick alone", async () => {
  const { patrol, pick, run, details } = await patrolling();
  await pick();
  await run(3);
  expect([details('picked').length, patrol.state.unattended.why]).toEqual([
    1,
    "an operator's target is picked",
  ]);
});

test('with a stale position it holds, and returns once the height is known', async () => {
  const { faults, run, follows, mode } = await patrolling({
    config: { unattended: { seconds: 5 } },
  });
  await follows();
  faults.deaf = (id) => id === common.GlobalPositionInt.MSG_ID;
  await run(4);
  expect(mode()).toBe('Brake');
  faults.deaf = () => false;
  await run(1);
  expect(mode()).toBe('Auto');
});

test("a takeover from an operator's following switches it off too", async () => {
  const { patrol, autopilot, follow, run } = await patrolling();
  await follow();
  expect(patrol.state.unattended.on).toBe(true);
  autopilot.mode = 5;
  await run(0.5);
  expect(patrol.state.unattended.on).toBe(false);
});

test('a lost link switches it off, and it changes no mode, since the pilot may have acted', async () => {
  const { patrol, faults, run, follows, listen } = await patrolling();
  await follows();
  faults.deaf = () => true;
  await run(5);
  const sent = listen();
  faults.deaf = () => false;
  await run(4);
  expect([sent('mode', 'setpoint'), patrol.state.target]).toEqual([[], undefined]);
  expect(patrol.state.unattended).toEqual({
    on: false,
    why: expect.stringMatching(/link was lost/),
  });
});

test('a followed intruder stays one incident, whatever ids the watcher gives them', async () => {
  const { patrol, script, moment, run, follows, details } = await patrolling();
  await follows();
  let id = 1;
  script.objects = () => [person(Math.floor(++id / 4), moment().box)];
  await run(6);
  script.objects = [];
  await run(11);
  expect([details('incident-opened').length, patrol.state.incidents.length]).toEqual([1, 1]);
});

describe('the switch', () => {
  /** Starts a service on a folder. Nothing waits for it to end, as after a kill. */
  function start(path) {
    const patrol = new Patrol({ ...scriptedEngine(), transport: wire()[0], config: configOf() });
    const errors = [];
    onTestFinished(
      keepUnattendedSwitch(patrol, path, { onError: (e) => errors.push(e), onRecovered() {} }),
    );
    return { patrol, errors };
  }

  test('stays as it was left across restarts', async () => {
    const path = folder();
    const first = start(path).patrol;
    expect(first.state.unattended.on).toBe(true);
    first.stop({ by: 'console 10.0.0.2' });
    expect(start(path).patrol.state.unattended.on).toBe(false);
    await vi.waitFor(
      () =>
        expect(start(path).patrol.state.unattended.why).toBe(
          'before the restart, Stop was pressed (console 10.0.0.2)',
        ),
      20_000,
    );
    start(path).patrol.setUnattended(true);
    expect(start(path).patrol.state.unattended.on).toBe(true);
  });

  test('starts off where it could not be kept', () => {
    const disk = join(folder(), 'disk');
    writeFileSync(disk, '');
    const { patrol, errors } = start(join(disk, 'patrol'));
    expect([patrol.state.unattended.on, errors.length]).toEqual([false, 1]);
    rmSync(disk);
    mkdirSync(disk);
    patrol.setUnattended(true);
    patrol.stop();
    expect(start(join(disk, 'patrol')).patrol.state.unattended.on).toBe(false);
  });
});

describe('a simulated patrol', () => {
  /** An engine that reads the truth. `phantom` adds someone who is not there. */
  function truthful({ phantom = false } = {}) {
    let moment;
    const { next } = Simulation.prototype;
    const spy = vi.spyOn(Simulation.prototype, 'next').mockImplementation(async function () {
      moment = await next.call(this);
      // Nothing here looks at the pixels.
      return { ...moment, render: () => numbered(Math.round(20 * moment.time)) };
    });
    onTestFinished(() => spy.mockRestore());
    const now = () => moment;
    const shown = () =>
      now()
        .everyone()
        .filter(({ visible }) => visible() > 0.5);
    const engine = {
      watch: async () => ({
        update: async () => [
          ...shown().map(({ id, box }) => person(id, box)),
          ...(phantom ? [person(99, { x: 300, y: 60 })] : []),
        ],
        close: async () => {},
      }),
      async track(_, picked) {
        const { id } = shown().find(({ box }) => overlap(box, picked) > 0.5) ?? {};
        const result = () => {
          const own = now()
            .everyone()
            .find((each) => each.id === id);
          return { box: own?.box ?? picked, status: 'tracking', confidence: 1 };
        };
        return { result: result(), update: async () => result(), close: async () => {} };
      },
    };
    return engine;
  }

  test('with a perfect engine alerts once, follows the intruder alone, and returns', async () => {
    const report = await flyPatrol(truthful(), { seed: 1, seconds: 55 });
    expect(report).toMatchObject({
      intruders: 1,
      alerted: 1,
      repeats: 0,
      onOutsiders: 0,
      onNothing: 0,
    });
    expect(report).toMatchObject({
      followedOutsider: 0,
      followedNothing: 0,
      departures: 1,
      returns: 1,
    });
    expect(report.following).toBeGreaterThan(5);
  });

  test('counts an alert on no one', async () => {
    const report = await flyPatrol(truthful({ phantom: true }), {
      seed: 1,
      seconds: 5,
      intruders: 0,
    });
    expect(report).toMatchObject({ intruders: 0, onNothing: 1 });
  });
});
