import { common, minimal } from 'node-mavlink';
import { type Box, centreOf, clamp, type Point } from '../../support/box.js';
import type { Clock } from '../clock.js';
import type { PatrolState } from '../state.js';
import { COMPONENT, type Fields, type Link, type Sender } from './link.js';
import { describeStream, type VideoStream } from './video-stream.js';

/** What the camera protocol drives. Coordinates are shares of the picture, from 0 to 1. */
export interface CameraHost {
  state(): PatrolState;
  /** False if there is no picture to pick from. */
  pick(shares: Box | Point, by: string): boolean;
  stop(by: string): void;
  /** Degrees across the picture. */
  fieldOfView(): number;
}

const { ACCEPTED, TEMPORARILY_REJECTED, DENIED, UNSUPPORTED } = common.MavResult;
const { MavCmd, CameraCapFlags, CameraTrackingStatusFlags: Status } = common;
const IMAGE_STATUS = common.CameraTrackingImageStatus.MSG_ID;
const GEO_STATUS = common.CameraTrackingGeoStatus.MSG_ID;
const USUAL_INTERVAL = 0.2;
/** The same pick from the same sender within these seconds is a retry. */
const RETRY_WINDOW = 3;
const UNKNOWN_DEGREES = 2 ** 31 - 1;

const isShare = (value: number) => value >= 0 && value <= 1;
const bytesOf = (name: string) => [...Buffer.from(name)];

/** A MAVLink tracking camera, as QGroundControl expects one. */
export class TrackingCamera {
  /** Some ground stations never ask for the status, so it flows from the start. */
  readonly #streams = new Map([[IMAGE_STATUS, { interval: USUAL_INTERVAL, due: 0 }]]);
  readonly #messages = new Map<number, () => void>([
    [common.CameraInformation.MSG_ID, () => this.#sendInformation()],
    [common.CameraSettings.MSG_ID, () => this.#sendSettings()],
    [IMAGE_STATUS, () => this.#sendImageStatus()],
    [GEO_STATUS, () => this.#sendGeoStatus()],
    [common.VideoStreamInformation.MSG_ID, () => this.#sendVideo(common.VideoStreamInformation)],
    [common.VideoStreamStatus.MSG_ID, () => this.#sendVideo(common.VideoStreamStatus)],
  ]);
  #video?: ReturnType<typeof describeStream>;
  #lastPick?: { request: string; time: number; target?: number; point: boolean };
  #beat = -Infinity;

  constructor(
    private readonly link: Link,
    private readonly clock: Clock,
    private readonly component: number,
    private readonly host: CameraHost,
  ) {
    link.on(common.CommandLong, (message, sender) => this.#hear(message, sender));
    link.on(common.CommandInt, (message, sender) => this.#hear(message, sender));
  }

  /** Tells ground stations of a video stream, now and whenever they ask. */
  announce(stream: VideoStream | undefined): void {
    this.#video = stream && describeStream(stream);
    this.#sendInformation();
    this.#sendVideo(common.VideoStreamInformation);
  }

  tick(): void {
    const now = this.clock.now();
    if (now - this.#beat >= 1) {
      this.#beat = now;
      this.link.beat(this.component, minimal.MavType.CAMERA);
    }
    for (const [id, stream] of this.#streams) {
      if (now < stream.due) continue;
      stream.due = Math.max(stream.due + stream.interval, now + stream.interval / 2);
      this.#messages.get(id)?.();
    }
  }

  #hear(message: Fields<common.CommandLong | common.CommandInt>, sender: Sender): void {
    const { command, targetSystem, targetComponent } = message;
    if (targetSystem !== 0 && targetSystem !== this.link.system) return;
    const answer = (from: number, result: number) =>
      this.link.send(from, common.CommandAck, {
        command,
        result,
        targetSystem: sender.system,
        targetComponent: sender.component,
      });
    if (targetComponent === COMPONENT.companion) return answer(targetComponent, UNSUPPORTED);
    if (targetComponent !== 0 && targetComponent !== this.component) return;

    const params = [message._param1, message._param2, message._param3, message._param4];
    const by = `mavlink ${sender.system}/${sender.component}`;
    const outcome = this.#obey(command, [...params, message._param5], by);
    // A broadcast that means nothing here was meant for another component.
    if (outcome === UNSUPPORTED && targetComponent === 0) return;
    answer(this.component, typeof outcome === 'number' ? outcome : ACCEPTED);
    if (typeof outcome === 'function') outcome();
  }

  /** Gives the result, or what to send after accepting. */
  #obey(command: number, [a, b, c, d, e]: number[], by: string): number | (() => void) {
    const isUs = (camera: number) => !camera || camera === this.component;
    switch (command) {
      case MavCmd.REQUEST_MESSAGE:
        return this.#messages.get(a) ?? UNSUPPORTED;
      case MavCmd.REQUEST_CAMERA_INFORMATION:
        return () => this.#sendInformation();
      case MavCmd.REQUEST_CAMERA_SETTINGS:
        return () => this.#sendSettings();
      case MavCmd.REQUEST_VIDEO_STREAM_INFORMATION:
        return () => this.#sendVideo(common.VideoStreamInformation);
      case MavCmd.REQUEST_VIDEO_STREAM_STATUS:
        return () => this.#sendVideo(common.VideoStreamStatus);
      case MavCmd.SET_MESSAGE_INTERVAL:
        if (!this.#messages.has(a)) return UNSUPPORTED;
        if (b === -1) this.#streams.delete(a);
        else if (!(b >= 0 && b < Infinity)) return DENIED;
        else this.#streams.set(a, { interval: b / 1e6 || USUAL_INTERVAL, due: 0 });
        return ACCEPTED;
      case MavCmd.CAMERA_TRACK_POINT:
        return [a, b].every(isShare) && isUs(d) ? this.#pick({ x: a, y: b }, by) : DENIED;
      case MavCmd.CAMERA_TRACK_RECTANGLE:
        if (![a, b, c, d].every(isShare) || c <= a || d <= b || !isUs(e)) return DENIED;
        return this.#pick({ x: a, y: b, width: c - a, height: d - b }, by);
      case MavCmd.CAMERA_STOP_TRACKING:
        if (!isUs(a)) return DENIED;
        this.host.stop(by);
        return ACCEPTED;
      default:
        return UNSUPPORTED;
    }
  }

  #pick(shares: Box | Point, by: string): number {
    const [request, time, last] = [JSON.stringify([shares, by]), this.clock.now(), this.#lastPick];
    const current = () => this.host.state().target?.id;
    const repeated = last?.request === request && time - last.time < RETRY_WINDOW;
    if (repeated && last.target === current()) return ACCEPTED;
    if (!this.host.pick(shares, by)) return TEMPORARILY_REJECTED;
    this.#lastPick = { request, time, target: current(), point: !('width' in shares) };
    return ACCEPTED;
  }

  get #timeBootMs(): number {
    return (this.clock.now() * 1000) >>> 0;
  }

  #sendInformation(): void {
    const { width = 0, height = 0 } = this.host.state().video;
    this.link.send(this.component, common.CameraInformation, {
      timeBootMs: this.#timeBootMs,
      vendorName: bytesOf('Kestrel'),
      modelName: bytesOf('Tracker'),
      focalLength: NaN,
      sensorSizeH: NaN,
      sensorSizeV: NaN,
      resolutionH: width,
      resolutionV: height,
      flags:
        CameraCapFlags.HAS_TRACKING_POINT |
        CameraCapFlags.HAS_TRACKING_RECTANGLE |
        CameraCapFlags.HAS_TRACKING_GEO_STATUS |
        (this.#video ? CameraCapFlags.HAS_VIDEO_STREAM : 0),
    });
  }

  #sendVideo(Kind: typeof common.VideoStreamInformation | typeof common.VideoStreamStatus): void {
    const hfov = Math.round(this.host.fieldOfView());
    if (this.#video) this.link.send(this.component, Kind, { ...this.#video, hfov });
  }

  #sendSettings(): void {
    this.link.send(this.component, common.CameraSettings, {
      timeBootMs: this.#timeBootMs,
      modeId: common.CameraMode.VIDEO,
      zoomLevel: NaN,
      focusLevel: NaN,
    });
  }

  /** QGroundControl draws a box for an error too, so a loss also has no coordinates. */
  #sendImageStatus(): void {
    const { target, video } = this.host.state();
    const seen = target?.status === 'lost' ? undefined : target?.box;
    const box = seen ?? { x: NaN, y: NaN, width: NaN, height: NaN };
    const across = (x: number) => clamp(x / (video.width ?? NaN), 0, 1);
    const down = (y: number) => clamp(y / (video.height ?? NaN), 0, 1);
    const byPoint = this.#lastPick?.point && this.#lastPick.target === target?.id;
    const { NONE, POINT, RECTANGLE } = common.CameraTrackingMode;
    this.link.send(this.component, common.CameraTrackingImageStatus, {
      trackingStatus: statusOf(target),
      trackingMode: !target ? NONE : byPoint ? POINT : RECTANGLE,
      targetData: seen ? common.CameraTrackingTargetData.IN_STATUS : 0,
      pointX: across(centreOf(box).x),
      pointY: down(centreOf(box).y),
      radius: across(Math.max(box.width, box.height) / 2),
      recTopX: across(box.x),
      recTopY: down(box.y),
      recBottomX: across(box.x + box.width),
      recBottomY: down(box.y + box.height),
    });
  }

  #sendGeoStatus(): void {
    const { target } = this.host.state();
    const ground = target?.status === 'tracking' ? target.ground : undefined;
    this.link.send(this.component, common.CameraTrackingGeoStatus, {
      trackingStatus: target && !ground ? Status.ERROR : statusOf(target),
      lat: ground ? Math.round(ground.latitude * 1e7) : UNKNOWN_DEGREES,
      lon: ground ? Math.round(ground.longitude * 1e7) : UNKNOWN_DEGREES,
      alt: ground?.altitude ?? NaN,
      velN: ground?.velocity[0] ?? NaN,
      velE: ground?.velocity[1] ?? NaN,
      ...{ velD: NaN, hAcc: NaN, vAcc: NaN, velAcc: NaN, dist: NaN, hdg: NaN, hdgAcc: NaN },
    });
  }
}

function statusOf(target: PatrolState['target']): number {
  return !target ? Status.IDLE : target.status === 'lost' ? Status.ERROR : Status.ACTIVE;
}
