import { EventEmitter } from 'node:events';
import { z } from 'zod';
import type { FrameInput } from '../runtime/index.js';
import type { Box, Point } from '../support/box.js';
import { KestrelError, messageOf } from '../support/errors.js';
import { validate } from '../support/validate.js';
import { checkBoxOrPoint, watchUpdateOptions } from '../tracker/api/arguments.js';
import type { WatchUpdateOptions } from '../tracker/index.js';
import { headlineOf, statusTextOf } from './alerts/alert.js';
import { type Clock, systemClock } from './clock.js';
import {
  checkWithoutAutopilot,
  type Config,
  type ConfigInput,
  fieldOfView,
  parseConfig,
} from './config.js';
import { FlightDirector } from './director.js';
import { cameraShiftBy } from './exposure.js';
import { FrameBuffer, type Shot } from './frames.js';
import { TrackingCamera } from './mavlink/camera.js';
import { Link } from './mavlink/link.js';
import type { Signing } from './mavlink/signing.js';
import { StatusTexts } from './mavlink/status-text.js';
import { noTransport, type Transport } from './mavlink/transport.js';
import { Vehicle } from './mavlink/vehicle.js';
import type { VideoStream } from './mavlink/video-stream.js';
import { type Order, Orders } from './orders.js';
import { PickedTarget } from './picked-target.js';
import { Reporter } from './reporter.js';
import {
  type Incident,
  type IncidentChange,
  type PatrolEvent,
  type PatrolState,
  PILOT,
  type Report,
  SELF,
  type StopOutcome,
  type TargetResult,
  UNATTENDED,
} from './state.js';
import { TrackerLoop, type TrackerMaker } from './tracker-loop.js';
import { UnattendedFollowing } from './unattended.js';
import type { View } from './view.js';
import { Surveillance } from './watch/surveillance.js';
import type { WatcherMaker } from './watch/watcher-loop.js';

/** An `Engine`, or anything like it. Without `watch`, it only tracks what is picked. */
export type PatrolEngine = TrackerMaker & Partial<WatcherMaker>;

export interface PatrolOptions {
  engine: PatrolEngine;
  /** The link to the autopilot. A fixed camera or a recording has none. */
  transport?: Transport;
  /** Only `true` lets the service move the drone or its gimbal. */
  allowMotion?: boolean;
  config?: ConfigInput;
  signing?: Signing;
  clock?: Clock;
}

export interface OrderOptions {
  /** Who gave it, for the log. */
  by?: string;
  /** For an order that may arrive late or twice. */
  order?: Order;
}

interface Events {
  view: [View];
  event: [PatrolEvent, View?];
  incident: [IncidentChange, Incident, View?];
}

const TICK = 0.04;

/**
 * The onboard service. It emits `view` for each frame to show, `incident` as one is opened, seen
 * again or closed, and `event` with what happened and, for an acquisition or a loss, its frame.
 */
export class Patrol extends EventEmitter<Events> {
  readonly config: Config;
  readonly #clock: Clock;
  readonly #link: Link;
  readonly #vehicle: Vehicle;
  readonly #camera: TrackingCamera;
  readonly #texts: StatusTexts;
  readonly #director: FlightDirector;
  readonly #frames: FrameBuffer;
  readonly #tracking: TrackerLoop;
  readonly #surveillance: Surveillance;
  readonly #unattended?: UnattendedFollowing;
  readonly #reporter: Reporter;
  readonly #orders = new Orders(() => this.#reporter.uptime);
  readonly #report: Report = (...event) => this.#reporter.report(...event);
  readonly #ending = new AbortController();
  #running = false;
  #failure?: { error: unknown };
  #closing?: Promise<void>;
  #target?: PickedTarget;
  #picks = 0;

  constructor({ engine, transport, signing, clock = systemClock, ...options }: PatrolOptions) {
    super();
    const config = (this.config = parseConfig(options.config));
    const allowMotion = options.allowMotion === true;
    if (!transport) checkWithoutAutopilot(config, allowMotion);
    const [target, report] = [() => this.#target, this.#report];
    this.#clock = clock;
    const link = (this.#link = new Link(transport ?? noTransport(), signing));
    const vehicle = (this.#vehicle = new Vehicle(link, clock, config, allowMotion));
    const director = (this.#director = new FlightDirector(vehicle, clock, config, {
      allowMotion,
      target,
      report,
      onWithdrawn: () => this.#unattended?.switchOff(PILOT, "the pilot's switch was thrown off"),
    }));
    const frames = (this.#frames = new FrameBuffer(clock));
    const fail = (error: unknown) => this.#fail(error);
    this.#tracking = new TrackerLoop(engine, frames, clock, (...seen) => this.#see(...seen), fail);
    const surveillance = (this.#surveillance = new Surveillance(
      engine,
      vehicle.telemetry,
      clock,
      config,
      {
        target,
        isFollowing: () => director.hasConsent,
        stampOf: (time) => this.#reporter.stampOf(time),
        onPass: (pass) => this.#unattended?.see(pass),
        viewOf: (shot) => this.#reporter.viewOf(shot),
        onIncident: (...change) => this.#tell(...change),
        warn: (...warning) => this.warn(...warning),
        fail,
      },
    ));
    if (config.unattended.zones.length > 0) {
      this.#unattended = new UnattendedFollowing(director, vehicle, surveillance, clock, config, {
        target,
        pick: (shot, { object }) => this.#pick(shot, object.box, UNATTENDED),
        drop: () => this.#drop(UNATTENDED),
        report,
      });
    }
    const parts = { clock, config, allowMotion, vehicle, frames, director, surveillance, target };
    this.#reporter = new Reporter(
      { ...parts, hasAutopilot: Boolean(transport), unattended: this.#unattended },
      (...event) => this.#hear(...event),
    );
    this.#texts = new StatusTexts(link, clock);
    this.#camera = new TrackingCamera(link, clock, config.mavlink.cameraComponent, {
      state: () => this.state,
      pick: (shares, by) => this.#pickStale(shares, by),
      stop: (by) => this.#stopTracking(by),
      fieldOfView: () => vehicle.telemetry.fieldOfViewAt(clock.now()),
    });
  }

  get state(): PatrolState {
    return this.#reporter.state;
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
    await Promise.all([this.#tracking.idle(), this.#closing]);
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
    const shot = this.#shotOf(frame);
    if (!shot) {
      const why = this.#frames.latest
        ? 'that frame is no longer kept: pick again'
        : 'there is no video yet';
      throw new KestrelError('REFUSED', why);
    }
    const checked = checkBoxOrPoint(target, shot.frame);
    this.#orders.note(order);
    return this.#pick(shot, checked, by);
  }

  /** Picks one of `state.objects`, by its id. */
  pickObject(id: number, options: OrderOptions = {}): number {
    validate('id', z.int(), id);
    const { shot, objects } = this.#surveillance.latest ?? {};
    const object = objects?.find((each) => each.id === id);
    if (!shot || !object) throw new KestrelError('REFUSED', 'that object is no longer in view');
    return this.pick(object.box, { ...options, frame: shot.id });
  }

  /**
   * Gives another detector's boxes in a recent frame to the tracker, as evidence, and to the rules.
   * It changes neither the pick nor the consent. A box with no `kind` is a person.
   */
  addDetections(
    detections: NonNullable<WatchUpdateOptions['detections']>,
    { frame }: { frame?: number } = {},
  ): void {
    const schema = watchUpdateOptions.shape.detections.unwrap();
    const checked = validate('detections', schema, detections);
    const shot = this.#shotOf(frame);
    if (!shot || this.#ending.signal.aborted) return;
    this.#tracking.offer(shot, checked);
    this.#surveillance.offer(
      shot,
      checked.map((each) => ({ ...each, kind: each.kind ?? 'person' })),
    );
  }

  /** Gives or renews consent to follow. With `target` or `identity`, only if they still stand. */
  follow(options: OrderOptions & { target?: number; identity?: number } = {}): void {
    const { id, identity: present } = this.#target ?? {};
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
      const picked = this.#target !== undefined;
      this.#forgetTarget();
      const refusal = this.#director.handle({ type: 'stop', by });
      const why = refusal ?? (this.#vehicle.silent ? 'the autopilot is silent' : undefined);
      if (picked || !why) this.#report('stopped', by, why && `not held: ${why}`);
      else this.#report('refused', by, why);
      this.#unattended?.switchOff(by, 'Stop was pressed');
      return why ? { holding: false, why } : { holding: true };
    });
  }

  /** Drops the target and hands the drone back to its mission. */
  resume({ by = 'api', order }: OrderOptions = {}): void {
    this.#admit(by, order);
    this.#refuse(by, this.#director.handle({ type: 'resume', by }));
    this.#orders.note(order);
    this.#drop(by);
  }

  /** Switches unattended following on or off. A drone that it is flying is left to hold. */
  setUnattended(
    on: boolean,
    { by = 'api', order, why }: OrderOptions & { why?: string } = {},
  ): void {
    validate('on', z.boolean(), on);
    this.#admit(by, order);
    if (!this.#unattended) this.#refuse(by, 'unattended following is not configured');
    this.#orders.note(order);
    if (on) this.#unattended?.switchOn(by);
    else this.#unattended?.switchOff(by, why ?? 'it was switched off');
  }

  /** Shows a lasting trouble in `state.warnings`, or with no text, takes it away. */
  warn(topic: string, text?: string): void {
    this.#reporter.warn(topic, text);
  }

  /** Tells ground stations where the video is, or with nothing, that there is none. */
  announceStream(stream: VideoStream | undefined): void {
    this.#camera.announce(stream);
  }

  /** Says that the zoom has changed. Degrees across the picture. */
  setFieldOfView(degrees: number): void {
    this.#vehicle.telemetry.setFieldOfView(validate('degrees', fieldOfView, degrees));
  }

  /** Resolves when the newest frame has been dealt with. Simulated time waits for it. */
  async idle(): Promise<void> {
    // A result may start a pass of the detector, and a pass may pick.
    await this.#tracking.idle();
    await this.#surveillance.idle();
    await this.#tracking.idle();
  }

  #shotOf(frame: number | undefined): Shot | undefined {
    return frame === undefined ? this.#frames.latest : this.#frames.byId(frame);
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

  #pick(shot: Shot, target: Box | Point, by: string): number {
    const [id, { telemetry }] = [++this.#picks, this.#vehicle];
    this.#tracking.track({ id, shot, target, cameraShift: cameraShiftBy(telemetry, this.config) });
    this.#target = new PickedTarget(id, telemetry, this.#clock, this.config);
    this.#director.handle({ type: 'pick', by });
    this.#surveillance.notePick(id, shot, target);
    const incident = this.#surveillance.targetsIncident;
    this.#reporter.report('picked', by, `frame ${shot.id}`, { incident });
    return id;
  }

  #forgetTarget(): void {
    this.#target = undefined;
    this.#tracking.track();
  }

  #drop(by: string): void {
    if (!this.#target) return;
    this.#forgetTarget();
    this.#report('stopped', by);
  }

  /** A camera command never pauses a mission: ground stations send it to switch tracking off. */
  #stopTracking(by: string): void {
    if (!this.#target) return;
    const unattended = this.#unattended?.active;
    this.#orders.note();
    this.#forgetTarget();
    this.#director.handle({ type: 'drop', by });
    this.#report('stopped', by);
    if (unattended) this.#unattended?.switchOff(by, 'a ground station stopped the tracking');
  }

  /** A ground station's pick names no frame, so it is taken to be one configured delay old. */
  #pickStale(shares: Box | Point, by: string): boolean {
    const shot = this.#frames.at(this.#clock.now() - this.config.mavlink.pickDelay);
    if (!shot || !this.#frames.isFresh(this.#frames.latest)) return false;
    const { width, height } = shot.frame;
    const size = 'width' in shares && {
      width: shares.width * width,
      height: shares.height * height,
    };
    this.pick({ x: shares.x * width, y: shares.y * height, ...size }, { frame: shot.id, by });
    return true;
  }

  async #take(frames: AsyncIterable<FrameInput>): Promise<void> {
    this.#report('started', SELF, this.state.motionAllowed ? 'motion is allowed' : 'watching only');
    for await (const frame of frames) {
      if (this.#ending.signal.aborted) return;
      const shot = this.#frames.add(frame);
      if (!shot) continue;
      this.#tracking.wake();
      if (!this.#frames.isFresh(this.#target?.latest?.shot)) this.#show(shot);
    }
    this.#end('the video ended');
  }

  #see(shot: Shot, result: TargetResult): void {
    const target = this.#target;
    if (!target) return;
    const { inSight, identity } = target;
    target.see(shot, result, this.#director.clearance);
    if (target.inSight !== inSight || target.identity !== identity) {
      this.#director.handle({ type: 'tick' });
    }
    this.#reporter.noteTarget();
    if (target !== this.#target) return;
    if (target.tracked && this.#director.clearance)
      this.#surveillance.follow(shot, result.box, target);
    this.#show(shot);
  }

  #show(shot: Shot): void {
    this.emit('view', this.#reporter.viewOf(shot));
    this.#surveillance.offer(shot);
  }

  #tick(): void {
    if (this.#ending.signal.aborted) return;
    try {
      this.#vehicle.tick();
      this.#director.handle({ type: 'tick' });
      this.#unattended?.tick();
      this.#camera.tick();
      this.#surveillance.tick();
      this.#reporter.noteVideo();
      this.#reporter.noteTarget();
    } catch (error) {
      this.#fail(error);
    }
  }

  #tell(change: IncidentChange, incident: Incident, view?: View): void {
    if (change === 'opened' && this.config.alerts.groundStation)
      this.#texts.send(statusTextOf(incident));
    this.#safely(() => this.emit('incident', change, incident, view));
    if (change === 'seen') return;
    const detail = change === 'opened' ? headlineOf(incident) : incident.why;
    this.#reporter.report(`incident-${change}`, SELF, detail, { incident: incident.id });
  }

  #hear(event: PatrolEvent, view?: View): void {
    const { type, by } = event;
    const target = this.#target;
    // What the pilot does outranks an order that is still on its way.
    if (by === PILOT && type !== 'refused') this.#orders.note();
    this.#safely(() => this.emit('event', event, view));
    this.#unattended?.hear(event);
    // The mission was resumed because the target was not found.
    if (type === 'resumed' && by === SELF && target === this.#target) this.#drop(SELF);
  }

  /** A listener's error must not cut short the stop that is being reported. */
  #safely(emit: () => void): void {
    try {
      emit();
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
    this.#forgetTarget();
    // The first failure is the one to report.
    this.#closing = this.#surveillance.close(why).catch(() => undefined);
    this.#report('ended', SELF, why);
  }
}
