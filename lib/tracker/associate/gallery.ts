import type { Kind, LIKENESS_TERMS } from '../../model/index.js';
import { overlap, type Extent } from '../../support/box.js';
import { sum } from '../../support/numbers.js';
import { SETTINGS } from '../settings.js';
import { growthOf } from './kalman.js';
import { renewal, type Track } from './link.js';
import {
  blend,
  cosine,
  descriptorOf,
  similarity,
  type Descriptor,
  type Observation,
} from './observation.js';

export type LikenessTerms = Record<(typeof LIKENESS_TERMS)[number], number>;

/** How the target has looked when it was sure, and the objects that have been seen beside it. */
export interface Gallery {
  kept: Descriptor[];
  /** The first of those came from the caller's box, and are never dropped. */
  given: number;
  /** A look is kept only if the target is sure again a while later, lest an intruder vouch for itself. */
  pending?: Descriptor & { age: number };
  /** Running means: the descriptor's and objectness's over about `trackLife`, the size's over twice `looksMemory`. */
  mean: Descriptor;
  size: Extent;
  objectness?: number;
  kind?: Kind;
  /** The incumbent: the track that the last lesson came from, until there is reason to doubt it. */
  track?: number;
  /** How often of late a lesson has come from another track than the one before, which `taught` is. */
  takeovers: number;
  taught?: number;
  /** Seconds since the last lesson. */
  age: number;
  /** By the id of their track, the latest last. */
  neighbours: (Descriptor & { id: number })[];
  /** The running mean of the count of other objects in view, each by how sure it is. */
  company: number;
  /** Their mean, which is not of unit length. */
  scene: Descriptor;
}

/** One more descriptor of zeros is counted, since a few neighbours say little of a scene. */
function meanOf(all: Descriptor[]): Descriptor {
  const part = (name: keyof Descriptor): Float32Array => {
    const mean = new Float32Array(all.at(-1)?.[name].length ?? 0);
    for (const { [name]: vector } of all) {
      for (let i = 0; i < vector.length; i++) mean[i] += vector[i] / (all.length + 1);
    }
    return mean;
  };
  return { signature: part('signature'), texture: part('texture') };
}

/** Where a vector lies on the line from the scene's mean, at -1, to the target's, at 0. */
function contrast(seen: Float32Array, target: Float32Array, scene: Float32Array): number {
  if (seen.length === 0 || target.length === 0) return 0;
  const shared = cosine(target, scene);
  const along = cosine(seen, target) - cosine(seen, scene) - 1 + shared;
  return along / (1 - 2 * shared + cosine(scene, scene) + SETTINGS.novelty);
}

export function startGallery(
  kept: Descriptor[],
  { width, height }: Extent,
  track?: number,
): Gallery {
  return {
    track,
    taught: track,
    takeovers: 0,
    kept,
    given: kept.length,
    mean: kept[0],
    size: { width, height },
    age: 0,
    neighbours: [],
    company: SETTINGS.leastObject,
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
    takeovers: gallery.takeovers * Math.exp(-seconds / (2 * SETTINGS.trackLife)),
  };
}

/** How much an observation, with its measured size, looks like the target and like its neighbours. */
export function likenessTerms(gallery: Gallery, seen: Observation, size: Extent): LikenessTerms {
  const { kept, mean, scene, neighbours, age } = gallery;
  const own = Math.max(0, ...kept.map((known) => similarity(known, seen)));
  const other = Math.max(-1, ...neighbours.map((known) => similarity(known, seen)));
  return {
    bias: 1,
    score: Math.min(seen.score, 1),
    quality: seen.quality,
    growth: growthOf(gallery.size, size) * Math.exp(-age / SETTINGS.trackLife),
    gallery: own,
    signature: contrast(seen.signature, mean.signature, scene.signature),
    texture: contrast(seen.texture, mean.texture, scene.texture),
    neighbour: Math.max(other - own + SETTINGS.novelty, 0),
  };
}

/** With one more way that the target looks. A full gallery drops the one most like another. */
export function withLook(gallery: Gallery, look: Descriptor): Gallery {
  const known = gallery.kept.some((own) => similarity(own, look) > 1 - SETTINGS.novelty);
  if (known || look.signature.length === 0) return gallery;
  const kept = [...gallery.kept, look];
  if (kept.length <= SETTINGS.galleryLooks) return { ...gallery, kept };
  const nearest = kept.map((own, i) =>
    i < gallery.given || own === look
      ? -Infinity
      : Math.max(...kept.map((other) => (other === own ? -1 : similarity(own, other)))),
  );
  return { ...gallery, kept: kept.toSpliced(nearest.indexOf(Math.max(...nearest)), 1) };
}

/** After a sure observation of the target, on a track. */
export function withLesson(gallery: Gallery, seen: Observation, { id, motion }: Track): Gallery {
  const size = motion.box;
  const { pending, mean, objectness = seen.objectness } = gallery;
  const seconds = Math.min(gallery.age, SETTINGS.looksMemory);
  const [slow, fast] = [
    seconds / SETTINGS.trackLife,
    -Math.expm1(-seconds / (2 * SETTINGS.looksMemory)),
  ];
  const towards = (side: keyof Extent): number =>
    gallery.size[side] * (size[side] / gallery.size[side]) ** fast;
  const ripe = pending && pending.age >= 2 * SETTINGS.looksMemory;
  return {
    ...(ripe ? withLook(gallery, descriptorOf(pending)) : gallery),
    pending: pending && !ripe ? pending : { ...descriptorOf(seen), age: 0 },
    mean: blend(mean, seen, slow),
    size: { width: towards('width'), height: towards('height') },
    objectness: objectness + slow * (seen.objectness - objectness),
    takeovers: gallery.takeovers + Number(id !== (gallery.taught ?? id)),
    taught: id,
    kind: seen.objectness > SETTINGS.sureObject ? seen.kind : gallery.kind,
    track: id,
    age: 0,
  };
}

/** With the other objects in view at a lesson. One that comes counts sooner than one that goes. */
export function withCompany(gallery: Gallery, others: Observation[]): Gallery {
  const { company, age } = gallery;
  const sureness = others.map(({ objectness, score }) => Math.max(objectness, score) ** 2);
  const count = sum(sureness) / SETTINGS.sureObject;
  const seconds = count > company ? age : Math.min(age, SETTINGS.looksMemory) / 2;
  return { ...gallery, company: company + renewal(seconds) * (count - company) };
}

/** With objects that were seen apart from the target, whose own track is no neighbour. */
export function withNeighbours(
  gallery: Gallery,
  seen: Gallery['neighbours'],
  target: number,
): Gallery {
  const ids = [target, ...seen.map(({ id }) => id)];
  const earlier = gallery.neighbours.filter(({ id }) => !ids.includes(id));
  const neighbours = [...earlier, ...seen].slice(-SETTINGS.galleryLooks);
  return { ...gallery, neighbours, scene: seen.length > 0 ? meanOf(neighbours) : gallery.scene };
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
