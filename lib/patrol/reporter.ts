import type { Clock } from './clock.js';
import type { Config } from './config.js';
import type { GroundTrack } from './control/estimate.js';
import { toPlace } from './control/geometry.js';
import type { FlightDirector } from './director.js';
import type { FrameBuffer, Shot } from './frames.js';
import type { Vehicle } from './mavlink/vehicle.js';
import type { PickedTarget } from './picked-target.js';
import {
  type EventType,
  type PatrolEvent,
  type PatrolState,
  SELF,
  type Stamp,
  type Whereabouts,
} from './state.js';
import type { UnattendedFollowing } from './unattended.js';
import type { View } from './view.js';
import type { Surveillance } from './watch/surveillance.js';

/** The parts of a patrol whose state is reported. */
export interface Parts {
  clock: Clock;
  config: Config;
  allowMotion: boolean;
  hasAutopilot: boolean;
  vehicle: Vehicle;
  frames: FrameBuffer;
  director: FlightDirector;
  surveillance: Surveillance;
  unattended?: UnattendedFollowing;
  target(): PickedTarget | undefined;
}

/** Describes a patrol as its state, its views and its events. It decides nothing. */
export class Reporter {
  readonly #began: number;
  readonly #warnings = new Map<string, string>();
  /** What was last reported: whether there is video, and which pick is acquired. */
  readonly #told: { video: boolean; acquired?: PickedTarget } = { video: false };

  constructor(
    private readonly parts: Parts,
    private readonly onEvent: (event: PatrolEvent, view?: View) => void,
  ) {
    this.#began = parts.clock.now();
  }

  get uptime(): number {
    return this.#uptimeAt(this.parts.clock.now());
  }

  get state(): PatrolState {
    const { vehicle, frames, director, surveillance, unattended } = this.parts;
    const { heartbeat, telemetry, others, silent, system = 1 } = vehicle;
    const { width, height } = frames.latest?.frame ?? {};
    const target = this.#target;
    return {
      ...director.state,
      uptime: this.uptime,
      motionAllowed: this.parts.allowMotion,
      warnings: [...vehicle.warnings, ...this.#warnings.values()],
      video: { live: frames.isFresh(frames.latest), width, height },
      autopilot: this.parts.hasAutopilot,
      vehicle: heartbeat && {
        autopilot: heartbeat.autopilot?.name,
        system,
        others: others.length > 0 ? others : undefined,
        mode: heartbeat.modeName,
        armed: heartbeat.armed,
        silent,
      },
      drone: this.#drone,
      battery: telemetry.battery,
      fence: telemetry.fence,
      zones: surveillance.zones,
      objects: surveillance.latest?.objects ?? [],
      incidents: surveillance.incidents,
      unattended: unattended?.state,
      target: target && { ...target, incident: surveillance.targetsIncident },
    };
  }

  warn(topic: string, text?: string): void {
    if (text === undefined) this.#warnings.delete(topic);
    else this.#warnings.set(topic, text);
  }

  /** `time` is on the service's clock. */
  stampOf(time: number): Stamp {
    const { clock, vehicle } = this.parts;
    const now = vehicle.telemetry.utc?.getTime() ?? Date.now();
    const then = new Date(now - (clock.now() - time) * 1000);
    return { uptime: this.#uptimeAt(time), time: then.toISOString() };
  }

  viewOf(shot: Shot): View {
    const { clock, config, surveillance } = this.parts;
    const age = clock.now() - shot.arrived + config.camera.latency;
    const view = { shot, age, objects: surveillance.latest?.objects ?? [] };
    const target = this.parts.target();
    const result = target?.resultIn(shot);
    return result ? { ...view, target: target?.id, result } : view;
  }

  report(
    type: EventType,
    by: string,
    detail?: string,
    { view, incident }: { view?: View; incident?: string } = {},
  ): void {
    const [drone, target] = [this.#drone, this.#target];
    const placeOf = ({ latitude, longitude }: Whereabouts) => ({ latitude, longitude });
    const event: PatrolEvent = {
      type,
      by,
      detail,
      uptime: this.uptime,
      utc: this.parts.vehicle.telemetry.utc?.toISOString() ?? null,
      drone: drone && { ...placeOf(drone), height: -drone.position[2] },
      target: target && {
        id: target.id,
        box: view?.result?.box ?? target.box,
        ...(target.ground && placeOf(target.ground)),
      },
      incident,
    };
    this.onEvent(event, view);
  }

  /** Reports video that has come or gone. */
  noteVideo(): void {
    const { frames } = this.parts;
    if (frames.isFresh(frames.latest) === this.#told.video) return;
    this.#told.video = !this.#told.video;
    this.report(this.#told.video ? 'video-up' : 'video-lost', SELF);
  }

  /** Reports a target that has been acquired or lost, with the last frame that had it. */
  noteTarget(): void {
    const target = this.parts.target();
    const acquired = target === this.#told.acquired;
    if (!target || this.#target?.status !== (acquired ? 'lost' : 'tracking')) return;
    this.#told.acquired = acquired ? undefined : target;
    const view = target.lastSeen && this.viewOf(target.lastSeen.shot);
    this.report(acquired ? 'lost' : 'acquired', SELF, undefined, { view });
  }

  #uptimeAt(time: number): number {
    return Number((time - this.#began).toFixed(3));
  }

  get #drone(): Whereabouts | undefined {
    const { vehicle, clock } = this.parts;
    return this.#locate(vehicle.telemetry.motionAt(clock.now()));
  }

  get #target(): PatrolState['target'] {
    const [{ frames }, target] = [this.parts, this.parts.target()];
    if (!target) return undefined;
    const { id, identity, latest, ground } = target;
    if (!latest) {
      const status = frames.isFresh(frames.latest) ? 'starting' : 'lost';
      return { id, identity, status, alternatives: [] };
    }
    const { status, confidence, box, alternatives = [] } = latest.result;
    const fresh = frames.isFresh(latest.shot);
    return {
      id,
      identity,
      status: fresh ? status : 'lost',
      alternatives: fresh ? alternatives : [],
      confidence: fresh ? confidence : 0,
      box,
      ground: this.#locate(ground),
    };
  }

  #locate(track: GroundTrack | undefined): Whereabouts | undefined {
    const { origin, groundAltitude } = this.parts.vehicle.telemetry;
    if (!track || !origin) return undefined;
    const { position, velocity } = track;
    return {
      ...toPlace(position, origin),
      position,
      velocity,
      altitude: groundAltitude - position[2],
    };
  }
}
