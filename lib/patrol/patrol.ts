import { EventEmitter } from 'node:events';
import type { FrameInput } from '../runtime/index.js';
import type { Box, Point } from '../support/box.js';
import { KestrelError, messageOf } from '../support/errors.js';
import { validate } from '../support/validate.js';
import { checkBoxOrPoint } from '../tracker/api/arguments.js';
import { type Clock, systemClock } from './clock.js';
import { type Config, type ConfigInput, fieldOfView, parseConfig } from './config.js';
import type { GroundTrack } from './control/estimate.js';
import { toPlace } from './control/geometry.js';
import { FlightDirector } from './director.js';
import { FrameBuffer, type Shot } from './frames.js';
import { Lookout, type TargetResult, type TrackerMaker } from './lookout.js';
import { TrackingCamera } from './mavlink/camera.js';
import { Link } from './mavlink/link.js';
import type { Signing } from './mavlink/signing.js';
import type { Transport } from './mavlink/transport.js';
import { Vehicle } from './mavlink/vehicle.js';
import { type Order, Orders } from './orders.js';
import { Pursuit } from './pursuit.js';
import {
  type EventType,
  type PatrolEvent,
  type PatrolState,
  PILOT,
  SELF,
  type StopOutcome,
  type Whereabouts,
} from './state.js';

export interface PatrolOptions {
  engine: TrackerMaker;
  transport: Transport;
  /** Only `true` lets the service move the drone or its gimbal. */
  allowMotion?: boolean;
  config?: ConfigInput;
  signing?: Signing;
  clock?: Clock;
}

/** A frame, with the result in it once a target is being tracked. */
export interface View {
  shot: Shot;
  /** Seconds from the exposure until now. */
  age: number;
  target?: number;
  result?: TargetResult;
}

export interface OrderOptions {
  /** Who gave it, for the log. */
  by?: string;
  /** For an order that may arrive late or twice. */
  order?: Order;
}

const TICK = 0.04;
/** Seconds without a new frame, or a result, before it is reported. Motion stops sooner. */
const SILENCE = 1;

/**
 * The onboard service. It emits `view` for each frame to show, and `event` with what happened and,
 * for an acquisition or a loss, the frame that shows it.
 */
export class Patrol extends EventEmitter<{ view: [View]; event: [PatrolEvent, View?] }> {
  readonly config: Config;
  readonly #clock: Clock;
  readonly #allowMotion: boolean;
  readonly #link: Link;
  readonly #vehicle: Vehicle;
  readonly #camera: TrackingCamera;
  readonly #director: FlightDirector;
  readonly #orders = new Orders(() => this.#uptime);
  readonly #warnings = new Map<string, string>();
  readonly #frames: FrameBuffer;
  readonly #lookout: Lookout;
  readonly #ending = new AbortController();
  readonly #began: number;
  #running = false;
  #failure?: { error: unknown };
  #pursuit?: Pursuit;
  #picks = 0;
  /** What was last reported. */
  readonly #told = { video: false, acquired: false };

  constructor({
    engine,
    transport,
    allowMotion,
    config,
    signing,
    clock = systemClock,
  }: PatrolOptions) {
    super();
    this.config = parseConfig(config);
    this.#clock = clock;
    this.#began = clock.now();
    this.#allowMotion = allowMotion === true;
    this.#link = new Link(transport, signing);
    this.#vehicle = new Vehicle(this.#link, clock, this.config, this.#allowMotion);
    this.#director = new FlightDirector(this.#vehicle, clock, this.config, {
      allowMotion: this.#allowMotion,
      pursuit: () => this.#pursuit,
      report: (...event) => this.#report(...event),
    });
    this.#frames = new FrameBuffer(clock);
    this.#lookout = new Lookout(
      engine,
      this.#frames,
      clock,
      (shot, result) => this.#see(shot, result),
      (error) => this.#fail(error),
    );
    this.#camera = new TrackingCamera(this.#link, clock, this.config.mavlink.cameraComponent, {
      state: () => this.state,
      pick: (shares, by) => this.#pickStale(shares, by),
      stop: (by) => this.#stopTracking(by),
    });
  }

  get state(): PatrolState {
    const { heartbeat, telemetry, others, silent } = this.#vehicle;
    const { width, height } = this.#frames.latest?.frame ?? {};
    return {
      ...this.#director.state,
      uptime: this.#uptime,
      motionAllowed: this.#allowMotion,
      warnings: [...this.#vehicle.warnings, ...this.#warnings.values()],
      video: { live: this.#isFresh(this.#frames.latest), width, height },
      vehicle: heartbeat && {
        autopilot: heartbeat.autopilot?.name,
        system: this.#link.system,
        others: others.length > 0 ? others : undefined,
        mode: heartbeat.modeName,
        armed: heartbeat.armed,
        silent,
      },
      drone: this.#locate(telemetry.motionAt(this.#clock.now())),
      fence: telemetry.fence,
      target: this.#target,
    };
  }

  /** Serves until the frames end, the signal aborts or something fails. Each stops the drone first. */
  async run(
    frames: AsyncIterable<FrameInput>,
    { signal }: { signal?: AbortSignal } = {},
  ): Promise<void> {
    if (this.#running) throw new KestrelError('BUSY', 'a patrol runs once');
    this.#running = true;
    const interrupt = () => this.#end('the service was stopped');
    const ended = new Promise((resolve) => this.#ending.signal.addEventListener('abort', resolve));
    const stopTicking = this.#clock.every(TICK, () => this.#tick());
    signal?.addEventListener('abort', interrupt);
    // An uncaught exception anywhere in the process ends here too.
    process.on('exit', interrupt);
    if (signal?.aborted) interrupt();
    else this.#take(frames).catch((error: unknown) => this.#fail(error));
    await ended;
    stopTicking();
    signal?.removeEventListener('abort', interrupt);
    process.off('exit', interrupt);
    await this.#lookout.idle();
    if (this.#failure) throw this.#failure.error;
  }

  /**
   * Chooses the target, by a box or a point in the pixels of a recent frame: `frame` is the id of a
   * view's shot, by default the newest. Returns the pick's id. Cancels any consent.
   */
  pick(
    target: Box | Point,
    { frame, by = 'api', order }: OrderOptions & { frame?: number } = {},
  ): number {
    this.#admit(by, order);
    const shot = frame === undefined ? this.#frames.latest : this.#frames.byId(frame);
    if (!shot) {
      const why = this.#frames.latest
        ? 'that frame is no longer kept: pick again'
        : 'there is no video yet';
      throw new KestrelError('REFUSED', why);
    }
    const checked = checkBoxOrPoint(target, shot.frame);
    const id = ++this.#picks;
    const pursuit = new Pursuit(id, this.#vehicle.telemetry, this.#clock, this.config);
    const cameraShift = pursuit.cameraShift.bind(pursuit);
    this.#lookout.watch({ id, shot, target: checked, cameraShift });
    this.#orders.note(order);
    this.#pursue(pursuit);
    this.#director.handle({ type: 'pick', by });
    this.#report('picked', by, `frame ${shot.id}`);
    return id;
  }

  /** Gives or renews consent to follow. With `target` or `identity`, only if they still stand. */
  follow(options: OrderOptions & { target?: number; identity?: number } = {}): void {
    const { id, identity: present } = this.#pursuit ?? {};
    const { target = id, identity = present, by = 'api', order } = options;
    this.#admit(by, order);
    if (target !== id) this.#refuse(by, 'the target has changed');
    if (identity !== present)
      this.#refuse(by, 'the box may have moved to someone else: look again');
    this.#refuse(by, this.#director.handle({ type: 'follow', by }));
    this.#orders.note(order);
  }

  /** Drops the target and holds the drone, even on its mission, or says why it does not. */
  stop({ by = 'api', order }: OrderOptions = {}): StopOutcome {
    if (this.#ending.signal.aborted) return { holding: false, why: 'the patrol has ended' };
    return this.#orders.stop(order, () => {
      const picked = this.#pursuit !== undefined;
      this.#pursue(undefined);
      const refusal = this.#director.handle({ type: 'stop', by });
      const why = refusal ?? (this.#vehicle.silent ? 'the autopilot is silent' : undefined);
      if (picked || !why) this.#report('stopped', by, why && `not held: ${why}`);
      else this.#report('refused', by, why);
      return why ? { holding: false, why } : { holding: true };
    });
  }

  /** Drops the target and hands the drone back to its mission. */
  resume({ by = 'api', order }: OrderOptions = {}): void {
    this.#admit(by, order);
    this.#refuse(by, this.#director.handle({ type: 'resume', by }));
    this.#orders.note(order);
    if (!this.#pursuit) return;
    this.#pursue(undefined);
    this.#report('stopped', by);
  }

  /** Shows a lasting trouble in `state.warnings`, or with no text, takes it away. */
  warn(topic: string, text?: string): void {
    if (text === undefined) this.#warnings.delete(topic);
    else this.#warnings.set(topic, text);
  }

  /** Says that the zoom has changed. Degrees across the picture. */
  setFieldOfView(degrees: number): void {
    this.#vehicle.telemetry.setFieldOfView(validate('degrees', fieldOfView, degrees));
  }

  /** Resolves when the tracker has dealt with the newest frame. Simulated time waits for it. */
  idle(): Promise<void> {
    return this.#lookout.idle();
  }

  get #uptime(): number {
    return Number((this.#clock.now() - this.#began).toFixed(3));
  }

  get #target(): PatrolState['target'] {
    if (!this.#pursuit) return undefined;
    const { id, identity, latest, ground } = this.#pursuit;
    if (!latest) {
      const status = this.#isFresh(this.#frames.latest) ? 'starting' : 'lost';
      return { id, identity, status, alternatives: [] };
    }
    const { status, confidence, box, alternatives = [] } = latest.result;
    const fresh = this.#isFresh(latest.shot);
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

  #isFresh(shot: Shot | undefined): boolean {
    return shot !== undefined && this.#clock.now() - shot.arrived <= SILENCE;
  }

  #locate(track: GroundTrack | undefined): Whereabouts | undefined {
    const { origin, groundAltitude } = this.#vehicle.telemetry;
    if (!track || !origin) return undefined;
    const { position, velocity } = track;
    return {
      ...toPlace(position, origin),
      position,
      velocity,
      altitude: groundAltitude - position[2],
    };
  }

  #viewOf(shot: Shot, result?: TargetResult): View {
    const age = this.#clock.now() - shot.arrived + this.config.camera.latency;
    return result ? { shot, age, target: this.#pursuit?.id, result } : { shot, age };
  }

  #admit(by: string, order: Order | undefined): void {
    if (this.#ending.signal.aborted) throw new KestrelError('CLOSED', 'the patrol has ended');
    this.#refuse(by, this.#orders.refusal(order));
  }

  #refuse(by: string, why: string | undefined): void {
    if (why === undefined) return;
    this.#report('refused', by, why);
    throw new KestrelError('REFUSED', why);
  }

  #pursue(pursuit: Pursuit | undefined): void {
    this.#pursuit = pursuit;
    this.#told.acquired = false;
    if (!pursuit) this.#lookout.watch();
  }

  /** A camera command never pauses a mission: ground stations send it to switch tracking off. */
  #stopTracking(by: string): void {
    if (!this.#pursuit) return;
    this.#orders.note();
    this.#pursue(undefined);
    this.#director.handle({ type: 'drop', by });
    this.#report('stopped', by);
  }

  /** A ground station's pick names no frame, so it is taken to be one configured delay old. */
  #pickStale(shares: Box | Point, by: string): boolean {
    const shot = this.#frames.at(this.#clock.now() - this.config.mavlink.pickDelay);
    if (!shot || !this.#isFresh(this.#frames.latest)) return false;
    const { width, height } = shot.frame;
    const size = 'width' in shares && {
      width: shares.width * width,
      height: shares.height * height,
    };
    this.pick({ x: shares.x * width, y: shares.y * height, ...size }, { frame: shot.id, by });
    return true;
  }

  async #take(frames: AsyncIterable<FrameInput>): Promise<void> {
    this.#report('started', SELF, this.#allowMotion ? 'motion is allowed' : 'watching only');
    for await (const frame of frames) {
      if (this.#ending.signal.aborted) return;
      const shot = this.#frames.add(frame);
      if (!shot) continue;
      this.#lookout.wake();
      if (!this.#isFresh(this.#pursuit?.latest?.shot)) this.emit('view', this.#viewOf(shot));
    }
    this.#end('the video ended');
  }

  #see(shot: Shot, result: TargetResult): void {
    const pursuit = this.#pursuit;
    if (!pursuit) return;
    const { inSight, identity } = pursuit;
    pursuit.see(shot, result, this.#director.clearance);
    if (pursuit.inSight !== inSight || pursuit.identity !== identity) {
      this.#director.handle({ type: 'tick' });
    }
    this.#reportSight();
    if (pursuit === this.#pursuit) this.emit('view', this.#viewOf(shot, result));
  }

  #tick(): void {
    if (this.#ending.signal.aborted) return;
    try {
      this.#vehicle.tick();
      this.#director.handle({ type: 'tick' });
      this.#camera.tick();
      if (this.#isFresh(this.#frames.latest) !== this.#told.video) {
        this.#told.video = !this.#told.video;
        this.#report(this.#told.video ? 'video-up' : 'video-lost', SELF);
      }
      this.#reportSight();
    } catch (error) {
      this.#fail(error);
    }
  }

  /** A loss is shown by the last frame that had the target. */
  #reportSight(): void {
    const { status } = this.#target ?? {};
    if (status !== (this.#told.acquired ? 'lost' : 'tracking')) return;
    this.#told.acquired = !this.#told.acquired;
    const seen = this.#pursuit?.lastSeen;
    this.#report(
      this.#told.acquired ? 'acquired' : 'lost',
      SELF,
      undefined,
      seen && this.#viewOf(seen.shot, seen.result),
    );
  }

  #report(type: EventType, by: string, detail?: string, view?: View): void {
    // What the pilot does outranks an order that is still on its way.
    if (by === PILOT && type !== 'refused') this.#orders.note();
    const { drone, target } = this.state;
    const placeOf = ({ latitude, longitude }: Whereabouts) => ({ latitude, longitude });
    const event: PatrolEvent = {
      type,
      by,
      detail,
      uptime: this.#uptime,
      utc: this.#vehicle.telemetry.utc?.toISOString() ?? null,
      drone: drone && { ...placeOf(drone), height: -drone.position[2] },
      target: target && {
        id: target.id,
        box: view?.result?.box ?? target.box,
        ...(target.ground && placeOf(target.ground)),
      },
    };
    // A listener's error must not cut short the stop that is being reported.
    try {
      this.emit('event', event, view);
    } catch (error) {
      queueMicrotask(() => this.#fail(error));
    }
  }

  #fail(error: unknown): void {
    if (this.#ending.signal.aborted) return;
    this.#failure = { error };
    this.#end(`failed: ${messageOf(error)}`);
  }

  #end(why: string): void {
    if (this.#ending.signal.aborted) return;
    this.#ending.abort();
    this.#director.handle({ type: 'end', why });
    this.#link.close();
    this.#lookout.watch();
    this.#pursuit = undefined;
    this.#report('ended', SELF, why);
  }
}
