import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { common } from 'node-mavlink';
import { expect, onTestFinished } from 'vitest';
import { systemClock } from '../../lib/patrol/clock.js';
import { Patrol } from '../../lib/patrol/index.js';
import { ARDUPILOT } from '../../lib/patrol/mavlink/autopilots.js';
import { Link } from '../../lib/patrol/mavlink/link.js';
import { openUdp } from '../../lib/patrol/mavlink/transport.js';
import { SimulatedAutopilot } from '../../lib/patrol/sim/autopilot.js';
import { Copter } from '../../lib/patrol/sim/copter.js';
import { SimulatedClock } from '../../lib/patrol/sim/clock.js';
import { PICTURE, Simulation } from '../../lib/patrol/sim/simulation.js';
import { wire } from '../../lib/patrol/sim/wire.js';

export function folder() {
  const path = mkdtempSync(join(tmpdir(), 'kestrel-patrol-'));
  onTestFinished(() => rmSync(path, { recursive: true, force: true }));
  return path;
}

/** A grey frame that carries its own number. */
export function numbered(number: number, { width, height } = PICTURE) {
  const data = Buffer.alloc(width * height, 90);
  data.writeUInt32LE(number);
  return { data, width, height, format: 'gray' as const };
}

export const numberOf = (frame) => Buffer.from(frame.data).readUInt32LE();

/** Stands in for the engine. Its trackers say what `script` holds, and note the frames they get. */
export function scriptedEngine(boxOf = (given) => given) {
  const script = {
    status: 'tracking',
    more: {},
    during: undefined,
    picks: [],
    open: 0,
    objects: [],
    passes: [],
  };
  const engine = {
    /** `script.objects` is a list, or a function that gives one. */
    watch: async () => ({
      async update(frame, { detections }) {
        script.passes.push({ frame: numberOf(frame), detections });
        return typeof script.objects === 'function' ? script.objects() : script.objects;
      },
      close: async () => {},
    }),
    async track(frame, target) {
      const pick = { frame: numberOf(frame), target, updates: [] };
      const given = { width: 10, height: 20, ...target };
      const result = () => ({
        box: boxOf(given),
        status: script.status,
        confidence: 0.9,
        recoveries: 0,
        ...script.more,
      });
      script.picks.push(pick);
      script.detections = [];
      await script.during?.();
      script.open++;
      return {
        result: result(),
        async update(next, { detections }) {
          pick.updates.push(numberOf(next));
          if (detections) script.detections.push({ frame: numberOf(next), detections });
          await script.during?.();
          return result();
        },
        close: async () => void script.open--,
      };
    },
  };
  return { engine, script };
}

/** Frames that a test hands over one at a time. */
export function frameQueue() {
  let deliver;
  const next = () => new Promise((resolve, reject) => (deliver = { resolve, reject }));
  return {
    frames: { [Symbol.asyncIterator]: () => ({ next }) },
    give: (value) => deliver.resolve({ value }),
    end: () => deliver.resolve({ done: true }),
    fail: (error) => deliver.reject(error),
  };
}

const isZero = (...values) => values.every((value) => value === 0);

/** The service and a simulated drone on simulated time, with a tracker that reads the truth. */
export async function rig({
  allowMotion = true,
  prepare = (_) => {},
  settle = 1.5,
  ...options
} = {}) {
  const [near, far] = wire();
  const faults = { deaf: (_id) => false, mute: false, video: 'live' };
  const sim = new Simulation(
    {
      ...far,
      set newReader(make) {
        far.newReader = make;
      },
      send: (bytes) => faults.deaf(bytes.readUIntLE(7, 3)) || far.send(bytes),
    },
    options,
  );
  const { clock, config } = sim;
  prepare(sim);

  const sent = [];
  const tap = { send() {}, close: async () => {} };
  const spy = new Link(tap);
  const note = (kind, still) => (message) =>
    sent.push({ kind, time: clock.now(), still: still?.(message), ...message });
  spy.on(
    common.SetPositionTargetLocalNed,
    note('setpoint', (m) => isZero(m.vx, m.vy, m.vz, m.yawRate)),
  );
  spy.on(
    common.GimbalManagerSetAttitude,
    note('gimbal', (m) => isZero(m.angularVelocityY, m.angularVelocityZ)),
  );
  spy.on(
    common.CommandLong,
    (m) => [511, 512].includes(m.command) || note(m.command === 176 ? 'mode' : 'command')(m),
  );
  const send = near.send;
  const read = tap.newReader();
  near.send = (bytes) => (read(bytes), faults.mute || send(bytes));

  let moment;
  const { engine, script } = scriptedEngine(() => moment.box);
  const patrol = new Patrol({ engine, transport: near, config, clock, allowMotion });
  const events = [];
  patrol.on('event', (event) => events.push(event));
  const stop = new AbortController();
  const video = frameQueue();
  const done = patrol.run(video.frames, { signal: stop.signal }).catch((error) => error);
  onTestFinished(() => stop.abort());

  let count = 0;
  async function run(seconds, each = (_) => {}) {
    for (const end = clock.now() + seconds - 1e-6; clock.now() < end;) {
      moment = await sim.next();
      if (faults.video === 'live') count++;
      if (faults.video !== 'cut') video.give(numbered(count));
      await new Promise(setImmediate);
      each(moment);
    }
  }
  async function pick() {
    patrol.pick(moment.box);
    await run(0.5);
  }
  async function follow() {
    await pick();
    patrol.follow();
    await run(4);
    expect(patrol.state.phase).toBe('following');
  }
  /** Starts to note what is sent. */
  function listen() {
    const [from, began] = [sent.length, clock.now()];
    return (...kinds) =>
      sent
        .slice(from)
        .filter((m) => !kinds.length || kinds.includes(m.kind))
        .map((m) => ({ ...m, time: m.time - began }));
  }
  await run(settle);
  const { autopilot } = sim;
  const mode = () => autopilot.kind.modeName(autopilot.mode);
  const inject = (bytes) => near.newReader()(bytes);
  return {
    sim,
    moment: () => moment,
    autopilot,
    mode,
    inject,
    patrol,
    script,
    faults,
    sent,
    events,
    stop,
    done,
    video,
    run,
    pick,
    follow,
    listen,
  };
}

/** What a watcher says of a person. */
export const person = (id, box, more = {}) => ({
  id,
  kind: 'person',
  box: { width: 10, height: 20, ...box },
  status: 'tracking',
  confidence: 0.9,
  ...more,
});

/** The service on a camera with no autopilot: ten frames of 200×100 in each simulated second. */
export function fixedCamera(config, options = {}) {
  const clock = new SimulatedClock();
  const { engine, script } = scriptedEngine();
  const watch = { rate: 10, ...config.watch };
  const patrol = new Patrol({ engine, config: { ...config, watch }, clock, ...options });
  const [events, opened, closed] = [[], [], []];
  patrol.on('event', (event) => events.push(event));
  patrol.on('incident', (change, incident) => ({ opened, closed })[change]?.push(incident));
  const [stop, video] = [new AbortController(), frameQueue()];
  const done = patrol.run(video.frames, { signal: stop.signal }).catch((error) => error);
  onTestFinished(() => stop.abort());
  let count = 0;
  /** Shows these objects for some seconds. */
  async function show(seconds, ...objects) {
    script.objects = objects;
    for (let left = Math.round(seconds * 10); left > 0; left--) {
      await clock.advance(0.1);
      video.give(numbered(++count, { width: 200, height: 100 }));
      await new Promise(setImmediate);
    }
  }
  return { patrol, script, clock, events, opened, closed, video, done, show };
}

/** The service on the real clock, with a new frame every 50 ms until the test ends. */
export function livePatrol(options, frameOf = numbered) {
  const patrol = new Patrol(options);
  const stop = new AbortController();
  async function* frames() {
    for (let number = 0; ; number++) {
      yield frameOf(number);
      await sleep(50);
    }
  }
  const done = patrol.run(frames(), { signal: stop.signal });
  onTestFinished(async () => {
    stop.abort();
    await done;
    await options.transport?.close();
  });
  return patrol;
}

/** A simulated autopilot on the real clock, listening on a loopback port. */
export async function liveAutopilot(kind = ARDUPILOT) {
  const radio = await openUdp('127.0.0.1', 0, true);
  const link = new Link(radio);
  const copter = new Copter([0, 0, -20], 0, { mount: 'gimbal', tilt: 45 });
  const autopilot = new SimulatedAutopilot(link, systemClock, kind, copter, [[50, 0, -20]]);
  const stop = systemClock.every(0.02, () => (copter.step(0.02, [0, 0, 0]), autopilot.step()));
  onTestFinished(() => (stop(), link.close(), radio.close()));
  return { url: `udp://127.0.0.1:${radio.port}`, autopilot, link };
}
