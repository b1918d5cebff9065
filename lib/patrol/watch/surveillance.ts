import { type Box, centreOf, overlap, type Point } from '../../support/box.js';
import { KestrelError, messageOf } from '../../support/errors.js';
import type { Kind, WatchedObject, WatchUpdateOptions } from '../../tracker/index.js';
import type { Clock } from '../clock.js';
import type { Config } from '../config.js';
import { type Place, rayThrough, toPlace } from '../control/geometry.js';
import { meet } from '../control/ground.js';
import { viewpointOf } from '../exposure.js';
import type { Shot } from '../frames.js';
import type { Telemetry } from '../mavlink/telemetry.js';
import type { PickedTarget } from '../picked-target.js';
import type { Incident, IncidentChange, PlacedObject, Stamp, ZoneOutline } from '../state.js';
import type { View } from '../view.js';
import { isWithin, localTimeIn } from './hours.js';
import { type Fix, Incidents, type Match, MOST_OPEN } from './incidents.js';
import { type Job, WatcherLoop, type WatcherMaker } from './watcher-loop.js';
import { outlinesOf, zonesHolding } from './zones.js';

/** One object of one pick. */
interface Claim {
  pick: number;
  identity: number;
}

/** What one pass of the detector found. */
export interface Pass {
  shot: Shot;
  objects: PlacedObject[];
  matches: Match[];
  /** The object that the tracker's box was on, in the same frame. */
  tracked?: Claim & { object: number };
}

export interface SurveillanceHost {
  target(): PickedTarget | undefined;
  isFollowing(): boolean;
  stampOf(time: number): Stamp;
  onPass(pass: Pass): void;
  viewOf(shot: Shot): View;
  onIncident(change: IncidentChange, incident: Incident, view?: View): void;
  warn(topic: string, text?: string): void;
  fail(error: unknown): void;
}

type TrackedJob = Job & { target?: Claim & { box: Box } };

/** The share of the time that the detector may take: with no target, and beside the tracker. */
const SHARES = { alone: 0.8, tracking: 0.25 };
/** Seconds for which a pass is shown, and for which a program's detector replaces the model's. */
const LIFE = 2;
/** The overlap from which the tracker's box and an object's are of one thing. */
const SAME = 0.25;
const TOPIC = 'watching';

/** Watches every object in view, places each on the ground, and applies the rules. */
export class Surveillance {
  readonly #loop?: WatcherLoop<TrackedJob>;
  readonly #incidents: Incidents;
  readonly #localTime: ReturnType<typeof localTimeIn>;
  #outlines?: { origin?: Place; zones: ZoneOutline[] };
  #latest?: Pass & { ended: number };
  /** The incident that the tracker's target belongs to. */
  #link?: Claim & { incident: string };
  /** When a program last gave its own detections. */
  #supplied = -Infinity;

  constructor(
    engine: Partial<WatcherMaker>,
    private readonly telemetry: Telemetry,
    private readonly clock: Clock,
    private readonly config: Config,
    private readonly host: SurveillanceHost,
  ) {
    const { rules, rate, lossSeconds, timeZone } = config.watch;
    this.#incidents = new Incidents(lossSeconds, (time) => host.stampOf(time));
    this.#localTime = localTimeIn(timeZone);
    const watch = engine.watch?.bind(engine);
    if (!watch && rules.length > 0) throw new TypeError('watch.rules needs an engine with watch()');
    if (!watch || rate === 0) return;
    const kinds = [...new Set<Kind>(['person', 'vehicle', ...rules.flatMap(({ kinds }) => kinds)])];
    this.#loop = new WatcherLoop<TrackedJob>(
      () => watch({ kinds }),
      clock,
      (job, objects) => this.#see(job, objects),
      (error) => this.#fail(error),
    );
  }

  get zones(): readonly ZoneOutline[] {
    const { origin } = this.telemetry;
    if (!this.#outlines || this.#outlines.origin !== origin) {
      this.#outlines = { origin, zones: outlinesOf(this.config.watch.zones, origin) };
    }
    return this.#outlines.zones;
  }

  /** Absent once it is stale. */
  get latest(): Pass | undefined {
    return this.#latest && this.clock.now() - this.#latest.ended <= LIFE ? this.#latest : undefined;
  }

  get incidents(): Incident[] {
    return this.#incidents.open;
  }

  /** The open incident that the tracker's target belongs to, if that is known. */
  get targetsIncident(): string | undefined {
    const target = this.host.target();
    const id = target && this.#incidentOf({ pick: target.id, identity: target.identity });
    return id && this.incidents.find((each) => each.id === id)?.id;
  }

  /** Says that a pick was made. If it is of an object of the latest pass, it has its incident. */
  notePick(pick: number, shot: Shot, target: Box | Point): void {
    const objects = this.#latest?.shot === shot ? this.#latest.objects : [];
    const { incident } =
      objects.find(({ box }) => 'width' in target && overlap(box, target) > 0.9) ?? {};
    this.#link = incident === undefined ? undefined : { pick, identity: 0, incident };
  }

  /** Call it with each frame that is shown, and again if a program gives detections for it. */
  offer(shot: Shot, detections?: WatchUpdateOptions['detections']): void {
    if (detections) this.#supplied = this.clock.now();
    // Two detectors by turns would each seem to miss what the other found.
    else if (this.clock.now() - this.#supplied <= LIFE) return;
    const picked = this.host.target();
    const result = picked?.resultIn(shot);
    const target =
      picked && result?.status === 'tracking'
        ? { pick: picked.id, identity: result.identity ?? 0, box: result.box }
        : undefined;
    const { rate, rateWhileFollowing } = this.config.watch;
    this.#loop?.offer(
      { shot, detections, target },
      {
        rate: this.host.isFollowing() ? Math.min(rate, rateWhileFollowing) : rate,
        share: picked ? SHARES.tracking : SHARES.alone,
      },
    );
  }

  /** Call it with each box that the drone follows. */
  follow(shot: Shot, box: Box, { id: pick, identity }: PickedTarget): void {
    const incident = this.#incidentOf({ pick, identity });
    if (incident) this.#incidents.follow(incident, this.#fixOf(box, shot));
    this.#tell(shot);
  }

  tick(): void {
    this.#incidents.expire(this.clock.now());
    this.#tell();
  }

  async idle(): Promise<void> {
    await this.#loop?.idle();
  }

  /** Closes the incidents at once, and then the watcher. */
  async close(why: string): Promise<void> {
    const closing = this.#loop?.close();
    this.#latest = undefined;
    this.#incidents.closeAll(this.clock.now(), why);
    this.#tell();
    await closing;
  }

  #incidentOf({ pick, identity }: Claim): string | undefined {
    const link = this.#link;
    return link?.pick === pick && link.identity === identity ? link.incident : undefined;
  }

  #fixOf(box: Box, shot: Shot): Fix {
    const { telemetry, config } = this;
    const from = viewpointOf(shot, telemetry, config);
    const position =
      from && meet(rayThrough(centreOf(box), from.lens, from.camera), from.position, config);
    const place = position && telemetry.origin && toPlace(position, telemetry.origin);
    return { time: shot.arrived, box, position, place };
  }

  #see({ shot, target }: TrackedJob, found: readonly WatchedObject[]): void {
    const observed = found
      .filter(({ status }) => status === 'tracking')
      .map(({ id, kind, box, confidence }) => {
        const fix = this.#fixOf(box, shot);
        return { ...fix, id, kind, confidence, zones: zonesHolding(this.zones, fix, shot.frame) };
      });
    const fit = ({ box }: { box: Box }) => (target ? overlap(box, target.box) : 0);
    const [under] = observed.filter((each) => fit(each) >= SAME).sort((a, b) => fit(b) - fit(a));
    const tracked = target &&
      under && { pick: target.pick, identity: target.identity, object: under.id };
    const linked = tracked && this.#incidentOf(tracked);
    const known = linked ? { object: under.id, incident: linked } : undefined;
    const matches = this.#incidents.pass(shot.arrived, observed, this.#rulesAt(shot), known);
    const incident = tracked && this.#incidents.of(tracked.object);
    if (incident) this.#link = { ...tracked, incident };

    const objects = observed.map(({ id, kind, box, confidence, place, zones }) => {
      return { id, kind, box, confidence, place, zones, incident: this.#incidents.of(id) };
    });
    const pass = (this.#latest = { shot, objects, matches, tracked, ended: this.clock.now() });
    this.host.warn(TOPIC, this.#troubleIn(shot));
    this.#tell(shot);
    if (this.#latest) this.host.onPass(pass);
  }

  #rulesAt({ arrived }: Shot) {
    const { rules } = this.config.watch;
    if (!rules.some(({ hours }) => hours)) return rules;
    const now = this.#localTime(new Date(this.host.stampOf(arrived).time));
    return rules.filter(({ hours }) => hours?.some((each) => isWithin(each, now)) ?? true);
  }

  #troubleIn(shot: Shot): string | undefined {
    if (this.incidents.length >= MOST_OPEN)
      return `${MOST_OPEN} incidents are open: no more can be`;
    const onGround = this.config.watch.zones.some(({ picture }) => !picture);
    if (!onGround || viewpointOf(shot, this.telemetry, this.config)) return undefined;
    return "zones on the ground are not watched: the drone's position or the camera's direction is unknown";
  }

  #tell(shot?: Shot): void {
    const view = shot && this.host.viewOf(shot);
    for (const [change, incident] of this.#incidents.takeChanges()) {
      this.host.onIncident(change, incident, change === 'closed' ? undefined : view);
    }
  }

  /** Only rules cannot do without the detector. Some models have none, and still track. */
  #fail(error: unknown): void {
    if (this.config.watch.rules.length > 0) return this.host.fail(error);
    const noDetector = error instanceof KestrelError && error.code === 'MODEL_INVALID';
    if (!noDetector) this.host.warn(TOPIC, `objects are no longer detected: ${messageOf(error)}`);
  }
}
