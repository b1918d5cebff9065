import { centreOf } from '../../support/box.js';
import type { TrackerMaker } from '../tracker-loop.js';
import { Patrol } from '../patrol.js';
import { isOnTarget, Operator, PLAIN_VIEW } from './operator.js';
import { FRAME_RATE, PICTURE, Simulation, type SimulationOptions } from './simulation.js';
import { wire } from './wire.js';
import type { Moment } from './world.js';

export interface FlightReport {
  /** The target was being followed in the last frame in which that could be asked. */
  endedRight: boolean;
  /** The longest run of seconds spent following a box that was not on the target. */
  followedWrong: number;
  /** The same for the status `tracking`, followed or not. */
  trackedWrong: number;
  /** The share of frames since the pick with the target in the middle third, across and down. */
  centred: number;
  /** The share of those frames spent following. */
  following: number;
  /** How many times following began. */
  starts: number;
  /** How many times the operator chose among alternatives. */
  choices: number;
  /** How many times consent was given after the first. Renewing one that stands does not count. */
  freshConsents: number;
}

/** The end is not judged within these seconds of cover: time to find the target, and to consent. */
const GRACE = 3;

/** The longest run of frames for which something held, in seconds. */
function longest(frames: boolean[]): number {
  let run = 0;
  return frames.reduce((most, held) => Math.max(most, (run = held ? run + 1 : 0)), 0) / FRAME_RATE;
}

/** Where the target's centre is from the picture's, as a share of the way to the nearest edge. */
function offCentre({ box }: Moment): number {
  if (!box) return Infinity;
  const { x, y } = centreOf(box);
  return Math.max(Math.abs((2 * x) / PICTURE.width - 1), Math.abs((2 * y) / PICTURE.height - 1));
}

/** Flies the service through a simulation, on simulated time, and scores it against the truth. */
export async function fly(
  engine: TrackerMaker,
  { seconds = 120, ...options }: SimulationOptions & { seconds?: number } = {},
): Promise<FlightReport> {
  const [transport, farEnd] = wire();
  const usual = { fence: { radius: 1000 }, watch: { rate: 0 } };
  const simulation = new Simulation(farEnd, { config: usual, ...options });
  const { clock, config } = simulation;
  const patrol = new Patrol({ engine, transport, config, clock, allowMotion: true });
  const operator = new Operator(patrol);
  const log: { centred: boolean; following: boolean; wrong: boolean }[] = [];
  let [starts, consents, endedRight, coveredAt] = [0, 0, false, -Infinity];
  patrol.on('event', ({ type, detail }) => {
    if (type === 'following') starts++;
    if (type === 'consent' && detail?.startsWith('given')) consents++;
  });

  function score(moment: Moment): void {
    const { target, phase } = patrol.state;
    if (!target?.box) return;
    const right = isOnTarget(target.box, moment.box);
    const [off, following] = [offCentre(moment), phase === 'following'];
    log.push({ centred: off <= 1 / 3, following, wrong: target.status === 'tracking' && !right });
    // A target that has left the picture is no excuse.
    if (off < 1 && moment.visible() < PLAIN_VIEW) coveredAt = moment.time;
    if (moment.time - coveredAt > GRACE) endedRight = right && following;
  }

  async function* frames() {
    while (clock.now() < seconds) {
      const moment = await simulation.next();
      yield moment.render();
      await patrol.idle();
      score(moment);
      operator.watch(moment);
      await patrol.idle();
    }
  }

  await patrol.run(frames());
  const share = (key: 'centred' | 'following') =>
    log.filter((frame) => frame[key]).length / (log.length || 1);
  return {
    endedRight,
    followedWrong: longest(log.map(({ wrong, following }) => wrong && following)),
    trackedWrong: longest(log.map(({ wrong }) => wrong)),
    centred: share('centred'),
    following: share('following'),
    starts,
    choices: operator.choices,
    freshConsents: Math.max(consents - 1, 0),
  };
}
