import type { Kind } from '../../model/index.js';
import type { Affine } from '../../runtime/index.js';
import { boxAround, centreOf, type Box } from '../../support/box.js';

/** Unit vectors that tell an object from its lookalikes. Empty where the model has no such head. */
export interface Descriptor {
  signature: Float32Array;
  texture: Float32Array;
  /** From the pixels, where they were measured. They change with the light, but hardly with the pose. */
  colours?: Float32Array;
}

/** One object in one frame, in that frame's pixels. */
export interface Observation extends Descriptor {
  /** The box head's, or the detector's where the box head does not see this object. */
  box: Box;
  /** The detector's, where both see it, as far as that boxes the target as the caller did. */
  detected?: Box;
  kind?: Kind;
  /** The detector's score, or 0. */
  objectness: number;
  /** The classifier's, as a share of the model's full score. */
  score: number;
  /** The IoU that the box head expects of its box. */
  quality: number;
}

/** How the camera's own motion moved the scene between two frames. */
export interface CameraMotion {
  /** From the earlier frame's pixels to the later one's. */
  affine: Affine;
  /** Of the place that this gives, in pixels². */
  variance: number;
  /** Whether the two pictures had nothing in common, as at a cut or a blackout. */
  cut?: boolean;
  /** Whether the picture has moved on after a stall, in which the objects in view may have gone anywhere. */
  resumed?: boolean;
  /**
   * Of the frame's own sides, where they have changed. The scene's zoom is not applied to objects,
   * which keep their size while a camera follows them.
   */
  scale?: readonly [across: number, down: number];
}

/** Where a camera's motion takes the box of something that stands still. */
export function carried(box: Box, { affine: [a, b, c, d, e, f] }: CameraMotion): Box {
  const { x, y } = centreOf(box);
  return boxAround({ x: a * x + b * y + c, y: d * x + e * y + f }, box.width, box.height);
}

export function cosine(a: Float32Array, b: Float32Array): number {
  const length = Math.min(a.length, b.length);
  let [even, odd] = [0, 0];
  for (let i = 1; i < length; i += 2) {
    even += a[i - 1] * b[i - 1];
    odd += a[i] * b[i];
  }
  return even + odd;
}

/** A known descriptor from a model without textures has its signature stand in. */
export function textureCosine(known: Descriptor, seen: Descriptor): number {
  return known.texture.length === 0 && seen.texture.length > 0
    ? cosine(known.signature, seen.signature) ** 2
    : cosine(known.texture, seen.texture);
}

/** The loss of cosine between two views' colours that noise alone causes. */
const COLOUR_NOISE = 0.005;

/** The logarithm of the loss of cosine between two objects' colours, for which signatures stand in. */
export function colourDistance(known: Descriptor, seen: Descriptor): number {
  const alike =
    known.colours && seen.colours
      ? cosine(known.colours, seen.colours)
      : cosine(known.signature, seen.signature);
  return Math.log(1 + COLOUR_NOISE - alike);
}

/** The mean cosine over the parts that the model has. */
export function similarity(a: Descriptor, b: Descriptor): number {
  const signature = cosine(a.signature, b.signature);
  return b.texture.length > 0 ? (signature + textureCosine(a, b)) / 2 : signature;
}

function blendUnit(from: Float32Array, to: Float32Array, share: number): Float32Array {
  if (from.length !== to.length) return to;
  const mixed = new Float32Array(to.length);
  for (let i = 0; i < to.length; i++) mixed[i] = from[i] + share * (to[i] - from[i]);
  const gain = 1 / (Math.sqrt(cosine(mixed, mixed)) || 1);
  for (let i = 0; i < to.length; i++) mixed[i] *= gain;
  return mixed;
}

/** A running mean of descriptors, after one more that makes up a `share` of it. */
export function blend(from: Descriptor, to: Descriptor, share: number): Descriptor {
  return {
    signature: blendUnit(from.signature, to.signature, share),
    texture: blendUnit(from.texture, to.texture, share),
    colours: from.colours && to.colours ? blendUnit(from.colours, to.colours, share) : to.colours,
  };
}

export function descriptorOf({ signature, texture, colours }: Descriptor): Descriptor {
  return { signature, texture, colours };
}
