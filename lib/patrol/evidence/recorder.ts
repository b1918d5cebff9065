import pLimit from 'p-limit';
import type { H264Packet } from '../../video/h264/packet.js';
import { add, type Place, subtract, toPlace, type Vector } from '../control/geometry.js';
import type { PatrolState } from '../state.js';
import { Clip, RecentVideo } from './clip.js';
import type { Facts } from './record.js';
import { Recording, type Sighted } from './recording.js';
import type { IncidentStore } from './store.js';

export interface RecorderOptions {
  store: IncidentStore;
  state(): PatrolState;
  /** Absent if no video is recorded. */
  video?: { frameRate: number; minutes: number };
  onError(error: unknown): void;
}

/** Pictures that wait to be compressed, each holding a frame, beyond which one is left out. */
const MOST_PICTURES = 128;
const CIRCLE_CORNERS = 32;

/** A zone on the ground, as a closed line. */
function outlineOf(name: string | undefined, { zones, drone }: PatrolState): Place[] {
  const zone = zones.find((zone) => zone.name === name);
  if (!zone || !drone || !('ground' in zone)) return [];
  const { ground } = zone;
  const corners =
    'corners' in ground
      ? ground.corners
      : Array.from({ length: CIRCLE_CORNERS }, (_, i): Vector => {
          const angle = (2 * Math.PI * i) / CIRCLE_CORNERS;
          return add(ground.centre, [Math.cos(angle), Math.sin(angle), 0], ground.radius);
        });
  return [...corners, corners[0]].map((corner) => toPlace(subtract(corner, drone.position), drone));
}

/** Gives each open incident its video, pictures and paths. No method waits for the disk but `close`. */
export class Recorder {
  readonly #open = new Map<string, Recording>();
  readonly #finishing = new Set<Promise<void>>();
  readonly #recent = new RecentVideo();
  readonly #pictures = pLimit(1);

  constructor(private readonly options: RecorderOptions) {}

  /** Opens, updates or closes an incident, as its facts say. */
  record(facts: Facts, sighted?: Sighted): void {
    const recording = this.#open.get(facts.id) ?? (sighted && this.#begin(facts, sighted));
    recording?.update(facts, sighted);
    if (!facts.closed) return;
    this.#finish(facts.id);
    void this.options.store.save();
  }

  addVideo(packet: H264Packet): void {
    if (!this.options.video) return;
    this.#recent.add(packet);
    for (const { options } of this.#open.values()) options.clip?.add(packet);
  }

  traceDrone(place: Place, uptime: number): void {
    for (const recording of this.#open.values()) recording.trace('drone', place, uptime);
  }

  /** Resolves when the incidents that have closed are ready for the store to complete. */
  async idle(): Promise<void> {
    await Promise.all(this.#finishing);
  }

  #begin(facts: Facts, { view }: Sighted): Recording {
    const { store, state, video, onError } = this.options;
    const draft = store.begin(facts);
    for (const place of outlineOf(facts.zone, state())) draft.addPoint({ path: 'zone', ...place });
    const opened = view.shot.arrived;
    const clip = video && new Clip(draft, { ...video, opened, refusal: () => store.refusal });
    for (const packet of this.#recent.before(opened)) clip?.add(packet);
    const schedule = async (job: () => Promise<void>) => {
      if (this.#pictures.pendingCount < MOST_PICTURES && !store.refusal)
        await this.#pictures(job).catch(onError);
    };
    const recording = new Recording(draft, { clip, schedule });
    this.#open.set(facts.id, recording);
    return recording;
  }

  #finish(id: string): void {
    const finishing = this.#open.get(id)?.finish();
    this.#open.delete(id);
    if (!finishing) return;
    this.#finishing.add(finishing);
    void finishing.then(() => this.#finishing.delete(finishing));
  }
}
