import type { Kind, Likelihood } from '../../model/index.js';
import type { HeldFrame } from '../../runtime/index.js';
import { clamp, overlap, sizeOf, type Box, type Extent } from '../../support/box.js';
import type { Observation } from '../associate/observation.js';
import { cameraChange, takeThumbnail, type Thumbnail } from '../observe/camera.js';
import type { Detection } from '../observe/detections.js';
import { SETTINGS } from '../settings.js';
import { grown, indexOf } from './neighbours.js';
import { observationOf, type Observer } from './observer.js';
import { clarity, planViews, type Want } from './plan.js';
import { objectsOf, type WatchedObject } from './report.js';
import { WATCH } from './settings.js';
import { boxOf, EMPTY_SCENE, predictScene, updateScene, type WatchedTrack } from './tracks.js';

const CELL = 330;

function cellsOf({ width, height }: Extent): Box[] {
  const [columns, rows] = [Math.ceil(width / CELL), Math.ceil(height / CELL)];
  return Array.from({ length: columns * rows }, (_, i) => ({
    x: ((i % columns) * width) / columns,
    y: (Math.floor(i / columns) * height) / rows,
    width: width / columns,
    height: height / rows,
  }));
}

const placeOf = ({ motion: { box, covariance } }: WatchedTrack) => ({
  box,
  slack: Math.min(Math.sqrt(covariance[0]), sizeOf(box) / 3),
});

/** Takes every object in view through each frame. The caller makes one call at a time. */
export class Watch {
  #scene = EMPTY_SCENE;
  #last?: { thumbnail: Thumbnail; time?: number };
  /** The cells of the sweep that have been paid for, and searched. */
  #owed = 0;
  #swept = 0;

  constructor(
    private readonly observer: Observer,
    private readonly likelihood: Likelihood,
    private readonly kinds: readonly Kind[],
  ) {}

  async update(frame: HeldFrame, detections?: Detection[]): Promise<WatchedObject[]> {
    const { observer, likelihood, kinds } = this;
    const [last, thumbnail] = [this.#last, takeThumbnail(frame)];
    const passed = (frame.time ?? NaN) - (last?.time ?? NaN);
    const seconds = passed > 0 ? clamp(passed, 1e-3, 1e6) : SETTINGS.nominalStep;
    let scene = this.#scene;
    if (last) {
      const camera = cameraChange(last.thumbnail, thumbnail, seconds).motion;
      scene = predictScene(scene, { seconds, camera, frame }, likelihood);
    }
    const isWanted = ({ kind }: { kind?: Kind }): boolean => !kind || kinds.includes(kind);

    if (detections) {
      const observations = detections.filter(isWanted).map((one) => observationOf(one));
      scene = updateScene(scene, observations, () => true, likelihood);
    } else {
      const near = indexOf(scene.tracks, boxOf);
      const isNew = ({ box }: Detection): boolean =>
        !near(box).some((track) => !track.missed && overlap(boxOf(track), box) > 0.3);
      const proposals = (await this.#sweep(frame, last && seconds)).filter(isWanted).filter(isNew);
      const wants: Want[] = [
        ...proposals.map(({ box, score }) => ({ box, slack: sizeOf(box) / 4, urgency: 2 + score })),
        ...scene.tracks.map((track) => {
          const box = boxOf(track);
          const eager = track.id === undefined || near(grown(box, sizeOf(box))).length > 1;
          const period = WATCH.lookPeriod * (track.missed ? 1 + 4 * track.unseen : 1);
          const urgency = track.unexamined / period + Number(eager && !track.missed);
          return { ...placeOf(track), urgency };
        }),
      ];
      const most = last ? Math.max(2, Math.floor(wants.length / WATCH.objectsPerCrop)) : Infinity;
      const views = planViews(wants, frame, observer.cropSide, most);
      const all: Observation[] = [];
      for (const view of views) all.push(...(await observer.detect(frame, view)).flat());
      const within = indexOf(all, ({ box }) => box);
      const observations = all.filter(
        (one) =>
          isWanted(one) &&
          !within(one.box).some(
            (other) =>
              other.objectness > one.objectness &&
              overlap(one.box, other.box) > SETTINGS.sameObject,
          ),
      );
      const wasExamined = (track: WatchedTrack): boolean =>
        views.some(({ side, squares }) =>
          squares.some((square) => clarity(placeOf(track), square, side, frame) > 0),
        );
      scene = updateScene(scene, observations, wasExamined, likelihood);
    }
    this.#scene = scene;
    this.#last = { thumbnail, time: frame.time };
    return objectsOf(scene, frame, kinds.length === 1 ? kinds[0] : 'other');
  }

  /** Searches the part of the frame whose turn has come in some seconds, or at first all of it. */
  async #sweep(frame: HeldFrame, seconds?: number): Promise<Detection[]> {
    const { width, height } = frame;
    if (seconds === undefined) return this.observer.propose(frame, { x: 0, y: 0, width, height });
    const cells = cellsOf(frame);
    this.#owed += (cells.length * Math.min(seconds, WATCH.longestStep)) / WATCH.sweepPeriod;
    const found: Detection[] = [];
    for (; this.#swept + 1 <= this.#owed; this.#swept++) {
      found.push(...(await this.observer.propose(frame, cells[this.#swept % cells.length])));
    }
    return found;
  }
}
