import type { Kind, Likelihood } from '../../model/index.js';
import { coveredShare, overlap, sizeOf, type Box, type Extent } from '../../support/box.js';
import { assignPairs, pairChances, type Pair } from '../associate/assignment.js';
import { correctMotion, predictMotion, startMotion } from '../associate/kalman.js';
import { linkTerms, renewal, weigh, type Track } from '../associate/link.js';
import {
  blend,
  descriptorOf,
  type CameraMotion,
  type Observation,
} from '../associate/observation.js';
import { SETTINGS } from '../settings.js';
import { grown, indexOf } from './neighbours.js';
import { WATCH } from './settings.js';

export interface WatchedTrack extends Omit<Track, 'id'> {
  /** None until it has proved real. */
  id?: number;
  /** The sum of its scores over `startScore`. */
  proof: number;
  /** The running mean of its detections' scores. */
  score: number;
  /** Seconds since its place was looked at, and since it was described. */
  unexamined: number;
  undescribed: number;
  /** Whether the last look at its place did not find it. */
  missed: boolean;
}

export interface Scene {
  tracks: WatchedTrack[];
  nextId: number;
}

export const EMPTY_SCENE: Scene = { tracks: [], nextId: 0 };

/** The scene some seconds later, without the tracks that are too old or have left the frame. */
export function predictScene(
  scene: Scene,
  { seconds, camera, frame }: { seconds: number; camera: CameraMotion; frame: Extent },
  { motion: noise }: Likelihood,
): Scene {
  const picture = { x: 0, y: 0, width: frame.width, height: frame.height };
  const tracks = scene.tracks
    .map((track) => ({
      ...track,
      motion: predictMotion(track.motion, seconds, camera, noise),
      unseen: track.unseen + seconds,
      unexamined: track.unexamined + seconds,
      undescribed: track.undescribed + seconds,
    }))
    .filter(({ unseen, motion }) => unseen < WATCH.memory && coveredShare(motion.box, picture) > 0);
  return { ...scene, tracks };
}

function linkOdds(track: WatchedTrack, seen: Observation, likelihood: Likelihood): number {
  const terms = linkTerms({ ...track, id: 0 }, seen, seen.box, likelihood.motion);
  if (seen.signature.length === 0 || track.descriptor.signature.length === 0) {
    terms.signature = terms.texture = WATCH.usualCosine;
  }
  if (!track.missed) terms.staleness = terms.staleResize = 0;
  return Math.exp(weigh(likelihood.link, terms) + WATCH.linkBias);
}

/** Updates a predicted scene with what a frame showed. */
export function updateScene(
  scene: Scene,
  observations: Observation[],
  wasExamined: (track: WatchedTrack) => boolean,
  likelihood: Likelihood,
): Scene {
  const within = indexOf([...observations.keys()], (j) => observations[j].box);
  const pairs = scene.tracks.flatMap((track, i): Pair[] => {
    const { box, covariance } = track.motion;
    const reach = Math.min(WATCH.gate * Math.sqrt(covariance[0]), WATCH.gate * sizeOf(box));
    return within(grown(box, reach)).map((j) => {
      return { track: i, seen: j, weight: linkOdds(track, observations[j], likelihood) };
    });
  });
  const trackOf = assignPairs(pairChances(pairs), SETTINGS.leastLink);
  const continued = new Set(trackOf.values());

  let { nextId } = scene;
  const found = observations.flatMap((seen, j): WatchedTrack[] => {
    const from = scene.tracks[trackOf.get(j) ?? -1] as WatchedTrack | undefined;
    const { box, objectness } = seen;
    if (!from && objectness < WATCH.startScore) return [];
    const others = within(grown(box, box.width, box.height)).filter((k) => k !== j);
    const covered = Math.max(0, ...others.map((k) => overlap(box, observations[k].box)));
    const proof = (from?.proof ?? 0) + objectness - WATCH.startScore;
    const described = seen.signature.length > 0;
    const kind: Kind | undefined = from?.kind ?? seen.kind;
    return [
      {
        id: from?.id ?? (proof >= WATCH.proof ? nextId++ : undefined),
        motion: from
          ? correctMotion(from.motion, box, objectness, covered, likelihood.motion)
          : startMotion(box, likelihood.motion),
        descriptor: !from
          ? descriptorOf(seen)
          : described
            ? blend(from.descriptor, seen, renewal(from.undescribed) * (1 - covered))
            : from.descriptor,
        kind,
        proof,
        score: from ? from.score + renewal(from.unseen) * (objectness - from.score) : objectness,
        unseen: 0,
        unexamined: 0,
        undescribed: described ? 0 : (from?.undescribed ?? WATCH.memory),
        missed: false,
      },
    ];
  });
  const waiting = scene.tracks
    .filter((_, i) => !continued.has(i))
    .map((track) => (wasExamined(track) ? { ...track, missed: true, unexamined: 0 } : track))
    .filter(({ id, missed }) => id !== undefined || !missed);
  return { tracks: [...found, ...waiting], nextId };
}

export function boxOf({ motion }: WatchedTrack): Box {
  return motion.box;
}
