import { centreOf, type Point } from '../support/box.js';
import type { Mark } from './overlay.js';

/** Frames for which a place stays in a trail. */
const LENGTH = 45;

/** Where each object has lately been in the picture. */
export class Trails {
  #byId = new Map<number, Point[]>();

  /** Takes in a frame's objects. A trail ends when its object is lost or absent. */
  extend(marks: readonly Mark[]): void {
    const kept = new Map<number, Point[]>();
    for (const { id, box, status } of marks) {
      if (id === undefined || status === 'lost') continue;
      kept.set(id, [...(this.#byId.get(id) ?? []), centreOf(box)].slice(-LENGTH));
    }
    this.#byId = kept;
  }

  of({ id = NaN }: Mark): readonly Point[] {
    return this.#byId.get(id) ?? [];
  }
}
