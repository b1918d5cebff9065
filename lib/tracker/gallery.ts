import { mix } from './description.js';
import type { Gallery } from './state.js';

/** A signature is kept if none that is kept has this cosine with it. */
export const NOVEL = 0.92;
const MOST_SIGNATURES = 32;
/** The share of the recent signature that each frame renews. */
const RENEWAL = 0.3;

export function cosine(a: ArrayLike<number>, b: ArrayLike<number>): number {
  let sum = 0;
  for (let i = 0; i < a.length; i++) sum += a[i] * b[i];
  return sum;
}

/** A running mean of signatures, after one more. */
export function renewed(mean: number[], signature: number[]): number[] {
  const mixed = mix(mean, signature, RENEWAL);
  const length = Math.hypot(...mixed) || 1;
  return mixed.map((value) => value / length);
}

export function startGallery(signatures: number[][]): Gallery {
  return { kept: signatures, given: signatures.length, recent: signatures.at(0) ?? [] };
}

/** The cosine between a signature and the most alike of those that are kept. */
export function familiarity({ kept }: Gallery, signature: number[]): number {
  return Math.max(...kept.map((known) => cosine(known, signature)));
}

/** The same, with the target's latest looks counted too. */
export function resemblance(gallery: Gallery, signature: number[]): number {
  return Math.max(familiarity(gallery, signature), cosine(gallery.recent, signature));
}

/** Adds a way that the target looks. A full gallery drops the one that it would miss least. */
export function keep(gallery: Gallery, signature: number[]): void {
  const { kept, given } = gallery;
  if (signature.length === 0 || familiarity(gallery, signature) >= NOVEL) return;
  if (kept.push(signature) <= MOST_SIGNATURES) return;
  const nearest = kept.map((own, i) =>
    i < given ? -1 : Math.max(...kept.map((other) => (other === own ? -1 : cosine(own, other)))),
  );
  kept.splice(nearest.indexOf(Math.max(...nearest)), 1);
}
