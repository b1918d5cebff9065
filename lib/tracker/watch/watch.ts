import type { Kind } from '../../model/index.js';
import type { HeldFrame } from '../../runtime/index.js';
import { clamp, clipped, type Box } from '../../support/box.js';
import type { Descriptor, Observation } from '../associate/observation.js';
import { cameraChange, takeThumbnail, type Thumbnail } from '../observe/camera.js';
import type { Detection } from '../observe/detections.js';
import { SETTINGS } from '../settings.js';
import type { Observer } from './observer.js';
import { planCrops } from './plan.js';
import { objectsOf, type WatchedObject } from './report.js';
import {
  distinct,
  EMPTY_SCENE,
  predictScene,
  updateScene,
  withProposals,
  type Scene,
} from './scene.js';
import { sweep, sweptSquares } from './sweep.js';
import { observationOf } from './track.js';
import {
  countInView,
  cropsFor,
  MOST_CROPS,
  requestsOfDetections,
  requestsOfTracks,
  wasShown,
} from './requests.js';

/** Takes every object in view through each frame. The caller makes one call at a time. */
export class Watch {
  #scene = EMPTY_SCENE;
  /** The last frame, and whether it could be aligned with the one before. */
  #last?: { thumbnail: Thumbnail; time?: number; aligned: boolean };
  /** The sweep's passes over the frame. None before the first, which is made at once. */
  #passes?: number;

  constructor(
    private readonly observer: Observer,
    private readonly kinds: readonly Kind[],
  ) {}

  async update(frame: HeldFrame, detections?: Detection[]): Promise<WatchedObject[]> {
    const [last, thumbnail, { kinds }] = [this.#last, takeThumbnail(frame), this];
    const passed = (frame.time ?? NaN) - (last?.time ?? NaN);
    const seconds = passed > 0 ? clamp(passed, 1e-3, 1e6) : SETTINGS.nominalStep;
    let [scene, aligned] = [this.#scene, false];
    if (last) {
      const { motion, same } = cameraChange(last.thumbnail, thumbnail, seconds);
      // One mismatch is a jolt or a cut. More are a blank picture, whose camera is taken to be still.
      const variance = same || last.aligned ? motion.variance : 0;
      [scene, aligned] = [predictScene(scene, seconds, { ...motion, variance }), same];
    }
    this.#scene = await (detections
      ? this.#accept(scene, frame, detections)
      : this.#search(scene, frame, seconds));
    this.#last = { thumbnail, time: frame.time, aligned };
    return objectsOf(this.#scene, frame, kinds.length === 1 ? kinds[0] : 'other');
  }

  #isWanted = ({ kind }: { kind?: Kind }): boolean => !kind || this.kinds.includes(kind);

  /** Sweeps a part of the frame for newcomers, then crops them and the tracks that are due. */
  async #search(before: Scene, frame: HeldFrame, seconds: number): Promise<Scene> {
    const { observer } = this;
    const first = this.#passes === undefined;
    const tiles = sweptSquares(frame);
    const { due, passes } =
      this.#passes === undefined ? { due: tiles, passes: 0 } : sweep(tiles, this.#passes, seconds);
    const proposals: Detection[] = [];
    for (const tile of due) proposals.push(...(await observer.propose(frame, tile)));
    const scene = withProposals(before, proposals.filter(this.#isWanted));

    const most = first ? MOST_CROPS : cropsFor(countInView(scene.tracks), observer.cropSide);
    const crops = planCrops(requestsOfTracks(scene.tracks, frame), frame, observer.cropSide, most);
    const found: Observation[] = [];
    for (const crop of crops) found.push(...(await observer.detect(frame, crop)));
    this.#passes = passes;
    return updateScene(scene, distinct(found).filter(this.#isWanted), (track) =>
      wasShown(track, crops, frame),
    );
  }

  /** Takes the caller's detections for all that is in the frame, and describes those that need it. */
  async #accept(scene: Scene, frame: HeldFrame, given: Detection[]): Promise<Scene> {
    const { observer } = this;
    const detections = given
      .map((one) => ({ ...one, box: clipped(one.box, frame) }))
      .filter((one) => this.#isWanted(one) && one.box.width >= 1 && one.box.height >= 1);
    const requests = observer.describes ? requestsOfDetections(detections, scene.tracks) : [];
    const most = cropsFor(requests.length, observer.cropSide);
    const described = new Map<Box, Descriptor>();
    for (const crop of planCrops(requests, frame, observer.cropSide, most)) {
      const descriptors = await observer.describe(frame, crop);
      crop.boxes.flat().forEach((box, i) => described.set(box, descriptors[i]));
    }
    const observations = detections.map((one) => observationOf(one, described.get(one.box)));
    return updateScene(scene, observations, () => true);
  }
}
