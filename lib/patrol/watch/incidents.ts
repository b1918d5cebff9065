import { type Box, coveredShare, travelBetween } from '../../support/box.js';
import type { Kind } from '../../tracker/index.js';
import { length, level, type Place, subtract, type Vector } from '../control/geometry.js';
import { incidentId } from '../incident-id.js';
import type { Incident, IncidentChange, PlacedObject, Stamp } from '../state.js';
import type { Rule } from './settings.js';

/** Where something was, at a time on the service's clock. */
export interface Fix {
  time: number;
  box: Box;
  position?: Vector;
  place?: Place;
}

/** An object in one pass of the detector. */
export type Observed = Fix & Omit<PlacedObject, 'incident'>;

/** An object that matches a rule in this pass. */
export interface Match {
  object: Observed;
  incident: string;
  rule: Rule;
  /** From when this very track has been where the rule applies. */
  since: number;
}

/** The seconds for which a track has been seen where a rule applies, and since when. */
interface Stay {
  seconds: number;
  since?: number;
  /** The seconds of the tracks that it continues. */
  inherited: number;
  /** Those of its own seconds in which it had the confidence that a still object needs. */
  sure?: number;
}

/** What is remembered of one of the watcher's tracks. */
interface Visit {
  id: number;
  kind: Kind;
  first: Fix;
  last: Fix;
  /** A recent fix, and whether it has ever walked away from one. */
  anchor: Fix;
  moved?: boolean;
  /** For each rule that applies to it. */
  stays: Map<Rule, Stay>;
  /** `kept` is the last time at which it was seen where a rule applies, or was being followed. */
  open?: { incident: Incident; kept: number };
}

export const MOST_OPEN = 64;
/** Metres a second that an object may have moved while it was out of sight. */
const SPEEDS: Record<Kind, number> = { person: 3, vehicle: 15, other: 10 };
/** Metres by which two fixes of one object may differ. */
const SLACK = 3;
/** Metres that a box's height is taken for, where nothing is known of the ground. */
const USUAL_HEIGHT = 1.7;
/** Seconds for which a track and its successor may both be reported. */
const HANDOVER = 1;
/** Seconds of a stay that a track must make up itself, so that brief false tracks do not add up. */
const OWN_SECONDS = 1;
/** What counts as moving over the ground. Posts and bushes that look like people do not. */
const MOVE = { metres: 1.5, seconds: 3 };

function metresBetween(a: Fix, b: Fix): number {
  if (a.position && b.position) return length(level(subtract(a.position, b.position)));
  const { x, y } = travelBetween(a.box, b.box);
  return (USUAL_HEIGHT * Math.hypot(x, y)) / Math.max(a.box.height, b.box.height);
}

/** Whether a track can be the continuation of one that has ended. */
function continues(next: Visit, ended: Visit): boolean {
  const gap = next.first.time - ended.last.time;
  const reach = SLACK + SPEEDS[next.kind] * Math.max(gap, 0);
  return (
    next.kind === ended.kind && gap > -HANDOVER && metresBetween(next.first, ended.last) <= reach
  );
}

export function hasStayed({ staySeconds }: Rule, seconds: number, inherited = 0): boolean {
  const needed = Math.max(staySeconds - inherited, Math.min(staySeconds, OWN_SECONDS));
  return seconds >= needed - 1e-6;
}

/** Motion can be told from the camera's own only where the place on the ground is known. */
function counts({ minConfidence, minConfidenceMoving }: Rule, { confidence, position }: Observed) {
  return (
    confidence >= minConfidence || (position !== undefined && confidence >= minConfidenceMoving)
  );
}

function matches(rule: Rule, stay: Stay, { moved }: Visit, object: Observed): boolean {
  const believed = moved || (stay.sure !== undefined && hasStayed(rule, stay.sure, Infinity));
  return believed && counts(rule, object) && hasStayed(rule, stay.seconds, stay.inherited);
}

const appliesTo = ({ kinds, zones }: Rule, object: Observed): boolean =>
  kinds.includes(object.kind) && (zones?.some((zone) => object.zones.includes(zone)) ?? true);

/** Turns passes of the detector into incidents, one for each object. It reads no clock. */
export class Incidents {
  readonly #visits = new Map<number, Visit>();
  #changes: [IncidentChange, Incident][] = [];
  #lastPass = -Infinity;

  constructor(
    private readonly lossSeconds: number,
    private readonly stampOf: (time: number) => Stamp,
  ) {}

  get open(): Incident[] {
    return [...this.#visits.values()].flatMap(({ open }) => open?.incident ?? []);
  }

  /** The id of an object's open incident. */
  of(object: number): string | undefined {
    return this.#visits.get(object)?.open?.incident.id;
  }

  /** What has happened since the last call. */
  takeChanges(): [IncidentChange, Incident][] {
    return this.#changes.splice(0);
  }

  /** `rules` are those in force. `known` says whose incident an object is, on better evidence. */
  pass(
    time: number,
    objects: readonly Observed[],
    rules: readonly Rule[],
    known?: { object: number; incident: string },
  ): Match[] {
    const step = time - this.#lastPass;
    this.#lastPass = time;
    const seen = new Map(objects.map((object) => [this.#visit(object, rules, step), object]));
    if (known) this.#move(this.#holderOf(known.incident), this.#visits.get(known.object));
    const ended = [...this.#visits.values()].filter(
      (visit) => !seen.has(visit) && (visit.open || visit.stays.size > 0),
    );
    for (const visit of seen.keys())
      if (!visit.open && visit.stays.size > 0) this.#join(visit, ended);

    const taken = [...seen.keys()].filter(({ open }) => open).map(({ last }) => last.box);
    let room = MOST_OPEN - this.open.length;
    return [...seen].flatMap(([visit, object]): Match[] => {
      const [rule, { since = time } = {}] =
        [...visit.stays].find(([rule, stay]) => matches(rule, stay, visit, object)) ?? [];
      // A second box on one object, or a companion who is hidden by it, is no second incident.
      const isDouble = (box: Box) => coveredShare(object.box, box) > 0.5;
      if (visit.open && visit.stays.size > 0) this.#keep(visit, object);
      else if (!visit.open && rule && room > 0 && !taken.some(isDouble)) {
        this.#open(visit, object, rule);
        taken.push(object.box);
        room--;
      }
      return rule && visit.open ? [{ object, incident: visit.open.incident.id, rule, since }] : [];
    });
  }

  /** Keeps an incident open, wherever its object is, because the drone is following it. */
  follow(incident: string, fix: Fix): void {
    const visit = this.#holderOf(incident);
    if (!visit?.open) return;
    visit.open.incident = { ...visit.open.incident, followed: true };
    if (fix.time > visit.last.time) visit.last = fix;
    this.#keep(visit, fix);
  }

  /** Closes the incidents, and forgets the tracks, that have been gone for too long. */
  expire(now: number): void {
    for (const [id, visit] of this.#visits) {
      const { open, last } = visit;
      if (open && now - open.kept > this.lossSeconds) {
        const why = last.time > open.kept ? 'it no longer matched a rule' : 'it was no longer seen';
        this.#close(visit, now, why);
      }
      if (now - last.time > this.lossSeconds && !visit.open) this.#visits.delete(id);
    }
  }

  closeAll(now: number, why: string): void {
    for (const visit of this.#visits.values()) this.#close(visit, now, why);
  }

  #holderOf(incident: string): Visit | undefined {
    return [...this.#visits.values()].find(({ open }) => open?.incident.id === incident);
  }

  /** Time out of sight, or seen with too little confidence, neither counts nor ends a stay. */
  #visit(object: Observed, rules: readonly Rule[], step: number): Visit {
    const { id, kind, time, confidence } = object;
    const visit: Visit = this.#visits.get(id) ?? {
      id,
      kind,
      first: object,
      last: object,
      anchor: object,
      stays: new Map(),
    };
    this.#visits.set(id, visit);
    visit.kind = kind;
    if (time > visit.last.time) visit.last = object;
    const { anchor } = visit;
    if (!anchor.position || time - anchor.time > MOVE.seconds) visit.anchor = object;
    else if (object.position) visit.moved ||= metresBetween(anchor, object) >= MOVE.metres;
    const before = visit.stays;
    visit.stays = new Map();
    for (const rule of rules.filter((each) => appliesTo(each, object))) {
      const stay = before.get(rule) ?? { seconds: 0, inherited: 0 };
      if (confidence >= rule.minConfidence)
        stay.sure = stay.sure === undefined ? 0 : stay.sure + step;
      if (counts(rule, object)) {
        if (stay.since !== undefined) stay.seconds += step;
        stay.since ??= time;
      }
      visit.stays.set(rule, stay);
    }
    return visit;
  }

  /** A new track takes over the incident and the stay of the nearest one that it may continue. */
  #join(visit: Visit, ended: Visit[]): void {
    const cost = (other: Visit) => metresBetween(visit.first, other.last) + (other.open ? 0 : 1e6);
    const [before] = ended
      .filter((each) => continues(visit, each))
      .sort((a, b) => cost(a) - cost(b));
    if (!before) return;
    ended.splice(ended.indexOf(before), 1);
    for (const [rule, stay] of visit.stays) {
      const { seconds = 0, inherited = 0 } = before.stays.get(rule) ?? {};
      stay.inherited += seconds + inherited;
    }
    this.#move(before, visit);
    // If the watcher revives the old id, that is a new track, which can continue this one in turn.
    this.#visits.delete(before.id);
  }

  #move(from: Visit | undefined, to: Visit | undefined): void {
    if (!from || !to || to.open) return;
    [to.open, from.open] = [from.open, undefined];
  }

  #open(visit: Visit, { time, box, place, kind, zones }: Observed, rule: Rule): void {
    const opened = this.stampOf(time);
    const id = incidentId(opened);
    const zone = zones.find((each) => rule.zones?.includes(each) ?? true);
    const seen = { seen: opened, box, place, followed: false };
    visit.open = { incident: { id, rule: rule.name, zone, kind, opened, ...seen }, kept: time };
    this.#changes.push(['opened', visit.open.incident]);
  }

  #keep({ open }: Visit, { time, box, place }: Fix): void {
    if (!open || time <= open.kept) return;
    open.kept = time;
    open.incident = { ...open.incident, seen: this.stampOf(time), box, place };
    this.#changes.push(['seen', open.incident]);
  }

  #close(visit: Visit, now: number, why: string): void {
    if (!visit.open) return;
    this.#changes.push(['closed', { ...visit.open.incident, closed: this.stampOf(now), why }]);
    visit.open = undefined;
    visit.stays.clear();
  }
}
