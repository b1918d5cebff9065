import { type Box, centreOf, type Point } from '../../../../support/box.js';
import { boxBetween, distance } from './geometry.js';

/** Points are in CSS pixels from the element's top left corner. */
export interface GestureListener {
  /** `slip` is how far the pointer may have missed what was meant. */
  tap(at: Point, slip: number): void;
  box(from: Point, to: Point): void;
  /** A pan or a zoom: what was at one point belongs at the other. */
  move(from: Point, to: Point, factor: number): void;
  /** Follows every event, after the calls above. */
  change(): void;
}

type Gesture =
  /** A tap, unless it travels further than `slip` and becomes `next`. */
  | { kind: 'press'; from: Point; slip: number; next: 'box' | 'pan' }
  | { kind: 'box'; from: Point; to: Point }
  | { kind: 'pan' }
  /** Nothing happens until every pointer has been lifted. */
  | { kind: 'none' };

/** CSS pixels that a press may travel and still be a tap. */
const SLIP = { mouse: 6, finger: 20 };
/** The wheel's travel, in pixels, that doubles the zoom. A trackpad's pinch reports less. */
const DOUBLING = { wheel: 300, pinch: 70 };
const PIXELS_A_LINE = 30;

/** Tells taps, boxes, pans and pinches apart. A mouse drags a box, and a finger pans. */
export class Gestures {
  /** Makes the next drag a box, with a finger too. */
  drawsBox = false;
  readonly #pointers = new Map<number, Point>();
  #gesture: Gesture = { kind: 'none' };

  constructor(
    private readonly element: HTMLElement,
    private readonly listener: GestureListener,
  ) {
    element.style.touchAction = 'none';
    this.#on('pointerdown', (event) => this.#press(event));
    this.#on('pointermove', (event) => this.#move(event));
    this.#on('pointerup', (event) => this.#lift(event));
    this.#on('pointercancel', ({ pointerId }) => {
      this.cancel();
      this.#pointers.delete(pointerId);
    });
    this.#on('wheel', (event) => this.#wheel(event));
    this.#on('contextmenu', (event) => event.preventDefault());
  }

  /** Whether lifting the pointer now would be a tap or a box. */
  get picking(): boolean {
    return this.#gesture.kind === 'press' || this.#gesture.kind === 'box';
  }

  get draggedBox(): Box | undefined {
    const gesture = this.#gesture;
    return gesture.kind === 'box' ? boxBetween(gesture.from, gesture.to) : undefined;
  }

  /** Abandons the gesture under way. Returns whether there was one. */
  cancel(): boolean {
    const { kind } = this.#gesture;
    this.#gesture = { kind: 'none' };
    return kind !== 'none';
  }

  #on<Type extends keyof HTMLElementEventMap>(
    type: Type,
    handle: (event: HTMLElementEventMap[Type]) => void,
  ): void {
    const handleAndTell = (event: HTMLElementEventMap[Type]) => {
      handle(event);
      this.listener.change();
    };
    this.element.addEventListener(type, handleAndTell, { passive: false });
  }

  #pointOf({ clientX, clientY }: MouseEvent): Point {
    const { left, top } = this.element.getBoundingClientRect();
    return { x: clientX - left, y: clientY - top };
  }

  #press(event: PointerEvent): void {
    const from = this.#pointOf(event);
    const mouse = event.pointerType === 'mouse';
    this.element.setPointerCapture(event.pointerId);
    this.#pointers.set(event.pointerId, from);
    if (this.#pointers.size > 1 || event.button !== 0 || event.shiftKey) {
      this.#gesture = { kind: 'pan' };
    } else {
      const [slip, next] = [mouse ? SLIP.mouse : SLIP.finger, mouse || this.drawsBox];
      this.#gesture = { kind: 'press', from, slip, next: next ? 'box' : 'pan' };
    }
  }

  #move(event: PointerEvent): void {
    const [gesture, to] = [this.#gesture, this.#pointOf(event)];
    if (!this.#pointers.has(event.pointerId)) return;
    if (gesture.kind === 'press') {
      if (distance(gesture.from, to) <= gesture.slip) return;
      const { from, next } = gesture;
      this.#gesture = next === 'box' ? { kind: 'box', from, to } : { kind: 'pan' };
    } else if (gesture.kind === 'box') {
      gesture.to = to;
    }
    const before = this.#grip;
    this.#pointers.set(event.pointerId, to);
    if (this.#gesture.kind !== 'pan') return;
    const { centre, spread } = this.#grip;
    this.listener.move(before.centre, centre, spread / before.spread);
  }

  #lift({ pointerId }: PointerEvent): void {
    const gesture = this.#gesture;
    if (!this.#pointers.delete(pointerId) || this.#pointers.size > 0) return;
    if (gesture.kind === 'press') this.listener.tap(gesture.from, gesture.slip);
    if (gesture.kind === 'box') this.listener.box(gesture.from, gesture.to);
    if (this.picking) this.drawsBox = false;
    this.cancel();
  }

  #wheel(event: WheelEvent): void {
    event.preventDefault();
    if (this.picking) return;
    const at = this.#pointOf(event);
    const travel = event.deltaY * (event.deltaMode === event.DOM_DELTA_PIXEL ? 1 : PIXELS_A_LINE);
    this.listener.move(at, at, 2 ** (-travel / (event.ctrlKey ? DOUBLING.pinch : DOUBLING.wheel)));
  }

  /** The middle of the first two pointers, and how far apart they are. */
  get #grip(): { centre: Point; spread: number } {
    const [first, second = first] = this.#pointers.values();
    const spread = Math.max(distance(first, second), 1);
    return { centre: centreOf(boxBetween(first, second)), spread };
  }
}
