import { join } from 'node:path';
import type { H264Packet } from '../../video/h264/packet.js';
import type { EventLog } from '../log.js';
import type { Patrol } from '../patrol.js';
import type { Incident, IncidentChange, PatrolEvent, Stamp } from '../state.js';
import { type Trouble, troubleWith } from '../trouble.js';
import type { View } from '../view.js';
import { FlightLog } from './flights.js';
import { type GroundStream, openGroundStream } from './ground-stream.js';
import { MarkedVideo } from './marked-video.js';
import { pathSampler } from './paths.js';
import { PickIncidents } from './picks.js';
import { Recorder } from './recorder.js';
import { IncidentStore } from './store.js';

export interface EvidenceOptions {
  /** The event log's. Incidents go to `incidents` in it. */
  folder: string;
  /** Told, in words for a person, what goes wrong. */
  say?(line: string): void;
}

/** Records a patrol's incidents and streams its video, as its configuration says, and reads past ones back. */
export class Evidence {
  readonly incidents: IncidentStore;
  readonly flights: FlightLog;
  readonly #recorder: Recorder;
  readonly #video?: MarkedVideo;
  readonly #picks?: PickIncidents;
  readonly #troubles: Record<'disk' | 'encoder' | 'stream', Trouble>;
  readonly #hasMoved = pathSampler();
  #stream?: GroundStream;
  #log?: EventLog;
  /** The date at the service's start by the satellites, in milliseconds. */
  #started?: number;

  constructor(
    private readonly patrol: Patrol,
    { folder, say = () => undefined }: EvidenceOptions,
  ) {
    const { evidence, video, watch } = patrol.config;
    const hasRules = watch.rules.length > 0;
    const recordsVideo = evidence.video ?? (hasRules || video.stream !== undefined);
    const { disk, encoder } = (this.#troubles = {
      disk: troubleWith('write the evidence', patrol, say),
      encoder: troubleWith('encode the video', patrol, say),
      stream: troubleWith('send the video', patrol, say),
    });
    this.flights = new FlightLog(folder);
    this.incidents = new IncidentStore({
      ...evidence,
      ...disk,
      folder: join(folder, 'incidents'),
      recording: hasRules || recordsVideo,
      date: () => Date.parse(this.#stampAt(patrol.state.uptime).time),
    });
    this.#recorder = new Recorder({
      store: this.incidents,
      state: () => patrol.state,
      video: recordsVideo ? { frameRate: video.frameRate, minutes: evidence.minutes } : undefined,
      onError: disk.onError,
    });
    if (recordsVideo || video.stream) {
      this.#video = new MarkedVideo(video, {
        onPacket: this.#onPacket,
        onError: encoder.onError,
        say,
      });
    }
    if (recordsVideo) {
      this.#picks = new PickIncidents(
        (uptime) => this.#stampAt(uptime),
        (facts, sighted) => this.#recorder.record({ ...facts, run: this.#log?.run }, sighted),
      );
    }
  }

  /** Call it before the patrol runs. The log gets the drone's path, and ties incidents to their flight. */
  start(log?: EventLog): void {
    const { patrol } = this;
    const { onError, onRecovered } = this.#troubles.stream;
    this.#log = log;
    this.#stream = openGroundStream(patrol, patrol.config.video, (error) =>
      error ? onError(error) : onRecovered(),
    );
    this.incidents.start();
    patrol.on('view', this.#onView).on('incident', this.#onIncident).on('event', this.#onEvent);
  }

  /** Resolves when the encoder has taken the newest frame. Simulated time waits for it. */
  async idle(): Promise<void> {
    await this.#video?.idle();
  }

  /** Call it once the patrol has ended. Resolves when its incidents are on the disk. */
  async close(): Promise<void> {
    this.patrol
      .off('view', this.#onView)
      .off('incident', this.#onIncident)
      .off('event', this.#onEvent);
    await this.#recorder.idle();
    await Promise.all([this.incidents.close(), this.#video?.close()]);
    this.#stream?.close();
    this.#stream = undefined;
  }

  #stampAt(uptime: number): Stamp {
    const started = this.#started ?? Date.now() - 1000 * this.patrol.state.uptime;
    return { uptime, time: new Date(started + 1000 * uptime).toISOString() };
  }

  readonly #onPacket = (packet: H264Packet): void => {
    this.#troubles.encoder.onRecovered();
    this.#stream?.send(packet);
    this.#recorder.addVideo(packet);
  };

  readonly #onView = (view: View): void => {
    const { state } = this.patrol;
    const { drone, uptime } = state;
    this.#video?.add(view);
    this.#picks?.see(view, state);
    if (!drone) return;
    this.#recorder.traceDrone(drone, uptime);
    if (!this.#hasMoved(drone, uptime)) return;
    const { latitude, longitude } = drone;
    this.#log?.writePlace({ time: this.#stampAt(uptime).time, latitude, longitude });
  };

  readonly #onIncident = (_: IncidentChange, { box, ...facts }: Incident, view?: View): void => {
    this.#recorder.record({ ...facts, run: this.#log?.run }, view && { view, box });
  };

  readonly #onEvent = ({ type, by, detail, utc, uptime, target }: PatrolEvent): void => {
    if (utc) this.#started = Date.parse(utc) - 1000 * uptime;
    if (type === 'picked') this.#picks?.picked(target?.id, by, uptime);
    if (type === 'ended') this.#picks?.close(detail ?? type, uptime);
  };
}
