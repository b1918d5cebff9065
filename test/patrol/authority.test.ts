import fc from 'fast-check';
import { expect, test } from 'vitest';
import { advance, consentOf, WATCHING } from '../../lib/patrol/authority.js';
import { parseConfig } from '../../lib/patrol/index.js';
import { ARDUPILOT, PX4 } from '../../lib/patrol/mavlink/autopilots.js';
import { describeMode } from '../../lib/patrol/mavlink/heartbeat.js';

const PILOTS_MODE = 5;
const CONSENT_SECONDS = 6;
const weighted = (weights) =>
  fc.oneof(
    ...Object.entries(weights).map(([name, weight]) => ({ weight, arbitrary: fc.constant(name) })),
  );

const happenings = weighted({
  ...{ tick: 8, heard: 14, obey: 10, lose: 1, deny: 1, pick: 3, follow: 9 },
  ...{ stop: 1, resume: 1, drop: 1, withdraw: 1, 'gimbal-taken': 1, identity: 1, hide: 1, show: 3 },
  ...{ pilot: 1, guided: 1, mission: 1, hold: 1, failsafe: 1, landing: 1, unlink: 1 },
  ...{ hazard: 1, forbid: 1, calm: 8 },
});
const flights = fc.record({
  autopilot: fc.constantFrom(ARDUPILOT, PX4),
  onLoss: fc.constantFrom('hold', 'resume'),
  script: fc.array(fc.tuple(happenings, fc.constantFrom(0, 0.04, 0.04, 0.1, 0.3, 1.3)), {
    minLength: 30,
    maxLength: 90,
  }),
});

/** Plays events against an autopilot that obeys late, or never, and a pilot who acts at any time. */
function play({ autopilot, onLoss, script }) {
  const config = parseConfig({
    follow: { onLoss, consentSeconds: CONSENT_SECONDS, searchSeconds: 1 },
  });
  const drone = { customMode: autopilot.modes.mission, failsafe: false, landing: false };
  const [inFlight, steps] = [[], []];
  let state = WATCHING;
  let facts = { now: 0, config, height: 20 };
  let [picks, showing] = [0, true];
  const change = (more) => void (facts = { ...facts, ...more });
  const select = (customMode) => void (drone.customMode = customMode);
  const silent = {
    obey: () => inFlight.length > 0 && select(autopilot.modes[inFlight.shift()]),
    lose: () => inFlight.shift(),
    pilot: () => select(PILOTS_MODE),
    guided: () => select(autopilot.modes.guided),
    mission: () => select(autopilot.modes.mission),
    hold: () => select(autopilot.modes.hold),
    failsafe: () => (drone.failsafe = true),
    landing: () => (drone.landing = true),
    hide: () => (showing = false),
    show: () => (showing = true),
    identity: () =>
      facts.target && change({ target: { ...facts.target, identity: facts.target.identity + 1 } }),
    hazard: () => change({ hazard: 'a hazard' }),
    forbid: () => change({ forbidden: 'a ban' }),
    calm() {
      change({ hazard: undefined, forbidden: undefined });
      Object.assign(drone, { failsafe: false, landing: false });
      if (drone.customMode === PILOTS_MODE) select(autopilot.modes.mission);
    },
  };

  for (const [name, seconds] of [['heard', 0], ...script, ['end', 0.1]]) {
    const now = facts.now + seconds;
    change({ now });
    if (name in silent) {
      silent[name]();
      continue;
    }
    if (name === 'deny' && !inFlight.shift()) continue;
    if (name === 'pick') change({ target: { id: ++picks, identity: 0, seen: -Infinity } });
    if (name === 'stop' || name === 'drop') change({ target: undefined });
    if (name === 'unlink') change({ heartbeat: undefined });
    if (name === 'heard') {
      const mode = describeMode(autopilot, drone.customMode);
      change({ heartbeat: { ...drone, ...mode, autopilot, armed: true, freshUntil: now + 0.25 } });
    }
    if (facts.target) {
      const seen = showing ? now : facts.target.seen;
      change({ target: { ...facts.target, seen, tracked: showing, inSight: showing } });
    }
    const type = { unlink: 'heard', deny: 'mode-refused' }[name] ?? name;
    const before = Object.freeze(state);
    const step = advance(before, { type, by: 'test', why: 'a test', situation: facts });
    const of = (kind) => step.effects.filter((effect) => effect.type === kind);
    const requests = of('request').map(({ mode }) => mode);
    inFlight.push(...requests);
    state = step.state;
    steps.push({
      ...{ type, facts, before, state, requests },
      obeyed: of('refuse').length === 0,
      setpoints: of('fly').length > 0,
      moves: of('fly').some(({ how }) => how === 'follow'),
      points: of('gimbal').some(({ how }) => how === 'point'),
    });
  }
  return steps;
}

/** `check` counts the steps that put it to the test, so that it cannot pass for want of them. */
function always(check) {
  let tested = 0;
  fc.assert(
    fc.property(flights, (flight) => void (tested += check(play(flight), flight))),
    { seed: 14, numRuns: 1500 },
  );
  expect(tested).toBeGreaterThan(100);
}

const ensure = (holds, what) => holds || expect.unreachable(what);

test('nothing moves without a standing consent for this very pick and identity', () => {
  always((steps) => {
    let given;
    for (const { type, facts, obeyed, moves, requests, state } of steps) {
      const { now, target, heartbeat, hazard, forbidden } = facts;
      if (type === 'follow' && obeyed) given = { ...target, until: now + CONSENT_SECONDS };
      const ends = ['pick', 'stop', 'drop', 'withdraw', 'gimbal-taken', 'end'].includes(type);
      if (ends || (type === 'resume' && obeyed) || !heartbeat || hazard || forbidden)
        given = undefined;
      const stands =
        given &&
        given.id === target?.id &&
        given.identity === target.identity &&
        now <= given.until;
      ensure(stands || !consentOf(state), 'a consent outlived its grounds');
      ensure(stands || !requests.includes('guided'), 'Guided was asked for without consent');
      ensure(!moves || (stands && target.inSight && heartbeat.mode === 'guided'), 'it moved');
    }
    return steps.filter(({ moves }) => moves).length;
  });
});

test('a mode is asked for only on a fresh report, and never over a pilot, a failsafe or a landing', () => {
  always((steps) => {
    const asking = steps.filter(({ requests }) => requests.length > 0);
    for (const { type, facts, requests } of asking) {
      const { mode, failsafe, landing, freshUntil } = facts.heartbeat;
      ensure(type === 'heard' || (type === 'end' && facts.now <= freshUntil), 'a stale mode');
      ensure(mode && !failsafe && !landing, 'someone else has the drone');
      ensure(!facts.forbidden || String(requests) === 'hold', 'motion is forbidden');
    }
    return asking.length;
  });
});

test('after a change of mode that it did not ask for, it sends nothing until it is told to', () => {
  always((steps) => {
    const asked = {};
    let [takeovers, drone, camera] = [0, false, false];
    for (const { type, facts, before, obeyed, setpoints, points, requests } of steps) {
      const [last, { heartbeat, now }] = [before.heard, facts];
      const changed = last && heartbeat && last.customMode !== heartbeat.customMode;
      if (changed && !(now - asked[heartbeat.mode] <= 5)) {
        takeovers += Number(before.phase !== 'watching');
        drone = camera = true;
      }
      if (['follow', 'stop', 'resume'].includes(type) && obeyed) drone = false;
      if (type === 'pick' || (type === 'follow' && obeyed)) camera = false;
      ensure(!drone || (!setpoints && requests.length === 0), 'it fought for the drone');
      ensure(!camera || !points, 'it fought for the gimbal');
      for (const mode of requests) asked[mode] = now;
    }
    return takeovers;
  });
});

test('the mission is resumed only when told to, or as configured after a search in vain', () => {
  always((steps, { onLoss }) => {
    let allowed = false;
    for (const { type, obeyed, state, requests } of steps) {
      if (['stop', 'follow'].includes(type) && obeyed) allowed = false;
      if (type === 'resume' && obeyed) allowed = true;
      if (onLoss === 'resume' && state.ended?.cause === 'not-found') allowed = true;
      ensure(allowed || !requests.includes('mission'), 'the mission was resumed unasked');
    }
    return steps.filter(({ requests }) => requests.includes('mission')).length;
  });
});
