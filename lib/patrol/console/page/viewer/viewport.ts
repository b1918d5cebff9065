import { type Box, clamp, type Extent, type Point } from '../../../../support/box.js';

const MOST_ZOOM = 12;

/** Maps a picture's pixels to the screen's, under zoom and pan. */
export class Viewport {
  screen: Extent = { width: 1, height: 1 };
  picture: Extent = { width: 1, height: 1 };
  #zoom = 1;
  /** The place in the middle of the screen, in shares of the picture. */
  #centre: Point = { x: 0.5, y: 0.5 };

  /** 1 shows the whole picture. */
  get zoom(): number {
    return this.#zoom;
  }

  /** Where the whole picture lies on the screen. It leaves no margin that it could fill. */
  get extent(): Box {
    const { screen, picture } = this;
    const fit = Math.min(screen.width / picture.width, screen.height / picture.height);
    const [width, height] = [picture.width * fit * this.#zoom, picture.height * fit * this.#zoom];
    const start = (room: number, length: number, centre: number) =>
      length <= room ? (room - length) / 2 : clamp(room / 2 - centre * length, room - length, 0);
    const x = start(screen.width, width, this.#centre.x);
    return { x, y: start(screen.height, height, this.#centre.y), width, height };
  }

  toScreen({ x, y, width, height }: Box): Box {
    const { extent } = this;
    const scale = extent.width / this.picture.width;
    return {
      x: extent.x + x * scale,
      y: extent.y + y * scale,
      width: width * scale,
      height: height * scale,
    };
  }

  /** The picture's nearest pixel. */
  toPicture(point: Point): Point {
    const { x, y, width, height } = this.extent;
    return {
      x: clamp((point.x - x) / width, 0, 1) * this.picture.width,
      y: clamp((point.y - y) / height, 0, 1) * this.picture.height,
    };
  }

  /** Zooms by a factor, and brings what was at one point of the screen to another. */
  move(from: Point, to: Point, factor: number): void {
    const before = this.extent;
    this.#zoom = clamp(this.#zoom * factor, 1, MOST_ZOOM);
    const { width, height } = this.extent;
    this.#centre = {
      x: (from.x - before.x) / before.width + (this.screen.width / 2 - to.x) / width,
      y: (from.y - before.y) / before.height + (this.screen.height / 2 - to.y) / height,
    };
  }

  reset(): void {
    this.#zoom = 1;
  }
}
