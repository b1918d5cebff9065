import { type Box, overlap } from '../../support/box.js';
import type { ConfigInput } from '../config.js';
import { toPlace } from '../control/geometry.js';
import { Patrol, type PatrolEngine } from '../patrol.js';
import { HOME } from './autopilot.js';
import { isOnTarget } from './operator.js';
import { FRAME_RATE, Simulation, type SimulationOptions } from './simulation.js';
import { isInYard, YARD_CORNERS } from './site.js';
import { wire } from './wire.js';
import type { Moment } from './world.js';

/** The yard as a zone, with the default rule for it and unattended following. */
export const YARD_CONFIG = {
  watch: {
    zones: [{ name: 'Yard', polygon: YARD_CORNERS.map((corner) => toPlace(corner, HOME)) }],
    rules: [{ name: 'Intruder', zones: ['Yard'] }],
  },
  unattended: { zones: ['Yard'] },
} satisfies ConfigInput;

export interface PatrolReport {
  /** Those who showed by more than half, while in the yard, for three seconds in all. */
  intruders: number;
  /** How many of those an incident was opened on. */
  alerted: number;
  /** For each of those, the seconds for which they had shown in the yard by then. */
  delays: number[];
  /** Further incidents on an intruder who had had one. */
  repeats: number;
  /** Incidents on someone who had not been in the yard, and on no one. */
  onOutsiders: number;
  onNothing: number;
  /** Seconds spent following: in all, someone who had not been in the yard, and no one. */
  following: number;
  followedOutsider: number;
  followedNothing: number;
  /** How often the drone left its mission, and how often it came back. */
  departures: number;
  returns: number;
}

const IN_VIEW_SECONDS = 3;

/** Flies an unattended patrol over the yard, on simulated time, and scores it against the truth. */
export async function flyPatrol(
  engine: PatrolEngine,
  { seconds = 60, ...options }: SimulationOptions & { seconds?: number } = {},
): Promise<PatrolReport> {
  const [transport, farEnd] = wire();
  const simulation = new Simulation(farEnd, { config: YARD_CONFIG, intruders: 1, ...options });
  const { clock, config } = simulation;
  const patrol = new Patrol({ engine, transport, config, clock, allowMotion: true });
  const counts = { repeats: 0, onOutsiders: 0, onNothing: 0, departures: 0, returns: 0 };
  const frames = { following: 0, followedOutsider: 0, followedNothing: 0 };
  /** Everyone who has been in the yard: the frames in which they showed there, and by their alert. */
  const entered = new Map<number | undefined, { shown: number; alerted?: number }>();
  let moment: Moment;

  /** Whom a box is on. Where it is on several, the one that it fits best. */
  function whoIs(box: Box) {
    const fit = (each: { box: Box }) => overlap(box, each.box);
    const candidates = moment.everyone().filter((each) => isOnTarget(box, each.box));
    const person = candidates.sort((a, b) => fit(b) - fit(a)).at(0);
    return person && (entered.get(person.id) ?? 'outsider');
  }

  patrol.on('incident', (change, { box }) => {
    if (change !== 'opened') return;
    const who = whoIs(box);
    if (!who) counts.onNothing++;
    else if (who === 'outsider') counts.onOutsiders++;
    else if (who.alerted === undefined) who.alerted = who.shown;
    else counts.repeats++;
  });
  let away = false;
  patrol.on('event', ({ type }) => {
    if (type !== 'mode') return;
    if (away === (patrol.state.phase !== 'watching')) return;
    away = !away;
    counts[away ? 'departures' : 'returns']++;
  });

  function noteTruth(): void {
    for (const { id, position, visible } of moment.everyone()) {
      if (!isInYard(position)) continue;
      const shown = (entered.get(id)?.shown ?? 0) + Number(visible() > 0.5);
      entered.set(id, { ...entered.get(id), shown });
    }
  }

  async function* video() {
    for (let number = 0; clock.now() < seconds; number++) {
      moment = await simulation.next();
      noteTruth();
      // With nothing to track, only the watcher's frames need to be drawn.
      const stride = Math.max(Math.floor(FRAME_RATE / config.watch.rate), 1);
      if (number % stride !== 0 && !patrol.state.target) continue;
      yield moment.render();
      await patrol.idle();
      const { phase, target } = patrol.state;
      if (phase !== 'following' || !target?.box) continue;
      const who = whoIs(target.box);
      frames.following++;
      if (!who) frames.followedNothing++;
      if (who === 'outsider') frames.followedOutsider++;
    }
  }

  await patrol.run(video());
  const seen = [...entered.values()].filter(({ shown }) => shown >= IN_VIEW_SECONDS * FRAME_RATE);
  const delays = seen.flatMap(({ alerted }) => (alerted === undefined ? [] : alerted / FRAME_RATE));
  return {
    ...counts,
    intruders: seen.length,
    alerted: delays.length,
    delays,
    following: frames.following / FRAME_RATE,
    followedOutsider: frames.followedOutsider / FRAME_RATE,
    followedNothing: frames.followedNothing / FRAME_RATE,
  };
}
