import fc from 'fast-check';
import { common, minimal } from 'node-mavlink';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { length, level, subtract, toMetres } from '../../lib/patrol/control/geometry.js';
import { parseConfig, Patrol } from '../../lib/patrol/index.js';
import { Link } from '../../lib/patrol/mavlink/link.js';
import { HOME } from '../../lib/patrol/sim/autopilot.js';
import { DroneView, onLand } from '../../lib/patrol/sim/camera.js';
import { PICTURE } from '../../lib/patrol/sim/simulation.js';
import { wire } from '../../lib/patrol/sim/wire.js';
import { denoised } from '../../lib/patrol/watch/denoise.js';
import { isWithin } from '../../lib/patrol/watch/hours.js';
import { Incidents, MOST_OPEN } from '../../lib/patrol/watch/incidents.js';
import { boxAround } from '../../lib/support/box.js';
import { Random } from '../../lib/support/random.js';
import { KestrelError } from '../../lib/support/errors.js';
import { fixedCamera, person, rig, scriptedEngine } from './rig.js';

const corners = (...points) => points.map(([x, y]) => ({ x, y }));
/** The right half of the picture, from x = 100. */
const GATE = { name: 'Gate', picture: corners([0.5, 0], [1, 0], [1, 1], [0.5, 1]) };
const gate = (rule = {}, watch = {}) => ({
  watch: { zones: [GATE], rules: [{ name: 'Entry', zones: ['Gate'], ...rule }], ...watch },
});
const [INSIDE, OUTSIDE] = [
  { x: 120, y: 40 },
  { x: 60, y: 40 },
];

describe('on a fixed camera', () => {
  test('a stay in a zone opens one incident, which closes once they have gone', async () => {
    const { patrol, show, opened, closed, events } = fixedCamera(gate({ staySeconds: 2 }));
    await show(3, person(1, OUTSIDE));
    await show(2, person(1, INSIDE));
    expect(opened).toEqual([]);
    await show(0.1, person(1, INSIDE));
    expect(opened).toMatchObject([{ rule: 'Entry', zone: 'Gate', kind: 'person', box: INSIDE }]);
    const [{ id }] = opened;
    expect(id).toMatch(/^\d{8}T\d{6}Z-[0-9a-f]{8}$/);
    await show(20, person(1, INSIDE), person(2, OUTSIDE));
    expect(patrol.state).toMatchObject({
      autopilot: false,
      zones: [GATE],
      incidents: [{ id, seen: { uptime: 25.1 } }],
      objects: [
        { id: 1, zones: ['Gate'], incident: id },
        { id: 2, zones: [], incident: undefined },
      ],
    });
    await show(9.9);
    expect(closed).toEqual([]);
    await show(0.2);
    expect([opened.length, closed]).toMatchObject([1, [{ id, why: 'it was no longer seen' }]]);
    expect(events.filter(({ incident }) => incident === id)).toMatchObject([
      { type: 'incident-opened', detail: 'Entry: person in Gate' },
      { type: 'incident-closed' },
    ]);
  });

  test.each([
    ['another kind', person(1, INSIDE, { kind: 'vehicle' })],
    ['a weak detection', person(1, INSIDE, { confidence: 0.2 })],
    ['a box that is only predicted', person(1, INSIDE, { status: 'uncertain' })],
    ['someone whose feet are outside', person(1, { x: 85, y: 40, width: 28 })],
  ])('%s opens nothing', async (_, object) => {
    const { show, opened } = fixedCamera(gate());
    await show(3, object);
    expect(opened).toEqual([]);
  });

  test('feet below the picture count as in a zone that reaches its edge', async () => {
    const { show, opened } = fixedCamera(gate());
    await show(1.5, person(1, { x: 120, y: 80 }));
    expect(opened).toHaveLength(1);
  });

  test('leaving the zone starts the stay again, and a loss only pauses it', async () => {
    const { show, opened } = fixedCamera(gate({ staySeconds: 3 }));
    await show(2.5, person(1, INSIDE));
    await show(0.1, person(1, OUTSIDE));
    await show(2, person(1, INSIDE));
    await show(5);
    await show(0.9, person(2, INSIDE));
    expect(opened).toEqual([]);
    await show(0.5, person(2, INSIDE));
    expect(opened).toHaveLength(1);
  });

  test('brief tracks in one place do not add up to a stay', async () => {
    const { show, opened } = fixedCamera(gate());
    for (let id = 0; id < 10; id++) await show(0.5, person(id, INSIDE));
    expect(opened).toEqual([]);
  });

  test('a new track after a short loss continues the incident, and after a long one does not', async () => {
    const { show, opened, closed } = fixedCamera(gate());
    await show(2, person(1, INSIDE));
    await show(4);
    await show(15, person(2, { x: 170, y: 40 }));
    expect([opened.length, closed.length]).toEqual([1, 0]);
    await show(11);
    await show(2, person(3, { x: 170, y: 40 }));
    expect([opened.length, closed.length]).toEqual([2, 1]);
  });

  test('someone whose id changes and then changes back has one incident', async () => {
    const { show, opened } = fixedCamera(gate());
    await show(3, person(1, INSIDE));
    await show(0.4, person(2, INSIDE));
    await show(3, person(1, INSIDE));
    expect(opened).toHaveLength(1);
  });

  test('someone too far away, or who was there already, is another intruder', async () => {
    const far = fixedCamera(gate());
    await far.show(2, person(1, { x: 105, y: 5 }));
    await far.show(2, person(2, { x: 185, y: 70 }));
    expect(far.opened).toHaveLength(2);

    const beside = fixedCamera(gate());
    await beside.show(3, person(1, { x: 105, y: 40 }), person(2, { x: 85, y: 40 }));
    await beside.show(2, person(2, { x: 105, y: 40 }));
    expect(beside.opened).toHaveLength(2);
  });

  test('two boxes on one person, and two rules for them, make one incident', async () => {
    const config = gate();
    config.watch.rules.push({ name: 'Anywhere' });
    const { show, opened } = fixedCamera(config);
    await show(3, person(1, INSIDE), person(2, { x: 121, y: 43 }));
    expect(opened).toMatchObject([{ rule: 'Entry' }]);
  });

  test('a crowd opens a bounded number of incidents, and that is said', async () => {
    const { patrol, show, opened } = fixedCamera({ watch: { rules: [{ name: 'All' }] } });
    const box = (i) => ({ x: 10 * (i % 20), y: 20 * Math.floor(i / 20) });
    await show(2, ...Array.from({ length: 100 }, (_, i) => person(i, box(i))));
    expect([opened.length, patrol.state.warnings]).toEqual([
      MOST_OPEN,
      [expect.stringMatching(/64/)],
    ]);
  });

  test.each([
    ['2027-01-01T13:30:00Z', 1],
    ['2027-01-01T20:59:00Z', 1],
    ['2027-01-01T21:00:00Z', 0],
    ['2027-01-02T13:30:00Z', 0],
  ])("a rule's hours are in its time zone: at %s, %i incidents", async (now, count) => {
    vi.useFakeTimers({ now: new Date(now), toFake: ['Date'] });
    onTestFinished(() => void vi.useRealTimers());
    const hours = [{ from: '22:00', to: '06:00', days: ['fri'] }];
    const { show, opened } = fixedCamera(gate({ hours }, { timeZone: 'Asia/Tokyo' }));
    await show(2, person(1, INSIDE));
    expect(opened).toHaveLength(count);
  });

  test('the end closes every incident before the last event', async () => {
    const { show, video, done, closed, events } = fixedCamera(gate());
    await show(2, person(1, INSIDE));
    video.end();
    expect(await done).toBeUndefined();
    expect(closed).toMatchObject([{ why: 'the video ended' }]);
    expect(events.slice(-2)).toMatchObject([{ type: 'incident-closed' }, { type: 'ended' }]);
  });

  test('an object is picked by its id, on the frame that it was seen in', async () => {
    const { patrol, script, show, opened, events } = fixedCamera(gate({}, { rate: 2 }));
    await show(2.3, person(7, INSIDE));
    patrol.pickObject(7);
    await show(0.2, person(7, INSIDE));
    expect(script.picks).toMatchObject([{ frame: 21, target: INSIDE }]);
    expect(events.find(({ type }) => type === 'picked').incident).toBe(opened[0].id);
    expect(patrol.state.target).toMatchObject({ status: 'tracking', incident: opened[0].id });
    expect(() => patrol.pickObject(8)).toThrow(/no longer in view/);
  });

  test.each([
    [[], undefined],
    [[{ name: 'Anyone' }], { code: 'MODEL_INVALID' }],
  ])('a model with no detector fails only rules: %j', async (rules, failure) => {
    const watch = () => Promise.reject(new KestrelError('MODEL_INVALID', 'no detector'));
    const engine = { ...scriptedEngine().engine, watch };
    const { show, video, done } = fixedCamera({ watch: { rules } }, { engine });
    await show(0.3);
    video.end();
    expect(await done).toEqual(failure && expect.objectContaining(failure));
  });

  test('what needs an autopilot is refused', () => {
    const { engine } = scriptedEngine();
    const zones = [{ name: 'Yard', centre: HOME, radius: 10 }];
    expect(() => new Patrol({ engine, config: { watch: { zones } } })).toThrow(/"Yard".*--mavlink/);
    expect(() => new Patrol({ engine, allowMotion: true })).toThrow(/--allow-motion needs/);
  });
});

describe('from a drone', () => {
  const yard = (centre) => ({
    watch: {
      zones: [{ name: 'Yard', centre, radius: 12 }],
      rules: [{ name: 'In', zones: ['Yard'] }],
    },
  });

  test('an object is placed on the ground, and is in a zone by that place', async () => {
    const { patrol, script, moment, run } = await rig({ config: yard(HOME) });
    script.objects = () => [person(1, moment().box), person(2, { x: 620, y: 2 })];
    await run(2);
    const { objects, incidents } = patrol.state;
    const error = subtract(toMetres(objects[0].place, HOME), moment().position);
    expect(length(level(error))).toBeLessThan(0.5);
    expect([objects.map(({ zones }) => zones), incidents.length]).toEqual([[['Yard'], []], 1]);
  });

  test.each([
    ['walks', 0.4, 1],
    ['stands', 0.4, 0],
    ['stands', 0.7, 1],
  ])(
    'an object that %s, with a confidence of %f, opens %i incidents',
    async (how, confidence, count) => {
      const { patrol, sim, script, moment, run } = await rig({ config: yard(HOME) });
      // The drone flies on, so what stands on the ground moves in the picture.
      const standing = () => {
        const view = new DroneView(
          { ...PICTURE, fieldOfView: 60 },
          sim.copter.position,
          sim.copter.camera,
        );
        return boxAround(view.toFrame(onLand([0, 5, 0]), 15), 10, 20);
      };
      script.objects = () => [
        person(1, how === 'walks' ? moment().box : standing(), { confidence }),
      ];
      await run(4);
      expect(patrol.state).toMatchObject({
        objects: [{ zones: ['Yard'] }],
        incidents: { length: count },
      });
    },
  );

  test('without telemetry no zone on the ground matches, and that is said', async () => {
    const { patrol, script, moment, faults, run } = await rig({ config: yard(HOME) });
    faults.deaf = (id) => id === common.GlobalPositionInt.MSG_ID;
    await run(1);
    script.objects = () => [person(1, moment().box)];
    await run(2);
    expect(patrol.state).toMatchObject({
      incidents: [],
      warnings: [expect.stringMatching(/not watched/)],
    });
  });

  test('watching slows while the drone follows', async () => {
    const { script, run, follow } = await rig();
    const passesIn = async (seconds) => {
      script.passes = [];
      await run(seconds);
      return script.passes.length;
    };
    expect(await passesIn(2)).toBe(10);
    await follow();
    expect(await passesIn(2)).toBe(4);
  });

  test("a program's own boxes reach the tracker and the rules, and consent stands", async () => {
    const { patrol, script, moment, run, follow, listen } = await rig({ config: yard(HOME) });
    await follow();
    const [sent, boxes] = [listen(), new Map()];
    script.passes = [];
    let late;
    patrol.on('view', ({ shot }) => {
      // The detector takes a frame's time to answer.
      if (late) patrol.addDetections([{ box: late.box, score: 0.8 }], { frame: late.id });
      late = { id: shot.id, box: moment().box };
      boxes.set(shot.id + 1, late.box);
    });
    await run(2);
    expect([patrol.state.phase, patrol.state.target.id, sent('mode')]).toEqual([
      'following',
      1,
      [],
    ]);
    expect(sent('setpoint').filter(({ still }) => still)).toEqual([]);
    expect(script.detections.length).toBeGreaterThan(35);
    for (const { frame, detections } of script.detections) {
      const [[{ box }], truth] = [detections, boxes.get(frame)];
      expect(Math.hypot(box.x - truth.x, box.y - truth.y)).toBeLessThan(3);
    }
    const kinds = script.passes.slice(1).map(({ detections }) => detections?.[0].kind);
    expect([...new Set(kinds)]).toEqual(['person']);
    expect(() => patrol.addDetections([{ box: late.box, score: 80 }])).toThrow(
      /detections.0.score/,
    );
  });
});

describe('a ground station', () => {
  function station(config) {
    const [transport, far] = wire();
    const link = new Link(far);
    const heard = { texts: [], streams: [], flags: [] };
    link.on(common.StatusText, ({ text, id }) =>
      heard.texts.push({ id, bytes: Buffer.from(text, 'latin1') }),
    );
    link.on(common.VideoStreamInformation, (message) => heard.streams.push(message));
    link.on(common.CameraInformation, ({ flags }) => heard.flags.push(flags));
    return { ...fixedCamera(config, { transport }), link, heard };
  }

  test('is sent whole characters with no markup, and again when it comes back', async () => {
    const name = `<img src=x>${'北門'.repeat(12)}`;
    const { show, link, heard, opened } = station({ watch: { rules: [{ name }] } });
    await show(1.2, person(1, INSIDE));
    const chunks = heard.texts.splice(0);
    expect(chunks.map(({ id, bytes }) => [id, bytes.length < 50])).toEqual([
      [1, false],
      [1, false],
      [1, true],
    ]);
    const [
      {
        id,
        opened: { time },
      },
    ] = opened;
    expect(chunks.map(({ bytes }) => bytes.toString().trimEnd()).join('')).toBe(
      `Kestrel (img src=x)${'北門'.repeat(12)}: person ${time.slice(11, 19)}Z (${id.slice(-4)})`,
    );
    for (const count of [3, 0]) {
      link.beat(190, minimal.MavType.GCS);
      await show(1, person(1, INSIDE));
      expect(heard.texts.splice(0)).toHaveLength(count);
    }
  });

  test('is told of the video stream, and can ask again', async () => {
    const { patrol, show, link, heard } = station({});
    const stream = { width: 1280, height: 720, frameRate: 15, bitRate: 2e6 };
    patrol.announceStream({ uri: 'udp://127.0.0.1:5600', ...stream });
    link.send(190, common.CommandLong, {
      command: 512,
      _param1: 269,
      targetSystem: 1,
      targetComponent: 100,
    });
    await show(0.1);
    patrol.announceStream(undefined);
    await show(0.1);
    const expected = { type: 1, uri: '5600', resolutionH: 1280, framerate: 15, hfov: 60, count: 1 };
    expect(heard.streams).toMatchObject([expected, expected]);
    expect(heard.flags.map((flags) => flags & common.CameraCapFlags.HAS_VIDEO_STREAM)).toEqual([
      256, 0,
    ]);
  });
});

test.each([
  ['gray', 1],
  ['rgb', 3],
  ['nv12', 1.5],
])('only a noisy %s frame is smoothed for the detector', (format, bytes) => {
  const random = new Random(1);
  const frameWith = (noise) => {
    const data = Uint8Array.from(
      { length: 64 * 64 * bytes },
      () => 100.5 + random.between(-noise, noise),
    );
    return { data, width: 64, height: 64, format };
  };
  const [clean, noisy] = [frameWith(3), frameWith(12)];
  expect(denoised(clean)).toBe(clean);
  const row = format === 'rgb' ? 192 : 64;
  const error = ({ data }) =>
    Math.hypot(...[...data.subarray(row, 60 * row)].map((level) => level - 100));
  const before = error(noisy);
  expect(error(denoised(noisy)) / before).toBeCloseTo(0.41, 1);
  expect(error(noisy)).toBe(before);
});

test('hours that pass midnight belong to the day on which they begin', () => {
  const hours = { from: '22:00', to: '06:00', days: ['sun'] } as const;
  const at = (day, time) => isWithin(hours, { day, time });
  expect([at(6, '22:00'), at(0, '05:59'), at(0, '06:00'), at(6, '05:00'), at(0, '23:00')]).toEqual([
    true,
    true,
    false,
    false,
    false,
  ]);
});

test('however tracks come and go, each incident opens once, closes once, and has one object', () => {
  const [rule] = parseConfig(gate({ staySeconds: 0.5 })).watch.rules;
  const object = fc.record({ id: fc.nat(7), x: fc.nat(300), inside: fc.boolean() });
  const pass = fc.tuple(
    fc.constantFrom(0.1, 0.5, 2),
    fc.uniqueArray(object, { selector: ({ id }) => id }),
  );
  let total = 0;
  const property = fc.property(fc.array(pass, { minLength: 20 }), (passes) => {
    const incidents = new Incidents(3, (uptime) => ({ uptime, time: new Date(0).toISOString() }));
    let time = 0;
    for (const [step, objects] of passes) {
      time += step;
      const observed = objects.map(({ id, x, inside }) => ({
        ...person(id, { x, y: 0 }),
        time,
        zones: inside ? ['Gate'] : [],
      }));
      const ids = incidents.pass(time, observed, [rule]).map(({ incident }) => incident);
      expect(new Set(ids).size).toBe(ids.length);
      incidents.expire(time);
    }
    incidents.expire(time + 4);
    const stories = new Map();
    for (const [change, { id }] of incidents.takeChanges())
      stories.set(id, (stories.get(id) ?? '') + change[0]);
    for (const story of stories.values()) expect(story).toMatch(/^os*c$/);
    total += stories.size;
  });
  fc.assert(property, { seed: 15, numRuns: 100 });
  expect(total).toBeGreaterThan(100);
});

test.each([
  [gate({ zones: ['Gat'] }), /watch.rules.0.zones: watch.zones has no zone named "Gat"/],
  [gate({ name: 'a\u001b[2Jb' }), /rules.0.name: expected one line/],
  [gate({ hours: [{ from: '9:00', to: '17:00' }] }), /HH:MM/],
  [gate({}, { timeZone: 'Mars/Olympus' }), /watch.timeZone/],
  [gate({}, { rate: 0 }), /rules need a rate/],
  [gate({}, { zones: [GATE, GATE] }), /each name only once/],
  [gate({}, { zones: [{ name: 'Gate', radius: 5 }] }), /one of polygon/],
  [
    gate({}, { zones: [{ name: 'Gate', picture: corners([0, 0], [640, 0], [0, 360]) }] }),
    /picture.1.x/,
  ],
  [{ ...gate(), unattended: { zones: ['Gate'] } }, /not a zone on the ground/],
  [
    { watch: { zones: [{ name: 'Y', centre: HOME, radius: 9 }] }, unattended: { zones: ['Y'] } },
    /no rule watches "Y"/,
  ],
  [{ alerts: { webhook: { url: 'ftp://host' } } }, /webhook.url: expected an address/],
  [{ alerts: { mqtt: { url: 'mqtt://host', topic: 'a/#' } } }, /no # or \+/],
])('a wrong rule or receiver is refused: %#', (config, message) => {
  expect(() => parseConfig(config)).toThrow(message);
});
