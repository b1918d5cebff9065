// Flies the service against the real firmware. docs/patrol-firmware.md says how to run it.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { common } from 'node-mavlink';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { Engine } from '../../lib/index.js';
import {
  add,
  DEGREE,
  headingOf,
  inverse,
  compose,
  length,
  level,
  pitchOf,
  rotate,
  subtract,
  toMetres,
  toPlace,
  wrap,
} from '../../lib/patrol/control/geometry.js';
import { Patrol, Signing } from '../../lib/patrol/index.js';
import { openUdp } from '../../lib/patrol/mavlink/transport.js';
import { HOME } from '../../lib/patrol/sim/autopilot.js';
import { DroneView } from '../../lib/patrol/sim/camera.js';
import { isOnTarget } from '../../lib/patrol/sim/operator.js';
import { FRAME_RATE, PICTURE } from '../../lib/patrol/sim/simulation.js';
import { World } from '../../lib/patrol/sim/world.js';
import { CHANNEL, Firmware, KEY, MODE } from './firmware.js';
import { folder, frameQueue, numbered, scriptedEngine } from './rig.js';

const BINARY = process.env.KESTREL_ARDUCOPTER;
const LONG = 1_800_000;
const LATENCY = 0.1;
const [ATTITUDE, POSITION, SET_ATTITUDE] = [30, 33, 282];
const { MavCmd } = common;
const EASTWARDS = [[MavCmd.NAV_WAYPOINT, [0, 3000, -20]]];
const degreesBetween = (a, b) =>
  (2 * Math.acos(Math.min(Math.abs(compose(inverse(a), b)[0]), 1))) / DEGREE;
const measured = (what, value) => console.log(`${what}: ${value.toFixed(2)}`);

test.skipIf(BINARY)('the flights with the real firmware', (context) => {
  const why = 'KESTREL_ARDUCOPTER does not name an arducopter simulator binary';
  // A reporter may only count what is skipped.
  process.stderr.write(`Skipped the flights with the real firmware: ${why}\n`);
  context.skip(why);
});

function airborne(parameters) {
  const firmware = new Firmware();
  beforeAll(async () => {
    await firmware.boot(BINARY, parameters);
    await firmware.upload(EASTWARDS);
    await firmware.takeOff(20);
    console.log(`ArduCopter ${firmware.version}`);
  }, LONG);
  afterAll(() => firmware.close());
  return firmware;
}

/** Starts a service on a signed link. Without an engine, its tracker reads the true box. */
async function serve(firmware, { config = {}, engine, signing } = {}) {
  const { clock } = firmware;
  const udp = await openUdp('127.0.0.1', firmware.companionPort, true);
  const faults = { deaf: (_id) => false, mute: (_id) => false, video: 'live' };
  const transport = {
    send: (bytes) => faults.mute(bytes.readUIntLE(7, 3)) || udp.send(bytes),
    set newReader(make) {
      udp.newReader = () => (bytes, answer) =>
        !faults.deaf(bytes.readUIntLE(7, 3)) && make()(bytes, answer);
    },
  };
  let [moment, scene, count] = [undefined, undefined, 0];
  const scripted = scriptedEngine(() => moment.box);
  const patrol = new Patrol({
    engine: engine ?? scripted.engine,
    transport,
    clock,
    allowMotion: true,
    signing: signing ?? new Signing(KEY, clock),
    config: { fence: { radius: 5000 }, ...config, camera: { latency: LATENCY } },
  });
  const events = [];
  patrol.on('event', (event) => events.push(event));
  const [stop, video] = [new AbortController(), frameQueue()];
  void patrol.run(video.frames, { signal: stop.signal });
  let closed;
  const close = () => (closed ??= (stop.abort(), udp.close()));
  onTestFinished(close);

  /** Sets a walker off from the middle of the picture. */
  function placeWalker() {
    const { position, camera } = firmware.pose;
    const ray = rotate(camera, [1, 0, 0]);
    const origin = add(position, ray, -position[2] / ray[2]);
    scene = { origin, began: clock.now(), world: new World(1, 'day'), exposed: [] };
  }

  async function film() {
    const [{ origin, began, world, exposed }, { position, camera }] = [scene, firmware.pose];
    const time = clock.now() - began;
    if (!(time - exposed.at(-1)?.time < 0.9 / FRAME_RATE)) {
      const from = subtract(position, origin);
      const view = new DroneView({ ...PICTURE, fieldOfView: 60 }, from, camera);
      exposed.push(world.momentAt(time, view, from));
    }
    if (time - exposed[0].time < 0.9 * LATENCY) return;
    moment = exposed.shift();
    if (faults.video === 'live') count++;
    if (faults.video === 'cut') return;
    const deliver = async (frame) => {
      video.give({ ...frame, time: undefined });
      await new Promise(setImmediate);
    };
    if (!engine) return deliver(numbered(count));
    await firmware.paused(() => deliver(moment.render()).then(() => patrol.idle()));
  }

  const until = (done, seconds, each = (_) => {}) =>
    firmware.until(done, seconds, async () => (await film(), each(moment)));
  function run(seconds, each?) {
    const end = clock.now() + seconds;
    return until(() => clock.now() >= end, Infinity, each);
  }
  async function aim() {
    placeWalker();
    await run(0.3);
    return moment.box;
  }
  async function pick() {
    patrol.pick(await aim());
    await until(() => !patrol.state.refusal, 10);
  }
  async function follow() {
    await pick();
    patrol.follow();
    await until(() => patrol.state.phase === 'following', 3);
    await run(2.5);
  }
  async function chase() {
    await follow();
    await until(() => firmware.pose.speed > 1.2, 10);
  }
  placeWalker();
  await until(() => patrol.state.refusal === 'no target is picked', 10);
  await run(1);
  const target = () => add(moment.position, scene.origin);
  const { script } = scripted;
  return {
    patrol,
    script,
    faults,
    events,
    stop,
    close,
    until,
    run,
    aim,
    pick,
    follow,
    chase,
    target,
  };
}

/** The drone on its mission, with the camera ahead and 35° down, and a new service. */
async function onMission(firmware, options?) {
  firmware.command(MavCmd.DO_GIMBAL_MANAGER_PITCHYAW, -35, 0, NaN, NaN);
  await firmware.setMode(MODE.auto);
  return serve(firmware, options);
}

const ownerOf = (firmware) => firmware.heard.GimbalManagerStatus.primaryControlCompid;

/** The degrees by which the camera turns in a second. */
async function cameraDrift(firmware, { run }) {
  const before = firmware.pose.camera;
  await run(1);
  return degreesBetween(before, firmware.pose.camera);
}

describe.runIf(BINARY)('ArduCopter, with two stabilised gimbals', { timeout: LONG }, () => {
  const firmware = airborne({ MNT2_TYPE: 7, SERVO12_FUNCTION: 12, SERVO13_FUNCTION: 13 });

  test('the real tracker follows a rendered walker at the stand-off, then holds and resumes', async () => {
    const engine = await Engine.open();
    onTestFinished(() => engine.close());
    const { patrol, run, follow, target } = await onMission(firmware, { engine });
    expect(patrol.state.warnings).toEqual([expect.stringMatching(/gimbals 1 and 2/)]);
    await follow();
    await run(6);
    const [distances, errors, right] = [[], [], []];
    await run(6, ({ box }) => {
      const { ground, box: claimed } = patrol.state.target;
      distances.push(length(level(subtract(target(), firmware.pose.position))));
      if (ground) errors.push(length(subtract(toMetres(ground, HOME), target())));
      right.push(patrol.state.phase === 'following' && isOnTarget(claimed, box));
    });
    measured('least distance, m', Math.min(...distances));
    measured('greatest distance, m', Math.max(...distances));
    measured("greatest error in the target's place, m", Math.max(...errors));
    expect(right.filter(Boolean).length / right.length).toBeGreaterThan(0.9);
    expect(Math.max(...distances.map((metres) => Math.abs(metres - 20)))).toBeLessThan(3);
    expect(Math.max(...errors)).toBeLessThan(3);
    expect(patrol.stop()).toEqual({ holding: true });
    await run(3);
    expect([firmware.mode, firmware.pose.speed < 0.5]).toEqual([MODE.brake, true]);
    patrol.resume();
    await run(1);
    expect(firmware.mode).toBe(MODE.auto);
  });

  test("a ground station's pick comes through the autopilot, and its go-to is no consent", async () => {
    const { patrol, run, aim, events } = await onMission(firmware);
    const { x, y, width, height } = await aim();
    const corners = [x / 640, y / 360, (x + width) / 640, (y + height) / 360];
    firmware.commandTo(100, MavCmd.CAMERA_TRACK_RECTANGLE, ...corners);
    await run(1.5);
    expect(patrol.state.target.status).toBe('tracking');
    const place = add(firmware.pose.position, [12, 0, 0]);
    await firmware.goTo(place);
    await run(1);
    expect(patrol.stop()).toMatchObject({ holding: false, why: expect.stringMatching(/Guided/) });
    await run(11);
    expect(events.map(({ type }) => type)).not.toContain('consent');
    measured('distance from the go-to, m', length(subtract(firmware.pose.position, place)));
    expect(length(subtract(firmware.pose.position, place))).toBeLessThan(2);
  });

  test.each([
    ['at once', false],
    ['only after the mount has turned to its default', true],
  ])('the target is kept on leaving Auto, if the gimbal hears from us %s', async (when, late) => {
    const { patrol, run, pick, until, faults } = await onMission(firmware);
    const away = [];
    for (let entry = 0; entry < 8; entry++) {
      firmware.command(MavCmd.DO_GIMBAL_MANAGER_PITCHYAW, -45, 80, NaN, NaN);
      await run(0.3 + entry / 70);
      await pick();
      const { camera } = firmware.pose;
      const turned = () => degreesBetween(camera, firmware.pose.camera) > 30;
      faults.mute = (id) => late && id === SET_ATTITUDE;
      patrol.follow();
      await until(() => (late ? turned() : firmware.mode === MODE.guided), 2);
      faults.mute = () => false;
      let [last, seconds] = [firmware.clock.now(), 0];
      await run(1, () => {
        if (turned()) seconds += firmware.clock.now() - last;
        last = firmware.clock.now();
      });
      away.push(seconds);
      patrol.resume();
      await until(() => firmware.mode === MODE.auto, 2);
    }
    measured(`longest time off the target, hearing ${when}, s`, Math.max(...away));
    expect(Math.max(...away)).toBeLessThan(0.4);
  });

  test('the mission resumes with the camera as it was found, and not locked', async () => {
    const { patrol, run, follow } = await onMission(firmware);
    await follow();
    patrol.resume();
    await run(2);
    const { camera, heading } = firmware.pose;
    expect(Math.abs(wrap(headingOf(camera) - heading)) / DEGREE).toBeLessThan(3);
    expect(pitchOf(camera) / DEGREE).toBeCloseTo(-35, 0);
    const { flags } = firmware.heard.GimbalDeviceAttitudeStatus;
    expect([flags & common.GimbalDeviceFlags.YAW_LOCK, ownerOf(firmware)]).toEqual([0, 0]);
  });

  test('the RC switch gives consent, and takes it back', async () => {
    const config = { follow: { consentChannel: CHANNEL.consent } };
    const { patrol, run, pick } = await onMission(firmware, { config });
    await pick();
    firmware.radio[CHANNEL.consent - 1] = 2000;
    await run(1.5);
    expect([patrol.state.phase, firmware.mode]).toEqual(['following', MODE.guided]);
    firmware.radio[CHANNEL.consent - 1] = 1000;
    await run(1);
    expect(firmware.mode).toBe(MODE.brake);
  });

  test('Stop holds a mission', async () => {
    const { patrol, run } = await onMission(firmware);
    expect(patrol.stop()).toEqual({ holding: true });
    await run(3);
    expect([patrol.state.phase, firmware.mode]).toEqual(['holding', MODE.brake]);
    expect(firmware.pose.speed).toBeLessThan(0.5);
  });

  const takeGimbal = () => firmware.command(MavCmd.DO_GIMBAL_MANAGER_CONFIGURE, -2, -2, -1, -1);
  test.each([
    ['a lost target', MODE.guided, ({ script }) => (script.status = 'lost')],
    ['frozen video', MODE.guided, ({ faults }) => (faults.video = 'frozen')],
    [
      'a stalled tracker',
      MODE.guided,
      ({ script }) => (script.during = () => new Promise(() => {})),
    ],
    ['a stale attitude', MODE.guided, ({ faults }) => (faults.deaf = (id) => id === ATTITUDE)],
    ['a stale position', MODE.guided, ({ faults }) => (faults.deaf = (id) => id === POSITION)],
    ['a lost link', MODE.guided, ({ faults }) => (faults.deaf = () => true)],
    ['a new identity', MODE.brake, ({ script }) => (script.more = { identity: 1 })],
    ['another controller of the gimbal', MODE.brake, takeGimbal],
    ['a signal', MODE.brake, ({ stop }) => stop.abort()],
    ["the pilot's switch", MODE.loiter, () => (firmware.radio[CHANNEL.mode - 1] ^= 1000 ^ 1300)],
  ])('the drone stops on %s', async (what, mode, fault) => {
    const flight = await onMission(firmware);
    await flight.chase();
    const { position, speed } = firmware.pose;
    fault(flight);
    await flight.run(4.5);
    measured(
      `stop from ${speed.toFixed(1)} m/s on ${what}, m`,
      length(subtract(firmware.pose.position, position)),
    );
    expect([firmware.mode, firmware.pose.speed < 0.4]).toEqual([mode, true]);
    if (what !== 'a stale position') expect(await cameraDrift(firmware, flight)).toBeLessThan(2);
  });

  test('the drone stops short of the fence', async () => {
    await firmware.setMode(MODE.brake);
    const centre = firmware.pose.position;
    const fence = { centre: toPlace(centre, HOME), radius: 14 };
    const flight = await onMission(firmware, { config: { fence, follow: { standOff: 8 } } });
    await flight.follow();
    let furthest = 0;
    await flight.run(8, () => {
      furthest = Math.max(furthest, length(level(subtract(firmware.pose.position, centre))));
    });
    measured('room left to the fence, m', 14 - furthest);
    expect([flight.patrol.state.phase, furthest > 9, furthest < 13]).toEqual([
      'following',
      true,
      true,
    ]);
  });

  test('a stick takes the gimbal, and the drone holds', async () => {
    const { patrol, run, follow } = await onMission(firmware);
    await follow();
    onTestFinished(() => void (firmware.radio[CHANNEL.gimbal - 1] = 1500));
    firmware.radio[CHANNEL.gimbal - 1] = 1700;
    await run(2);
    expect([firmware.mode, patrol.state.ended.why]).toEqual([
      MODE.brake,
      'a stick moved the gimbal',
    ]);
    const { camera, heading } = firmware.pose;
    expect(wrap(headingOf(camera) - heading) / DEGREE).toBeGreaterThan(60);
  });

  test('killed, it stops by the time-out; restarted after 75 s, it links and stops the gimbal', async () => {
    const [keyFile, timeFile] = ['key', 'time'].map((name) => join(folder(), name));
    writeFileSync(keyFile, KEY.toString('hex'));
    const first = await Signing.open(keyFile, timeFile, firmware.clock);
    const killed = await onMission(firmware, { signing: first });
    await killed.chase();
    // The computer's date does not keep the firmware's pace, so the next run's time starts here.
    await first.save();
    const signing = await Signing.open(keyFile, timeFile, firmware.clock);
    const verdicts = vi.spyOn(signing, 'judge');
    const { position, speed } = firmware.pose;
    killed.faults.mute = () => true;
    await killed.close();
    await killed.run(8);
    measured(
      `stop from ${speed.toFixed(1)} m/s on a kill, m`,
      length(subtract(firmware.pose.position, position)),
    );
    expect([firmware.pose.speed < 0.4, ownerOf(firmware)]).toEqual([true, 191]);
    await killed.run(67);
    const flight = await serve(firmware, { signing });
    expect(verdicts.mock.results[0].value).toBe('behind');
    expect([flight.patrol.state.phase, ownerOf(firmware)]).toEqual(['watching', 0]);
    expect(await cameraDrift(firmware, flight)).toBeLessThan(1);
  });

  test('a refused mode is reported from its acknowledgement', async () => {
    const { patrol, run, pick, events } = await onMission(firmware);
    // Bit 4 of this parameter keeps Guided from ground stations and companions.
    firmware.set('FLTMODE_GCSBLOCK', 1 << 4);
    onTestFinished(() => firmware.set('FLTMODE_GCSBLOCK', 0));
    await pick();
    patrol.follow();
    await run(0.5);
    expect([firmware.mode, patrol.state.ended.cause]).toEqual([MODE.auto, 'refused']);
    expect(events).toContainEqual(expect.objectContaining({ type: 'refused', by: 'autopilot' }));
  });

  test("a failsafe's Return is not interrupted, even by Stop", async () => {
    const { patrol, run, follow } = await onMission(firmware);
    await follow();
    firmware.set('SIM_RC_FAIL', 1);
    onTestFinished(() => firmware.set('SIM_RC_FAIL', 0));
    await run(3);
    expect([patrol.state.phase, patrol.stop().holding]).toEqual(['watching', false]);
    await run(1);
    expect([firmware.mode, ownerOf(firmware)]).toEqual([MODE.rtl, 0]);
  });
});

describe.runIf(BINARY)('ArduCopter, with a servo mount in 8 m/s of wind', { timeout: LONG }, () => {
  const firmware = airborne({ MNT1_TYPE: 1, SIM_WIND_SPD: 8, SIM_WIND_DIR: 90, SIM_WIND_T: 1 });

  test('the target is placed where it is', async () => {
    const { patrol, run, follow, target } = await onMission(firmware);
    await follow();
    await run(3);
    const errors = [];
    await run(8, () => {
      const { ground } = patrol.state.target;
      if (ground) errors.push(length(subtract(toMetres(ground, HOME), target())));
    });
    const mean = errors.reduce((sum, error) => sum + error) / errors.length;
    measured("mean error in the target's place, m", mean);
    expect([patrol.state.phase, mean < 3]).toEqual(['following', true]);
  });

  test("Stop does not interrupt a mission's landing", async () => {
    await firmware.setMode(MODE.brake);
    await firmware.upload([[MavCmd.NAV_LAND, level(firmware.pose.position)]]);
    const { patrol, run, until } = await serve(firmware);
    await firmware.setMode(MODE.auto);
    await until(() => /landing/.test(patrol.state.refusal), 30);
    expect(patrol.stop()).toEqual({ holding: false, why: expect.stringMatching(/landing/) });
    await run(1);
    expect(firmware.mode).toBe(MODE.auto);
  });
});
