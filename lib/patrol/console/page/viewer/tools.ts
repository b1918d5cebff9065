import { element, write } from '../line.js';
import type { Picture, Viewer } from './viewer.js';

/** Wires the buttons `zoom` and `draw` to a viewer. Returns the function that brings them up to date. */
export function viewerTools<Shown extends Picture>(viewer: Viewer<Shown>): () => void {
  const draw = element('draw');
  draw.onclick = () => (viewer.drawsBox = !viewer.drawsBox);
  element('zoom').onclick = () => viewer.resetZoom();
  return () => {
    write('zoom', viewer.zoom > 1 ? { text: `${viewer.zoom.toFixed(1)}× · Show all` } : undefined);
    draw.setAttribute('aria-pressed', String(viewer.drawsBox));
  };
}
