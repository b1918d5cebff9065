import { match } from './match.js';
import { RETURN, WATCH } from './settings.js';
import { observationOf, type WatchedTrack } from './track.js';

/**
 * Gives a young track the id of a missed one, if it is that object come back. An object that is
 * half out of hiding matches no known descriptor, so this is asked again while the track is young.
 */
export function withReturns(tracks: WatchedTrack[]): WatchedTrack[] {
  const young = tracks.filter(
    ({ age, unexamined, doubt, evidence }) =>
      age <= WATCH.youth && unexamined === 0 && doubt === 0 && evidence > 0,
  );
  if (young.length === 0) return tracks;
  const absent = tracks.filter(({ id, doubt }) => id !== undefined && doubt > 0);
  // Two tracks that were seen together for more than a moment are two objects.
  const follows = (i: number, j: number): boolean =>
    absent[i].age > young[j].age && absent[i].unseen > young[j].age - 2 * WATCH.scoreMemory;
  const earlierOf = match(
    absent.map((track) => ({ ...track, descriptor: track.meanDescriptor, prior: 0 })),
    young.map(({ motion: { box }, score, kind, meanDescriptor }) =>
      observationOf({ box, score, kind }, meanDescriptor),
    ),
    RETURN,
    follows,
  );
  const replaced = new Map<WatchedTrack, WatchedTrack[]>();
  for (const [j, i] of earlierOf) {
    const { id, age, meanDescriptor, meanSeconds } = absent[i];
    const evidence = Math.max(absent[i].evidence, young[j].evidence);
    replaced.set(absent[i], []);
    replaced.set(young[j], [{ ...young[j], id, age, meanDescriptor, meanSeconds, evidence }]);
  }
  return tracks.flatMap((track) => replaced.get(track) ?? track);
}
