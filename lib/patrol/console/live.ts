import { EventEmitter, once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { systemClock } from '../clock.js';
import type { Patrol } from '../patrol.js';
import { toJpeg } from '../picture.js';
import type { PatrolEvent, PlacedObject } from '../state.js';
import type { View } from '../view.js';
import type { ConsoleState, Path, PictureLabel, ShownObject } from './protocol.js';

/** A view, with the time of its exposure by `systemClock`. */
interface DatedView extends View {
  exposed: number;
  serial: number;
}

interface Encoded {
  jpeg: Buffer;
  view: DatedView;
}

const MOST_PICTURES_A_SECOND = 15;
const MOST_EVENTS = 50;
/** Keeps a picture's header under the 16 KB that clients commonly allow. */
const MOST_OBJECTS = 100;
const MOST_STEPS = 600;
/** Metres between the points of a path. */
const STEP = 1;

function extend(path: Path, [north, east]: readonly number[] = []): void {
  const [lastNorth, lastEast] = path.at(-1) ?? [Infinity, Infinity];
  if (!(Math.hypot(north - lastNorth, east - lastEast) >= STEP)) return;
  if (path.push([+north.toFixed(1), +east.toFixed(1)]) > MOST_STEPS) path.shift();
}

/** Those with an incident come first, and then the surest. */
function shownOf(objects: readonly PlacedObject[]): ShownObject[] {
  const rank = ({ incident, confidence }: PlacedObject) => (incident ? 1 : 0) + confidence;
  const round = (value: number) => Number(value.toFixed(1));
  return objects
    .toSorted((a, b) => rank(b) - rank(a))
    .slice(0, MOST_OBJECTS)
    .map(({ id, kind, incident, box: { x, y, width, height } }) => {
      return {
        id,
        kind,
        incident,
        box: { x: round(x), y: round(y), width: round(width), height: round(height) },
      };
    });
}

/**
 * What viewers are shown. They pull it, so a slow one only skips pictures. A frame is encoded once
 * for all of them, and not at all if none is waiting.
 */
export class LiveView {
  readonly #news = new EventEmitter().setMaxListeners(0);
  readonly #events: PatrolEvent[] = [];
  readonly #paths = { drone: [] as Path, target: [] as Path };
  #view?: DatedView;
  #encoding?: Promise<Encoded>;
  #encoded?: Encoded;
  #encodedAt = 0;

  constructor(
    private readonly patrol: Patrol,
    private readonly review: boolean,
  ) {
    patrol.on('view', this.#onView).on('event', this.#onEvent);
  }

  get state(): ConsoleState {
    return { ...this.patrol.state, paths: this.#paths, events: this.#events, review: this.review };
  }

  /** The newest picture, as soon as it is not the one that the viewer has. */
  async next(has: number, signal: AbortSignal): Promise<{ jpeg: Buffer; label: PictureLabel }> {
    const asked = systemClock.now();
    while (!this.#view || this.#view.serial === has) await once(this.#news, 'view', { signal });
    const { jpeg, view } =
      this.#encoded?.view === this.#view
        ? this.#encoded
        : await (this.#encoding ??= this.#encode(this.#view).finally(
            () => (this.#encoding = undefined),
          ));
    const { serial, shot, target, result, exposed } = view;
    const { width, height } = shot.frame;
    const objects = shownOf(view.objects);
    const now = systemClock.now();
    const times = { age: now - exposed, waited: now - asked };
    return {
      jpeg,
      label: { serial, frame: shot.id, width, height, target, result, objects, ...times },
    };
  }

  close(): void {
    this.patrol.off('view', this.#onView).off('event', this.#onEvent);
  }

  async #encode(waited: DatedView): Promise<Encoded> {
    const early = this.#encodedAt + 1 / MOST_PICTURES_A_SECOND - systemClock.now();
    await sleep(Math.max(early, 0) * 1000);
    this.#encodedAt = systemClock.now();
    const view = this.#view ?? waited;
    return (this.#encoded = { jpeg: await toJpeg(view.shot.frame), view });
  }

  readonly #onView = (view: View): void => {
    const { drone, target } = this.patrol.state;
    extend(this.#paths.drone, drone?.position);
    extend(this.#paths.target, target?.ground?.position);
    const serial = (this.#view?.serial ?? 0) + 1;
    this.#view = { ...view, serial, exposed: systemClock.now() - view.age };
    this.#news.emit('view');
  };

  readonly #onEvent = (event: PatrolEvent): void => {
    if (event.type === 'picked') this.#paths.target = [];
    if (this.#events.push(event) > MOST_EVENTS) this.#events.shift();
  };
}
