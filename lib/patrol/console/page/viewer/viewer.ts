import { type Box, centreOf, type Extent, type Point } from '../../../../support/box.js';
import { boxBetween, distance, distanceToBox } from './geometry.js';
import { Gestures } from './gestures.js';
import { drawMark, drawOutline, type Mark, type Outline } from './marks.js';
import { Viewport } from './viewport.js';

/** Its size and its marks are in the frame's pixels. The image may be smaller. */
export interface Picture extends Extent {
  image: ImageBitmap;
  marks: Mark[];
  outlines?: Outline[];
}

export interface ViewerListener<Shown> {
  /** A tap, a dragged box or a chosen mark's box, in the pixels of the picture that was on the screen. */
  pick(target: Box | Point, picture: Shown, chosen?: Mark): void;
  /** The zoom, the hold or the picture may have changed. */
  change?(): void;
}

/** CSS pixels. A thinner drag is a stroke, and picks nothing. */
const THINNEST_BOX = 3;

/**
 * Shows pictures on a canvas, with zoom, pan and picking. It knows nothing of where they come from.
 * A press holds the picture still, so that a pick is made on the frame that was seen. The style
 * sheet must give the canvas its size.
 */
export class Viewer<Shown extends Picture> {
  readonly #viewport = new Viewport();
  readonly #gestures: Gestures;
  #picture?: Shown;
  /** The newest picture, while an older one is held. */
  #waiting?: Shown;

  constructor(
    private readonly canvas: HTMLCanvasElement,
    private readonly listener: ViewerListener<Shown>,
  ) {
    this.#gestures = new Gestures(canvas, {
      tap: (at, slip) => this.#tap(at, slip),
      box: (from, to) => this.#box(from, to),
      move: (from, to, factor) => this.#viewport.move(from, to, factor),
      change: () => this.#update(),
    });
    new ResizeObserver(() => {
      // The picture has moved under the pointer, as when a phone is turned.
      if (this.#gestures.picking) this.#gestures.cancel();
      this.#update();
    }).observe(canvas);
  }

  /** What is on the screen. */
  get picture(): Shown | undefined {
    return this.#picture;
  }

  get held(): boolean {
    return this.#gestures.picking && this.#picture !== undefined;
  }

  get zoom(): number {
    return this.#viewport.zoom;
  }

  /** Whether a finger's next drag draws a box, where it would otherwise pan. */
  get drawsBox(): boolean {
    return this.#gestures.drawsBox;
  }

  set drawsBox(draws: boolean) {
    this.#gestures.drawsBox = draws;
    this.#update();
  }

  /** Takes over the picture's image, and closes it once another has replaced it. */
  show(picture: Shown): void {
    this.#waiting?.image.close();
    this.#waiting = picture;
    this.#update();
  }

  /** Replaces the marks of the picture on the screen. */
  mark(marks: Mark[]): void {
    if (this.#picture) this.#picture.marks = marks;
    this.#update();
  }

  resetZoom(): void {
    this.#viewport.reset();
    this.#update();
  }

  /** Abandons a press or a drag. Returns whether there was one. */
  cancel(): boolean {
    const cancelled = this.#gestures.cancel();
    this.#update();
    return cancelled;
  }

  #tap(at: Point, slip: number): void {
    const [picture, viewport] = [this.#picture, this.#viewport];
    if (!picture || distanceToBox(at, viewport.extent) > 0) return;
    const pixel = viewport.toPicture(at);
    const [nearest] = picture.marks
      .filter(
        ({ box, choosable }) => choosable && distanceToBox(at, viewport.toScreen(box)) <= slip,
      )
      .sort((a, b) => distance(pixel, centreOf(a.box)) - distance(pixel, centreOf(b.box)));
    this.listener.pick(nearest?.box ?? pixel, picture, nearest);
  }

  #box(from: Point, to: Point): void {
    const viewport = this.#viewport;
    const box = boxBetween(viewport.toPicture(from), viewport.toPicture(to));
    const { width, height } = viewport.toScreen(box);
    if (this.#picture && Math.min(width, height) >= THINNEST_BOX) {
      this.listener.pick(box, this.#picture);
    }
  }

  #update(): void {
    if (this.#waiting && !this.held) {
      this.#picture?.image.close();
      [this.#picture, this.#waiting] = [this.#waiting, undefined];
    }
    if (this.#picture) this.#draw(this.#picture);
    this.listener.change?.();
  }

  #draw(picture: Shown): void {
    const [canvas, viewport] = [this.canvas, this.#viewport];
    const { width, height } = canvas.getBoundingClientRect();
    const pen = canvas.getContext('2d');
    if (!pen || width === 0 || height === 0) return;
    Object.assign(viewport, { picture, screen: { width, height } });
    const [across, down] = [width, height].map((side) => Math.round(side * devicePixelRatio));
    // Setting the size, even to what it is, resets the whole canvas.
    if (canvas.width !== across) canvas.width = across;
    if (canvas.height !== down) canvas.height = down;
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, width, height);
    const { extent } = viewport;
    pen.drawImage(picture.image, extent.x, extent.y, extent.width, extent.height);
    for (const outline of picture.outlines ?? []) {
      const corners = outline.corners.map((corner) =>
        viewport.toScreen(boxBetween(corner, corner)),
      );
      drawOutline(pen, { ...outline, corners });
    }
    for (const mark of picture.marks) {
      drawMark(pen, { ...mark, box: viewport.toScreen(mark.box) }, width);
    }
    const box = this.#gestures.draggedBox;
    if (box) drawMark(pen, { box, colour: '#fff' }, width);
  }
}
