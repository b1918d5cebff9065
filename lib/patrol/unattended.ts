import type { Clock } from './clock.js';
import type { Config } from './config.js';
import { depthIn, isInside } from './control/fence.js';
import type { Vector } from './control/geometry.js';
import type { FlightDirector } from './director.js';
import type { Shot } from './frames.js';
import { endsFlight } from './mavlink/autopilots.js';
import type { Vehicle } from './mavlink/vehicle.js';
import type { PickedTarget } from './picked-target.js';
import { flightRefusal } from './situation.js';
import {
  AUTOPILOT,
  type PatrolEvent,
  type PatrolState,
  PILOT,
  type Report,
  SELF,
  UNATTENDED,
} from './state.js';
import { hasStayed, type Match } from './watch/incidents.js';
import type { Pass, Surveillance } from './watch/surveillance.js';

export interface UnattendedHost {
  target(): PickedTarget | undefined;
  pick(shot: Shot, match: Match): void;
  /** Forgets the target, and tells the director nothing. */
  drop(): void;
  report: Report;
}

/** One departure from the mission. */
type Sortie = { incident: string; until: number } & (
  | { stage: 'following' }
  /** The tracker has a pick, and a match must be found under its box. In doubt, any match will do. */
  | { stage: 'confirming' | 'doubting'; deadline: number; identity: number }
  | { stage: 'returning'; why: string }
);

/** Seconds that the tracker has to start, and the detector to confirm its box. */
const CONFIRMING = 5;
/** Seconds for which it follows a box in which the detector sees nothing, as a tracker can cling to scenery. */
const UNDETECTED = 5;
/** Seconds of that after which it picks the incident's object again, if the detector sees it elsewhere. */
const STRAYED = 2;
/** Metres by which a match must be within a zone, since its place is only an estimate. */
const DEPTH = 1;
/** Seconds of an incident's time below which it is not worth leaving the mission. */
const SHORTEST = 2;

/** Standing consent: it picks and consents as an operator would, within the configured limits. */
export class UnattendedFollowing {
  /** Why it is switched off. */
  #off?: string;
  #sortie?: Sortie;
  /** For each open incident that has been picked, when its time runs out. */
  readonly #deadlines = new Map<string, number>();
  /** Only time in a zone after this counts towards a match. */
  #doubted = -Infinity;
  /** When the detector last saw an object in the tracker's box. */
  #detected = -Infinity;
  #onMission = false;

  constructor(
    private readonly director: FlightDirector,
    private readonly vehicle: Vehicle,
    private readonly surveillance: Surveillance,
    private readonly clock: Clock,
    private readonly config: Config,
    private readonly host: UnattendedHost,
  ) {}

  get state(): NonNullable<PatrolState['unattended']> {
    if (this.#off) return { on: false, why: this.#off };
    return { on: true, why: this.#sortie ? undefined : this.#refusal };
  }

  /** Whether the present target is its own. */
  get active(): boolean {
    return this.#sortie !== undefined;
  }

  switchOn(by: string): void {
    if (!this.#off) return;
    this.#off = undefined;
    this.#doubted = this.clock.now();
    this.host.report('unattended-on', by);
  }

  /** A drone that it was flying is left to hold. */
  switchOff(by: string, why: string): void {
    if (this.#off) return;
    this.#off = why;
    if (this.#sortie) {
      this.#leave();
      // After a takeover or a stop there is nothing to end, and its reason is kept.
      if (this.director.isPointing) this.director.handle({ type: 'drop', by });
    }
    this.host.report('unattended-off', by, why);
  }

  /** Call it with every event. */
  hear({ type, by, detail }: PatrolEvent): void {
    if (by === SELF || by === UNATTENDED || by === AUTOPILOT) return;
    if (by === PILOT && type === 'mode') {
      const taken = this.#sortie ?? (this.#onMission && !endsFlight(detail ?? ''));
      if (taken) this.switchOff(by, `the mode was changed to ${detail}`);
    }
    if (by === PILOT && type === 'released') this.switchOff(by, detail ?? 'the pilot took over');
    if (this.#sortie && (type === 'picked' || type === 'consent' || type === 'resumed')) {
      // The target is now the operator's, and this incident is not taken up again.
      this.#deadlines.set(this.#sortie.incident, -Infinity);
      this.#sortie = undefined;
    }
  }

  /** Call it with every pass of the detector. */
  see({ shot, matches, tracked }: Pass): void {
    if (tracked) this.#detected = this.clock.now();
    this.tick();
    for (const id of this.#deadlines.keys()) {
      if (!this.surveillance.incidents.some((open) => open.id === id)) this.#deadlines.delete(id);
    }
    const [sortie, target] = [this.#sortie, this.host.target()];
    if (this.#off || sortie?.stage === 'returning') return;
    const eligible = matches.filter((match) => this.#isEligible(match));
    if (eligible.length === 0) return;
    if (!sortie) return this.#refusal ? undefined : this.#pick(shot, eligible[0]);

    const same = eligible.find(({ incident }) => incident === sortie.incident);
    if (sortie.stage === 'following') {
      if (same && this.clock.now() - this.#detected > STRAYED) this.#pick(shot, same);
      return;
    }
    const current = tracked?.pick === target?.id && tracked?.identity === target?.identity;
    const confirmed = current && eligible.find(({ object }) => object.id === tracked?.object);
    if (confirmed && (!same || same === confirmed)) this.#follow(sortie, confirmed);
    else if (sortie.stage === 'doubting') this.#pick(shot, same ?? eligible[0]);
  }

  tick(): void {
    const { heartbeat } = this.vehicle;
    this.#onMission = heartbeat?.mode === 'mission' && heartbeat.armed && !heartbeat.landing;
    const sortie = this.#sortie;
    if (!sortie) return;
    const [now, target] = [this.clock.now(), this.host.target()];
    const { consent, ended } = this.director.state;
    if (!heartbeat)
      return this.switchOff(SELF, 'the link was lost, so a takeover may have gone unheard');
    if (ended?.cause === 'unsafe') return this.#leave();
    if (sortie.stage === 'returning') return this.#finish(sortie, sortie.why);
    if (!target) return this.#leave();
    const limit = this.#batteryRefusal ?? (now > sortie.until ? 'its time was up' : undefined);
    if (limit) return this.#finish(sortie, limit);

    if (sortie.stage !== 'following') {
      if (target.identity !== sortie.identity) this.#doubt(sortie, target, sortie.deadline);
      if (now > sortie.deadline) this.#finish(sortie, 'no match of a rule confirmed the target');
    } else if (consent !== undefined) {
      const why =
        target.ground && this.#placeRefusal(target.ground.position, -this.config.unattended.margin);
      if (why) this.#finish(sortie, why);
      else if (now - this.#detected > UNDETECTED)
        this.#finish(sortie, 'the detector saw nothing in the box');
    } else if (ended?.cause === 'identity' || ended?.cause === 'found-again') {
      this.#doubt(sortie, target, now + this.config.follow.searchSeconds);
    } else {
      if (ended?.cause !== 'not-found') this.#deadlines.set(sortie.incident, -Infinity);
      this.#finish(sortie, ended?.why ?? 'consent ended');
    }
  }

  /** Why it would not leave the mission now. */
  get #refusal(): string | undefined {
    const { situation, isSettled } = this.director;
    const unfit = flightRefusal(situation) ?? this.#batteryRefusal;
    if (unfit) return unfit;
    if (situation.heartbeat?.mode !== 'mission' || !isSettled)
      return 'the drone is not on its mission';
    return situation.target && "an operator's target is picked";
  }

  get #batteryRefusal(): string | undefined {
    const [{ battery }, { minBattery }] = [this.vehicle.telemetry, this.config.unattended];
    if (battery === undefined) return 'the battery level is unknown';
    return battery < minBattery ? `the battery is below ${minBattery}%` : undefined;
  }

  /** Why a target may not be followed at a position, unless that is `depth` metres into a zone. */
  #placeRefusal(position: Vector, depth: number): string | undefined {
    const { fence } = this.vehicle.telemetry;
    if (fence && !isInside(fence, position)) return 'the target left the fence';
    const inZone = this.surveillance.zones.some(
      (zone) =>
        'ground' in zone &&
        this.config.unattended.zones.includes(zone.name) &&
        depthIn(zone.ground, position) >= depth,
    );
    return inZone ? undefined : 'the target left the zone';
  }

  #isEligible({ object: { kind, position, time }, incident, rule, since }: Match): boolean {
    const fresh = time > this.#doubted && hasStayed(rule, time - Math.max(since, this.#doubted));
    const left = (this.#deadlines.get(incident) ?? Infinity) - this.clock.now();
    const placed = position !== undefined && !this.#placeRefusal(position, DEPTH);
    return fresh && placed && left >= SHORTEST && this.config.unattended.kinds.includes(kind);
  }

  /** Neither one incident nor one sortie gets more than the configured time. */
  #timeFor({ incident }: Match): { incident: string; until: number } {
    const own = this.#deadlines.get(incident) ?? this.clock.now() + this.config.unattended.seconds;
    const until = Math.min(own, this.#sortie?.until ?? Infinity);
    this.#deadlines.set(incident, until);
    return { incident, until };
  }

  #pick(shot: Shot, match: Match): void {
    const deadline = this.clock.now() + CONFIRMING;
    this.#sortie = { ...this.#timeFor(match), stage: 'confirming', deadline, identity: 0 };
    this.host.pick(shot, match);
  }

  #follow(sortie: Sortie, match: Match): void {
    // A refusal may pass, so the next pass asks again.
    if (this.director.state.refusal) return;
    const time = this.#timeFor(match);
    const seconds = Math.ceil(time.until - this.clock.now());
    this.#sortie = { ...sortie, ...time, stage: 'following' };
    this.director.handle({ type: 'follow', by: UNATTENDED, seconds });
  }

  #doubt({ incident, until }: Sortie, { identity }: PickedTarget, deadline: number): void {
    this.#doubted = this.clock.now();
    this.#sortie = { incident, until, stage: 'doubting', deadline, identity };
  }

  /** If the mission cannot be resumed now, the drone holds, and each tick tries again. */
  #finish({ incident, until }: Sortie, why: string): void {
    const returning = (this.#sortie = { incident, until, stage: 'returning', why });
    const refusal = this.director.handle({ type: 'finish', why });
    // A listener to its events may have given an order.
    if (this.#sortie !== returning) return;
    this.host.drop();
    if (!refusal) this.#sortie = undefined;
  }

  #leave(): void {
    this.#sortie = undefined;
    this.host.drop();
  }
}
