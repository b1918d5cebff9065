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

/** One object's course, its looks, and the evidence that it exists. */
export interface WatchedTrack extends Omit<Track, 'id'> {
  /** None until it has proved real. */
  id?: number;
  /** The sum, over time, of its scores' excess over `evenScore`. */
  proof: number;
  /** The running mean of its detections' scores. */
  score: number;
  /** The long-term mean of its descriptors, and the seconds of clear view that are in it. */
  looks: Descriptor;
  studied: number;
  /** Seconds since it was first seen, since its place was looked at, and since it was described. */
  age: number;
  unexamined: number;
  undescribed: number;
  /** The used share of the time for which it is reported while missed. 0 if the last look found it. */
  doubt: number;
}

const UNDESCRIBED: Descriptor = { signature: new Float32Array(), texture: new Float32Array() };

export function observationOf({ box, score, kind }: Detection, looks = UNDESCRIBED): Observation {
  return { box, kind, objectness: score, score: 0, quality: 0, ...descriptorOf(looks) };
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

export function started(seen: Observation, proof: number): WatchedTrack {
  const descriptor = descriptorOf(seen);
  const described = seen.signature.length > 0;
  return {
    motion: startMotion(seen.box, NOISE),
    kind: seen.kind,
    score: seen.objectness,
    proof,
    doubt: 0,
    descriptor,
    looks: descriptor,
    studied: described ? (WATCH.scoreMemory * seen.objectness) / 2 : 0,
    age: 0,
    unseen: 0,
    unexamined: 0,
    undescribed: described ? 0 : WATCH.memory,
  };
}

/** Successive looks are correlated, so one that follows soon on the last counts for less. */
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
    proof: clamp(track.proof + weightOf(track.unexamined) * excess, -WATCH.proof, WATCH.fullProof),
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
    looks: blend(track.looks, seen, seconds / (track.studied + seconds)),
    studied: Math.min(track.studied + seconds, WATCH.looksMemory),
    undescribed: 0,
  };
}

/** After a look that did not find it. `hidden` is the share of it behind an object that was found. */
export function missed(track: WatchedTrack, hidden: number): WatchedTrack {
  const { id, proof, doubt, unexamined } = track;
  const coast = WATCH.coast * (WATCH.hiddenCoast / WATCH.coast) ** hidden;
  return {
    ...track,
    proof: id === undefined ? proof - weightOf(unexamined) * WATCH.proof : proof,
    doubt: doubt + unexamined / coast,
    unexamined: 0,
  };
}
