import type { Affine } from '../../runtime/index.js';
import type { TrackerSettings } from '../../model/index.js';
import {
  boxAround,
  centreOf,
  clamp,
  sizeOf,
  type Box,
  type Extent,
  type Point,
} from '../../support/box.js';
import { SETTINGS } from '../settings.js';

/** How far the `inside` border may shrink a patch. */
const MOST_SHRINK = 1.5;
const SMALLEST_EXTENT = 24;

/** The square of a frame that the network sees. */
export class Patch {
  /** `scale` is the frame's pixels to one of the patch's. */
  constructor(
    readonly centre: Point,
    readonly scale: number,
    readonly side: number,
  ) {}

  /** The patch in which a target is searched for. It holds the whole of even a very thin one. */
  static around(box: Box, { searchFactor, patchSize }: TrackerSettings): Patch {
    const longest = Math.max(box.width, box.height);
    const extent = Math.max(sizeOf(box) * searchFactor, longest * 1.5, SMALLEST_EXTENT);
    return new Patch(centreOf(box), extent / patchSize, patchSize);
  }

  get extent(): number {
    return this.scale * this.side;
  }

  /** The region in which an object's centre must lie for all of it to show. */
  get core(): Box {
    return boxAround(this.centre, SETTINGS.cropCore * this.extent, SETTINGS.cropCore * this.extent);
  }

  get affine(): Affine {
    const corner = this.pointInFrame({ x: 0, y: 0 });
    return [this.scale, 0, corner.x, 0, this.scale, corner.y];
  }

  /** Shrunk and shifted to lie within the frame, as far as it can. */
  inside({ width, height }: Extent): Patch {
    const scale = this.scale / clamp(this.extent / Math.max(width, height), 1, MOST_SHRINK);
    const half = (scale * this.side) / 2;
    const fit = (at: number, room: number): number =>
      room < 2 * half ? room / 2 : clamp(at, half, room - half);
    return new Patch(
      { x: fit(this.centre.x, width), y: fit(this.centre.y, height) },
      scale,
      this.side,
    );
  }

  pointInFrame({ x, y }: Point): Point {
    const { centre, scale, side } = this;
    return { x: centre.x + (x - side / 2) * scale, y: centre.y + (y - side / 2) * scale };
  }

  pointInPatch({ x, y }: Point): Point {
    const { centre, scale, side } = this;
    return { x: (x - centre.x) / scale + side / 2, y: (y - centre.y) / scale + side / 2 };
  }

  boxInFrame(box: Box): Box {
    return boxAround(
      this.pointInFrame(centreOf(box)),
      box.width * this.scale,
      box.height * this.scale,
    );
  }

  boxInPatch(box: Box): Box {
    return boxAround(
      this.pointInPatch(centreOf(box)),
      box.width / this.scale,
      box.height / this.scale,
    );
  }
}
