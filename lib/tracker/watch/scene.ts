import { coveredShare, overlap, type Box } from '../../support/box.js';
import type { CameraMotion, Observation } from '../associate/observation.js';
import type { Detection } from '../observe/detections.js';
import { SETTINGS } from '../settings.js';
import { match } from './match.js';
import { grown, spatialIndex } from './neighbours.js';
import { withReturns } from './returns.js';
import { LINK, WATCH } from './settings.js';
import {
  boxOf,
  continued,
  missed,
  observationOf,
  predicted,
  started,
  type WatchedTrack,
} from './track.js';

/** All that a watcher knows, as plain data. */
export interface Scene {
  tracks: WatchedTrack[];
  nextId: number;
}

export const EMPTY_SCENE: Scene = { tracks: [], nextId: 0 };

/** Of the tracks that a frame does not show, the most that are kept: the latest seen. */
const MOST_UNSEEN = 2000;

/** The scene some seconds later, without the tracks that are too old. */
export function predictScene(scene: Scene, seconds: number, camera: CameraMotion): Scene {
  const tracks = scene.tracks
    .filter(({ id, unseen }) => unseen + seconds < WATCH.memory / (id === undefined ? 3 : 1))
    .map((track) => predicted(track, seconds, camera));
  return { ...scene, tracks };
}

/** With a track for each proposal where none is in view. It has no id until a crop has found it. */
export function withProposals(scene: Scene, proposals: Detection[]): Scene {
  const within = spatialIndex(scene.tracks, boxOf);
  const isKnown = ({ box }: Detection): boolean =>
    within(box).some(
      (track) => track.doubt === 0 && overlap(boxOf(track), box) > SETTINGS.sameObject / 2,
    );
  const added = distinct(proposals.filter((one) => !isKnown(one)).map((one) => observationOf(one)));
  const tracks = added.map((seen) => {
    return { ...started(seen, WATCH.confirmFrom / 4), unexamined: WATCH.scoreMemory };
  });
  return { ...scene, tracks: [...scene.tracks, ...tracks] };
}

/** The surest observation of each object, where crops overlap. */
export function distinct(observations: Observation[]): Observation[] {
  const ranked = observations.toSorted((a, b) => b.objectness - a.objectness);
  const within = spatialIndex([...ranked.keys()], (j) => ranked[j].box);
  return ranked.filter(
    ({ box }, j) =>
      !within(box).some((k) => k < j && overlap(box, ranked[k].box) > SETTINGS.sameObject),
  );
}

/** Updates a predicted scene with what a frame showed. */
export function updateScene(
  scene: Scene,
  observations: Observation[],
  wasExamined: (track: WatchedTrack) => boolean,
): Scene {
  const candidates = scene.tracks.map(({ motion, descriptor, kind, unseen, doubt, evidence }) => {
    const prior = (WATCH.established * evidence) / WATCH.fullEvidence;
    // Time counts against a track only if a crop has missed it.
    return { motion, descriptor, kind, unseen: doubt > 0 ? unseen : 0, prior };
  });
  const trackOf = match(candidates, observations, LINK);
  const within = spatialIndex(observations, ({ box }) => box);
  const coverOf = (box: Box, least: number, measure: typeof overlap): number =>
    within(grown(box, 2 * box.width, box.height)).reduce(
      (most, other) => (other.objectness > least ? Math.max(most, measure(box, other.box)) : most),
      0,
    );

  const found = observations.flatMap((seen, j) => {
    const from = scene.tracks[trackOf.get(j) ?? -1] as WatchedTrack | undefined;
    const { box, objectness } = seen;
    const inside = coverOf(box, objectness, coveredShare);
    const needed = WATCH.evenScore - (from?.id === undefined ? 0 : WATCH.hysteresis);
    const excess = objectness - needed - WATCH.coverCost * inside;
    if (from) return continued(from, seen, excess, coverOf(box, objectness, overlap));
    return excess > 0 ? started(seen, excess) : [];
  });
  const taken = new Set(trackOf.values());
  const unseen = scene.tracks
    .filter((_, i) => !taken.has(i))
    .sort((a, b) => a.unseen - b.unseen)
    .slice(0, MOST_UNSEEN)
    .map((track) =>
      wasExamined(track)
        ? missed(track, coverOf(boxOf(track), WATCH.evenScore, coveredShare))
        : track,
    );

  let { nextId } = scene;
  const tracks = withReturns([...found, ...unseen])
    .filter(({ id, evidence }) => id !== undefined || evidence > 0)
    .map((track) =>
      track.id === undefined && track.evidence >= WATCH.confirmFrom
        ? { ...track, id: nextId++ }
        : track,
    );
  return { tracks, nextId };
}
