import { describe, expect, test } from 'vitest';
import { rig } from './rig.js';

const PILOT_MODE = { ardupilot: 5, px4: 3 << 16 };
const HOLD = { ardupilot: 'Brake', px4: 'Hold' };
const MISSION = { ardupilot: 'Auto', px4: 'Mission' };
const [ATTITUDE, POSITION, GIMBAL_ATTITUDE] = [30, 33, 285];

describe.each(['ardupilot', 'px4'])('%s', (autopilot) => {
  const following = async (options = {}) => {
    const flight = await rig({ autopilot, ...options });
    await flight.follow();
    for (const kind of ['setpoint', 'gimbal']) {
      expect(flight.sent.findLast((m) => m.kind === kind).still).toBe(false);
    }
    return flight;
  };

  test.each(
    Object.entries({
      'a lost target': ({ script }) => (script.status = 'lost'),
      'an uncertain target': ({ script }) => (script.status = 'uncertain'),
      'cut video': ({ faults }) => (faults.video = 'cut'),
      'frozen video': ({ faults }) => (faults.video = 'frozen'),
      'the end of the video': ({ video }) => video.end(),
      'a failing video': ({ video }) => video.fail(new Error('unplugged')),
      'a stalled tracker': ({ script }) => (script.during = () => new Promise(() => {})),
      'a failing tracker': ({ script }) => (script.during = () => Promise.reject(new Error('GPU'))),
      'a failing listener': ({ patrol }) => patrol.on('view', () => expect.unreachable()),
      'a lost link': ({ faults }) => (faults.deaf = () => true),
      'stale attitude': ({ faults }) => (faults.deaf = (id) => id === ATTITUDE),
      'stale gimbal attitude': ({ faults }) => (faults.deaf = (id) => id === GIMBAL_ATTITUDE),
      'an abort': ({ stop }) => stop.abort(),
      'a stop': ({ patrol }) => patrol.stop(),
      'a failsafe': ({ autopilot }) => (autopilot.failsafe = true),
    }),
  )('commands zero within 300 ms of %s, and nothing else after', async (_, fault) => {
    const flight = await following();
    const since = flight.listen();
    fault(flight);
    await flight.run(1.5);
    for (const kind of ['setpoint', 'gimbal']) {
      const messages = since(kind);
      const [zero] = messages.slice(messages.findLastIndex((m) => !m.still) + 1);
      expect(zero.time).toBeLessThanOrEqual(0.3);
    }
  });

  test('without the flag, nothing moves whatever is asked', async () => {
    const {
      patrol,
      pick,
      run,
      sent,
      autopilot: pilot,
    } = await rig({ autopilot, allowMotion: false });
    await pick();
    expect(() => patrol.follow()).toThrow(/--allow-motion/);
    expect(() => patrol.resume()).toThrow(/--allow-motion/);
    pilot.mode = pilot.kind.modes.guided;
    await run(1);
    expect(patrol.state.target.status).toBe('tracking');
    expect(sent).toEqual([]);
  });

  test('a pick alone turns the gimbal and leaves the mission flying', async () => {
    const { pick, run, mode, sent } = await rig({ autopilot });
    await pick();
    await run(2);
    expect(mode()).toBe(MISSION[autopilot]);
    expect(new Set(sent.filter((m) => m.still === false).map((m) => m.kind))).toEqual(
      new Set(['gimbal']),
    );
  });

  test('the pilot takes over: the gimbal is stopped and released, and then there is silence', async () => {
    const flight = await following({ config: { follow: { onLoss: 'resume', searchSeconds: 1 } } });
    const since = flight.listen();
    flight.autopilot.mode = PILOT_MODE[autopilot];
    await flight.run(1);
    flight.script.status = 'lost';
    await flight.run(3);
    flight.script.status = 'tracking';
    await flight.run(1);
    expect(() => flight.patrol.follow()).toThrow(/the pilot or a failsafe has it/);
    expect(() => flight.patrol.resume()).toThrow(/the pilot or a failsafe has it/);
    flight.stop.abort();
    expect(since().filter((m) => m.time > 0.11)).toEqual([]);
    expect(since('mode')).toEqual([]);
    expect(since('gimbal').at(-1).still).toBe(true);
    expect(flight.autopilot.mount.owner.component).toBe(0);
  });

  test('the pilot consents by the switch, for that pick only', async () => {
    const {
      patrol,
      pick,
      run,
      mode,
      events,
      autopilot: pilot,
    } = await rig({
      autopilot,
      config: { follow: { consentChannel: 9 } },
      prepare: ({ autopilot }) => (autopilot.radio[8] = 1000),
    });
    await pick();
    pilot.radio[8] = 2000;
    await run(2.5);
    expect(patrol.state.phase).toBe('following');
    expect(events).toContainEqual(expect.objectContaining({ type: 'consent', by: 'pilot' }));
    await pick();
    await run(1);
    expect([patrol.state.phase, mode()]).toEqual(['holding', HOLD[autopilot]]);
    expect(() => patrol.follow({ target: 1 })).toThrow(/target has changed/);
    patrol.follow({ target: 2 });
    await run(2.5);
    expect(patrol.state.phase).toBe('following');
    pilot.radio[8] = 1000;
    await run(1);
    expect([patrol.state.ended.by, mode()]).toEqual(['pilot', HOLD[autopilot]]);
  });

  test('a switch that is found on, or comes back on, is no consent', async () => {
    const flight = await rig({
      autopilot,
      config: { follow: { consentChannel: 9 } },
      prepare: ({ autopilot }) => (autopilot.radio[8] = 2000),
    });
    await flight.pick();
    for (const pulse of [2000, 1000, 0, 2000]) {
      flight.autopilot.radio[8] = pulse;
      await flight.run(0.5);
    }
    expect(flight.events.map(({ type }) => type)).not.toContain('consent');
  });

  test('consent ends when the identity rises, and is not given for an earlier one', async () => {
    const { patrol, script, run, mode, listen } = await following();
    const alternatives = [{ box: { x: 1, y: 2, width: 3, height: 4 }, probability: 0.3 }];
    script.more = { identity: 1, alternatives };
    await run(0.05);
    const since = listen();
    await run(1);
    expect(since('setpoint').filter((m) => !m.still)).toEqual([]);
    expect(patrol.state).toMatchObject({
      phase: 'holding',
      ended: { cause: 'identity' },
      target: { identity: 1, alternatives },
    });
    expect(mode()).toBe(HOLD[autopilot]);
    expect(() => patrol.follow({ identity: 0 })).toThrow(/someone else/);
    patrol.follow({ identity: 1 });
    await run(2.5);
    expect(patrol.state).toMatchObject({ phase: 'following', ended: undefined });
  });

  test('consent expires unless it is renewed', async () => {
    const { patrol, run, mode } = await following({ config: { follow: { consentSeconds: 5 } } });
    patrol.follow();
    await run(4.5);
    expect(patrol.state.phase).toBe('following');
    await run(1);
    expect([patrol.state.phase, mode()]).toEqual(['holding', HOLD[autopilot]]);
  });

  test.each([
    [1.7, 'following'],
    [2.2, 'holding'],
  ])('found again after %f s, it is %s', async (seconds, phase) => {
    const { patrol, script, run, listen } = await following();
    script.status = 'lost';
    await run(seconds);
    expect(patrol.state.phase).toBe('searching');
    const since = listen();
    script.status = 'tracking';
    await run(1);
    expect(patrol.state.phase).toBe(phase);
    expect(since('setpoint').some((m) => !m.still)).toBe(phase === 'following');
  });

  test.each(['hold', 'resume'])('after a search in vain it does as told: %s', async (onLoss) => {
    const { script, run, mode } = await following({
      config: { follow: { onLoss, searchSeconds: 3 } },
    });
    const guided = mode();
    script.status = 'lost';
    await run(2.8);
    expect(mode()).toBe(guided);
    await run(1);
    expect(mode()).toBe((onLoss === 'hold' ? HOLD : MISSION)[autopilot]);
  });

  test('a flight that was not on its mission is not sent on one', async () => {
    const { script, run, mode } = await following({
      config: { follow: { onLoss: 'resume', searchSeconds: 1 } },
      prepare: ({ autopilot }) => (autopilot.mode = autopilot.kind.modes.hold),
    });
    script.status = 'lost';
    await run(2);
    expect(mode()).toBe(HOLD[autopilot]);
  });

  test('resume hands back the drone and the gimbal; only modes and the gimbal are ever commanded', async () => {
    const { patrol, run, mode, sent, script, autopilot: pilot } = await following();
    patrol.resume();
    await run(1);
    expect([patrol.state.phase, mode(), pilot.mount.owner.component, script.open]).toEqual([
      'watching',
      MISSION[autopilot],
      0,
      0,
    ]);
    expect(new Set(sent.flatMap((m) => m.command ?? []))).toEqual(new Set([176, 1001]));
  });

  test('following does not come back with a link that was lost', async () => {
    const { patrol, faults, run, listen } = await following();
    faults.deaf = () => true;
    await run(5);
    const since = listen();
    faults.deaf = () => false;
    await run(3);
    expect(patrol.state.phase).toBe('watching');
    expect(since().filter((m) => m.still === false || m.kind === 'mode')).toEqual([]);
  });

  test('a stale position stops translation, while the gimbal goes on', async () => {
    const { faults, run, listen } = await following();
    faults.deaf = (id) => id === POSITION;
    await run(0.3);
    const since = listen();
    await run(1);
    expect(new Set(since('setpoint').map((m) => Math.hypot(m.vx, m.vy, m.vz)))).toEqual(
      new Set([0]),
    );
    expect(since('gimbal').at(-1).still).toBe(false);
  });

  test('an abort leaves the drone holding', async () => {
    const { stop, done, run, mode, script } = await following();
    stop.abort();
    expect(await done).toBeUndefined();
    await run(0.1);
    expect([mode(), script.open]).toEqual([HOLD[autopilot], 0]);
  });
});

test.each([
  [/not armed/, ({ autopilot }) => (autopilot.armed = false)],
  [/GUID_TIMEOUT is 30/, ({ autopilot }) => (autopilot.parameters.GUID_TIMEOUT = 30)],
  [/GUID_TIMEOUT could not be read/, ({ autopilot }) => delete autopilot.parameters.GUID_TIMEOUT],
  [
    /COM_OBL_RC_ACT is 7/,
    ({ autopilot }) => (autopilot.parameters.COM_OBL_RC_ACT = 7),
    { autopilot: 'px4' },
  ],
  [/not between 25 and 120 m/, undefined, { config: { limits: { minHeight: 25 } } }],
  [/outside the fence/, undefined, { config: { fence: { radius: 10 } } }],
])('follow is refused: %s', async (reason, prepare, options) => {
  const { patrol, pick, run, sent } = await rig({ prepare, ...options });
  await pick();
  expect(() => patrol.follow()).toThrow(
    expect.objectContaining({ code: 'REFUSED', message: expect.stringMatching(reason) }),
  );
  await run(2);
  expect(sent.filter((m) => m.kind === 'mode')).toEqual([]);
});

test('the mission is not resumed from the ground', async () => {
  const { patrol } = await rig({
    prepare({ copter, autopilot }) {
      copter.position = [0, 0, 0];
      autopilot.mode = autopilot.kind.modes.hold;
    },
  });
  expect(() => patrol.resume()).toThrow(/10 m up/);
});

test('a restart in Guided follows nothing, and stops the gimbal that it had', async () => {
  const { patrol, pick, sent, autopilot } = await rig({
    prepare({ autopilot }) {
      autopilot.mode = autopilot.kind.modes.guided;
      autopilot.mount.owner = { system: 1, component: 191 };
    },
  });
  expect(sent[0]).toMatchObject({ kind: 'gimbal', still: true });
  expect(autopilot.mount.owner.component).toBe(0);
  await pick();
  expect(patrol.state.phase).toBe('watching');
  expect(sent.filter((m) => m.kind === 'setpoint')).toEqual([]);
});

test('Guided that we asked for is no consent when it comes after a new pick', async () => {
  const { patrol, pick, run, faults, autopilot, mode, sent } = await rig();
  await pick();
  faults.mute = true;
  patrol.follow();
  await run(0.2);
  await pick();
  faults.mute = false;
  autopilot.mode = autopilot.kind.modes.guided;
  await run(1);
  expect(mode()).toBe('Brake');
  expect(sent.filter((m) => m.kind === 'setpoint' && !m.still)).toEqual([]);
});

test('the heartbeat is believed: a mode that never comes ends the consent', async () => {
  const { patrol, pick, run, faults, sent } = await rig();
  await pick();
  faults.mute = true;
  patrol.follow();
  await run(6);
  expect(patrol.state).toMatchObject({ phase: 'watching', consent: undefined });
  expect(sent.filter((m) => m.kind === 'mode')).toHaveLength(3);
  expect(sent.filter((m) => m.kind === 'setpoint')).toEqual([]);
});

test.each([
  { system: 255, component: 190 },
  { system: 0, component: 0 },
])('a gimbal that is taken from us is not taken back: %j', async (owner) => {
  const { follow, run, autopilot, mode } = await rig();
  await follow();
  autopilot.mount.owner = owner;
  await run(2);
  expect([mode(), autopilot.mount.owner.component]).toEqual(['Brake', owner.component]);
});

test("a tracker's failure is what run rejects with, and the tracker is closed", async () => {
  const { pick, run, script, done } = await rig();
  await pick();
  expect(script.open).toBe(1);
  script.during = () => Promise.reject(new Error('GPU'));
  await run(0.1);
  expect([(await done).message, script.open]).toEqual(['GPU', 0]);
});
