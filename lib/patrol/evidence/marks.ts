import { type Canvas, canvasLayoutOf, copyToCanvas, createCanvas } from '../../video/canvas.js';
import type { Colour } from '../../video/fill.js';
import { drawMarks } from '../../video/overlay.js';
import { toJpeg } from '../picture.js';
import type { View } from '../view.js';
import { objectsBesideTarget } from './shown.js';

const COLOURS: Record<'object' | 'incident', Colour> = {
  object: [230, 230, 230],
  incident: [255, 110, 230],
};

/** Copies a view's frame to a canvas, and draws the target and the detected objects. */
export function drawView(view: View, canvas: Canvas): void {
  // Beside the tracker the detector runs seldom, and its old boxes would mark empty ground.
  const shown = objectsBesideTarget(view).filter(({ incident }) => incident || !view.result);
  const objects = shown.map(({ box, kind, confidence, incident }) => ({
    box,
    kind,
    confidence,
    status: 'tracking' as const,
    colour: incident ? COLOURS.incident : COLOURS.object,
  }));
  copyToCanvas(view.shot.frame, canvas);
  drawMarks(canvas.data, canvas.layout, view.result ? [...objects, view.result] : objects);
}

const jpegs = new WeakMap<View, Promise<Buffer>>();

/** A view with its boxes drawn. Alerts and incidents that share a view share the work. */
export function markedJpeg(view: View): Promise<Buffer> {
  let jpeg = jpegs.get(view);
  if (!jpeg) {
    const canvas = createCanvas(canvasLayoutOf(view.shot.frame));
    drawView(view, canvas);
    jpegs.set(view, (jpeg = toJpeg({ ...canvas.layout, data: canvas.data })));
  }
  return jpeg;
}
