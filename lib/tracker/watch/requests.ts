import { overlap, sizeOf, type Extent } from '../../support/box.js';
import type { Detection } from '../observe/detections.js';
import { grown, spatialIndex } from './neighbours.js';
import { clarity, type Place, type WatchCrop, type CropRequest } from './plan.js';
import { WATCH } from './settings.js';
import { boxOf, isInside, type WatchedTrack } from './track.js';

/** No update makes more crops, however many objects there are. */
export const MOST_CROPS = 64;

function placeOf({ motion: { box, covariance } }: WatchedTrack): Place {
  return { box, slack: Math.min(Math.sqrt(covariance[0]), sizeOf(box) / 4) };
}

/** The crops of `side` pixels that a frame may spend on some objects. */
export function cropsFor(objects: number, side: number): number {
  const paid = Math.floor((Math.max(objects, 10) * WATCH.pixelsPerObject) / side ** 2);
  return Math.min(Math.max(paid, 1), MOST_CROPS);
}

/** The objects in view, and the likely newcomers. Faint proposals pay for no crop. */
export function countInView(tracks: WatchedTrack[]): number {
  return tracks.filter(
    ({ id, doubt, evidence, score }) =>
      doubt === 0 && (id === undefined ? score > WATCH.evenScore : evidence > 0),
  ).length;
}

/** A new track, or one near another, is due in every frame; a missed one less and less often. */
export function requestsOfTracks(tracks: WatchedTrack[], frame: Extent): CropRequest[] {
  const inside = tracks.filter((track) => isInside(track, frame));
  const within = spatialIndex(inside, boxOf);
  return inside.map((track) => {
    const { id, doubt, unseen, unexamined, motion, score } = track;
    const meets = within(grown(motion.box, sizeOf(motion.box))).length > 1;
    const eager = doubt < 1 && (id === undefined || meets);
    const period = WATCH.cropPeriod + (doubt > 0 ? unseen / 3 : 0);
    // A likely newcomer goes before the known objects, and a faint one takes what they leave.
    const promise = id === undefined ? (score / WATCH.evenScore) ** 4 : 1;
    return { ...placeOf(track), urgency: (promise * unexamined) / period + Number(eager) };
  });
}

/** A caller's detection needs a descriptor if it is new or near another, and else now and then. */
export function requestsOfDetections(
  detections: Detection[],
  tracks: WatchedTrack[],
): CropRequest[] {
  const [others, known] = [spatialIndex(detections, ({ box }) => box), spatialIndex(tracks, boxOf)];
  return detections.map(({ box, score }) => {
    const own = known(box).find((track) => track.doubt === 0 && overlap(boxOf(track), box) > 0.5);
    const meets = others(grown(box, sizeOf(box))).length > 1;
    const waited = own ? own.undescribed / WATCH.descriptorMemory : Number(score > WATCH.evenScore);
    return { box, slack: 0, urgency: 4 * Math.min(waited, 1) + Number(meets) };
  });
}

/** Whether some crops would have shown a track. One that has left the frame is known to be absent. */
export function wasShown(track: WatchedTrack, crops: WatchCrop[], frame: Extent): boolean {
  const place = placeOf(track);
  const shows = ({ side, squares }: WatchCrop): boolean =>
    squares.some((square) => clarity(place, square, side, frame) > 0);
  return !isInside(track, frame) || crops.some(shows);
}
