import type { Kind } from '../../model/index.js';
import { overlap, type Extent } from '../../support/box.js';
import { sum } from '../../support/numbers.js';
import { SETTINGS } from '../settings.js';
import { growthOf } from './kalman.js';
import { renewal, type Track } from './link.js';
import {
  blend,
  colourDistance,
  descriptorOf,
  similarity,
  type Descriptor,
  type Observation,
} from './observation.js';

/** The likeness that few strangers reach, and how far above it a lookalike can count. */
const [STRANGER, TWIN] = [-1, 4];
/** Of a lookalike, in likeness a second. */
const FORGETTING = 1 / 60;

/** Descriptors of the target from frames in which it was sure, and of the objects seen beside it. */
export interface Gallery {
  kept: Descriptor[];
  /** The first of those came from the caller's box, and are never dropped. */
  given: number;
  /** A descriptor is kept only if the target is sure again a while later, so that a wrong object cannot confirm itself. */
  pending?: Descriptor & { age: number };
  /** Running means: the descriptor's and objectness's over about `trackLife`, the size's over twice `appearanceMemory`. */
  mean: Descriptor;
  size: Extent;
  objectness?: number;
  /** The running mean of how far the size has been from its own mean, as a log ratio. */
  growth: number;
  /** The running mean of the training samples' colour distances from `mean`. */
  usualColour: number;
  /** Seconds of training samples that the slower means rest on. The first frame counts as some. */
  learned: number;
  kind?: Kind;
  /** The incumbent: the track that the last training sample came from, until there is reason to doubt it. */
  track?: number;
  /** A decaying count of the training samples that came from another track than the last, `lastTrack`. */
  takeovers: number;
  lastTrack?: number;
  /** Seconds since the last training sample. */
  age: number;
  /** By the id of their track, the latest last. */
  neighbours: (Descriptor & { id: number })[];
  /** The running mean of the count of other objects in view, each by how sure it is. */
  objectCount: number;
  /** The highest likeness that a neighbour has had, above a stranger's. It is slowly forgotten. */
  lookalike: number;
  /** The neighbours' mean, which is not of unit length. */
  scene: Descriptor;
}

/** One more descriptor of zeros is counted, since a few neighbours say little of a scene. */
function meanOf(all: Descriptor[]): Descriptor {
  const part = (name: 'signature' | 'texture'): Float32Array => {
    const mean = new Float32Array(all.at(-1)?.[name].length ?? 0);
    for (const { [name]: vector } of all) {
      for (let i = 0; i < vector.length; i++) mean[i] += vector[i] / (all.length + 1);
    }
    return mean;
  };
  return { signature: part('signature'), texture: part('texture') };
}

export function startGallery(
  kept: Descriptor[],
  { width, height }: Extent,
  track?: number,
): Gallery {
  return {
    track,
    lastTrack: track,
    takeovers: 0,
    growth: SETTINGS.usualResize / 2,
    usualColour: Math.log(SETTINGS.novelty),
    learned: 2 * SETTINGS.appearanceMemory,
    kept,
    given: kept.length,
    mean: kept[0],
    size: { width, height },
    age: 0,
    neighbours: [],
    objectCount: SETTINGS.leastObject,
    lookalike: 0,
    scene: meanOf([]),
  };
}

/** After some seconds, and a change of the frame's size. */
export function aged(gallery: Gallery, seconds: number, across: number, down: number): Gallery {
  const { pending, size, age } = gallery;
  return {
    ...gallery,
    pending: pending && { ...pending, age: pending.age + seconds },
    size: { width: across * size.width, height: down * size.height },
    age: age + seconds,
    lookalike: Math.max(gallery.lookalike - seconds * FORGETTING, 0),
    takeovers: gallery.takeovers * Math.exp(-seconds / (2 * SETTINGS.trackLife)),
  };
}

/** With one more descriptor of the target. A full gallery drops the one most like another. */
export function withDescriptor(gallery: Gallery, descriptor: Descriptor): Gallery {
  const known = gallery.kept.some((own) => similarity(own, descriptor) > 1 - SETTINGS.novelty);
  if (known || descriptor.signature.length === 0) return gallery;
  const kept = [...gallery.kept, descriptor];
  if (kept.length <= SETTINGS.gallerySize) return { ...gallery, kept };
  const nearest = kept.map((own, i) =>
    i < gallery.given || own === descriptor
      ? -Infinity
      : Math.max(...kept.map((other) => (other === own ? -1 : similarity(own, other)))),
  );
  return { ...gallery, kept: kept.toSpliced(nearest.indexOf(Math.max(...nearest)), 1) };
}

/** After a sure observation of the target on a track, which becomes the incumbent. */
export function withTrainingSample(
  gallery: Gallery,
  seen: Observation,
  { id, motion }: Track,
): Gallery {
  const size = motion.box;
  const { pending, mean, objectness = seen.objectness, growth, usualColour } = gallery;
  const seconds = Math.min(gallery.age, SETTINGS.appearanceMemory);
  const [slow, fast] = [
    seconds / Math.min(gallery.learned + seconds, SETTINGS.trackLife),
    -Math.expm1(-seconds / (2 * SETTINGS.appearanceMemory)),
  ];
  const towards = (side: keyof Extent): number =>
    gallery.size[side] * (size[side] / gallery.size[side]) ** fast;
  const ripe = pending && pending.age >= 2 * SETTINGS.appearanceMemory;
  return {
    ...(ripe ? withDescriptor(gallery, descriptorOf(pending)) : gallery),
    pending: pending && !ripe ? pending : { ...descriptorOf(seen), age: 0 },
    mean: blend(mean, seen, slow),
    learned: gallery.learned + seconds,
    usualColour: usualColour + slow * (colourDistance(mean, seen) - usualColour),
    size: { width: towards('width'), height: towards('height') },
    objectness: objectness + slow * (seen.objectness - objectness),
    growth: growth + slow * (growthOf(gallery.size, size) - growth),
    takeovers: gallery.takeovers + Number(id !== (gallery.lastTrack ?? id)),
    lastTrack: id,
    kind: seen.objectness > SETTINGS.sureObject ? seen.kind : gallery.kind,
    track: id,
    age: 0,
  };
}

/** With the other objects in view at a training sample. The count rises faster than it falls. */
export function withObjectCount(gallery: Gallery, others: Observation[]): Gallery {
  const { objectCount, age } = gallery;
  const sureness = others.map(({ objectness, score }) => Math.max(objectness, score) ** 2);
  const count = sum(sureness) / SETTINGS.sureObject;
  const seconds = count > objectCount ? age : Math.min(age, SETTINGS.appearanceMemory) / 2;
  return { ...gallery, objectCount: objectCount + renewal(seconds) * (count - objectCount) };
}

/** With objects that were seen apart from the target, whose own track is no neighbour. */
export function withNeighbours(
  gallery: Gallery,
  tracks: (Track & { likeness?: number })[],
  target: number,
): Gallery {
  const seen = tracks.map(({ descriptor, id }) => ({ ...descriptor, id }));
  // Every view counts, since the first, at the edge of a crop, is usually the poorest.
  const excesses = tracks
    .filter(({ kind }) => kind)
    .map(({ likeness = STRANGER }) => Math.min(likeness - STRANGER, TWIN));
  const lookalike = Math.max(gallery.lookalike, ...excesses);
  const ids = [target, ...seen.map(({ id }) => id)];
  const earlier = gallery.neighbours.filter(({ id }) => !ids.includes(id));
  const neighbours = [...earlier, ...seen].slice(-SETTINGS.gallerySize);
  const scene = seen.length > 0 ? meanOf(neighbours) : gallery.scene;
  return { ...gallery, neighbours, scene, lookalike };
}

/** Whether a track has been seen apart from the target, and so is no second box on it. */
export function isNeighbour({ neighbours }: Gallery, id: number): boolean {
  return neighbours.some((known) => known.id === id);
}

/** One object can have two tracks, as of a rider with and without their bicycle. */
export function isSameObject(gallery: Gallery, a: Track, b: Track): boolean {
  const together = overlap(a.motion.box, b.motion.box) > SETTINGS.sameObject / 2;
  return a === b || (together && !isNeighbour(gallery, a.id) && !isNeighbour(gallery, b.id));
}
