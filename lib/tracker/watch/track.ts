import { clamp, coveredShare, type Box, type Extent } from '../../support/box.js';
import { correctMotion, predictMotion, startMotion } from '../associate/kalman.js';
import { renewal, type Track } from '../associate/link.js';
import {
  blend,
  descriptorOf,
  type CameraMotion,
  type Descriptor,
  type Observation,
} from '../associate/observation.js';
import type { Detection } from '../observe/detections.js';
import { NOISE, WATCH } from './settings.js';

/** One object's motion, its appearance, and the evidence that it exists. */
export interface WatchedTrack extends Omit<Track, 'id'> {
  /** None until it is confirmed. */
  id?: number;
  /** The sum, over time, of its scores' excess over `evenScore`. */
  evidence: number;
  /** The running mean of its detections' scores. */
  score: number;
  /** The long-term mean of its descriptors, and the seconds of clear view that are in it. */
  meanDescriptor: Descriptor;
  meanSeconds: number;
  /** Seconds since it was first seen, since its place was in a crop, and since it was described. */
  age: number;
  unexamined: number;
  undescribed: number;
  /** The used share of the time for which it is reported while missed. 0 if the last crop found it. */
  doubt: number;
}

const UNDESCRIBED: Descriptor = { signature: new Float32Array(), texture: new Float32Array() };

export function observationOf(
  { box, score, kind }: Detection,
  descriptor = UNDESCRIBED,
): Observation {
  return { box, kind, objectness: score, score: 0, quality: 0, ...descriptorOf(descriptor) };
}

export const boxOf = ({ motion }: WatchedTrack): Box => motion.box;

/** Whether most of it should be in the frame. */
export function isInside({ motion }: WatchedTrack, { width, height }: Extent): boolean {
  return coveredShare(motion.box, { x: 0, y: 0, width, height }) > 0.5;
}

export function predicted(
  track: WatchedTrack,
  seconds: number,
  camera: CameraMotion,
): WatchedTrack {
  return {
    ...track,
    motion: predictMotion(track.motion, seconds, camera, NOISE),
    age: track.age + seconds,
    unseen: track.unseen + seconds,
    unexamined: track.unexamined + seconds,
    undescribed: track.undescribed + seconds,
  };
}

export function started(seen: Observation, evidence: number): WatchedTrack {
  const descriptor = descriptorOf(seen);
  const described = seen.signature.length > 0;
  return {
    motion: startMotion(seen.box, NOISE),
    kind: seen.kind,
    score: seen.objectness,
    evidence,
    doubt: 0,
    descriptor,
    meanDescriptor: descriptor,
    meanSeconds: described ? (WATCH.scoreMemory * seen.objectness) / 2 : 0,
    age: 0,
    unseen: 0,
    unexamined: 0,
    undescribed: described ? 0 : WATCH.memory,
  };
}

/** Successive detections are correlated, so one that follows soon on the last counts for less. */
const weightOf = (seconds: number): number => Math.min(seconds / WATCH.scoreMemory, 1);

/** `excess` is the detection's evidence, and `covered` its greatest IoU with a surer one. */
export function continued(
  track: WatchedTrack,
  seen: Observation,
  excess: number,
  covered: number,
): WatchedTrack {
  const next = {
    ...track,
    motion: correctMotion(track.motion, seen.box, seen.objectness, covered, NOISE),
    kind: seen.objectness > track.score ? (seen.kind ?? track.kind) : (track.kind ?? seen.kind),
    evidence: clamp(
      track.evidence + weightOf(track.unexamined) * excess,
      -WATCH.confirmFrom,
      WATCH.fullEvidence,
    ),
    score: track.score + renewal(track.unseen) * (seen.objectness - track.score),
    doubt: 0,
    unseen: 0,
    unexamined: 0,
  };
  const clear = seen.objectness * (1 - covered);
  if (seen.signature.length === 0 || clear === 0) return next;
  const seconds = WATCH.scoreMemory * weightOf(track.undescribed) * clear;
  return {
    ...next,
    descriptor: blend(track.descriptor, seen, renewal(track.undescribed) * clear),
    meanDescriptor: blend(track.meanDescriptor, seen, seconds / (track.meanSeconds + seconds)),
    meanSeconds: Math.min(track.meanSeconds + seconds, WATCH.descriptorMemory),
    undescribed: 0,
  };
}

/** After a crop that did not find it. `hidden` is the share of it behind an object that was found. */
export function missed(track: WatchedTrack, hidden: number): WatchedTrack {
  const { id, evidence, doubt, unexamined } = track;
  const coast = WATCH.coast * (WATCH.hiddenCoast / WATCH.coast) ** hidden;
  return {
    ...track,
    evidence: id === undefined ? evidence - weightOf(unexamined) * WATCH.confirmFrom : evidence,
    doubt: doubt + unexamined / coast,
    unexamined: 0,
  };
}
