import { EventEmitter, once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Patrol, View } from '../patrol.js';
import { toJpeg } from '../picture.js';
import type { PatrolEvent } from '../state.js';

export interface Picture {
  jpeg: Buffer;
  /** Counts the pictures. */
  serial: number;
  /** What goes with it: the frame's id and size, and the result in that very frame. */
  label: object;
}

const MOST_PICTURES_A_SECOND = 15;
const MOST_EVENTS = 50;
const MOST_STEPS = 600;
/** Metres between the points of a path. */
const STEP = 1;

type Path = [north: number, east: number][];

function extend(path: Path, [north, east]: readonly number[] = []): void {
  const [lastNorth, lastEast] = path.at(-1) ?? [Infinity, Infinity];
  if (!(Math.hypot(north - lastNorth, east - lastEast) >= STEP)) return;
  if (path.push([+north.toFixed(1), +east.toFixed(1)]) > MOST_STEPS) path.shift();
}

/**
 * What viewers are shown. They pull it, so a slow one only skips pictures. A frame is encoded once
 * for all of them, and not at all if none is waiting.
 */
export class Feed {
  readonly #news = new EventEmitter().setMaxListeners(0);
  readonly #events: PatrolEvent[] = [];
  readonly #paths = { drone: [] as Path, target: [] as Path };
  #view?: View;
  #serial = 0;
  #encoding?: Promise<Picture>;
  #picture?: Picture;
  #encodedAt = 0;

  constructor(private readonly patrol: Patrol) {
    patrol.on('view', this.#onView).on('event', this.#onEvent);
  }

  get state(): object {
    return { ...this.patrol.state, paths: this.#paths, events: this.#events };
  }

  /** The newest picture, as soon as it is not the one that the viewer has. */
  async next(has: number, signal: AbortSignal): Promise<Picture> {
    while (!this.#view || this.#serial === has) await once(this.#news, 'view', { signal });
    if (this.#picture?.serial === this.#serial) return this.#picture;
    return (this.#encoding ??= this.#encode(this.#view).finally(
      () => (this.#encoding = undefined),
    ));
  }

  close(): void {
    this.patrol.off('view', this.#onView).off('event', this.#onEvent);
  }

  async #encode(waited: View): Promise<Picture> {
    await sleep(Math.max(this.#encodedAt + 1000 / MOST_PICTURES_A_SECOND - performance.now(), 0));
    this.#encodedAt = performance.now();
    const [{ shot, target, result }, serial] = [this.#view ?? waited, this.#serial];
    const { width, height } = shot.frame;
    const label = { serial, frame: shot.id, width, height, target, result };
    return (this.#picture = { jpeg: await toJpeg(shot.frame), serial, label });
  }

  readonly #onView = (view: View): void => {
    const { drone, target } = this.patrol.state;
    extend(this.#paths.drone, drone?.position);
    extend(this.#paths.target, target?.ground?.position);
    this.#view = view;
    this.#serial++;
    this.#news.emit('view');
  };

  readonly #onEvent = (event: PatrolEvent): void => {
    if (event.type === 'picked') this.#paths.target = [];
    if (this.#events.push(event) > MOST_EVENTS) this.#events.shift();
  };
}
