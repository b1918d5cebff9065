import type { NumberedMark } from '../../lib/cli/formats/index.js';
import type { Extent } from '../../lib/support/box.js';

/** People spread over a frame, each walking a circle. */
export function marksAt(frame: number, count: number, { width, height }: Extent): NumberedMark[] {
  const unit = height / 720;
  return Array.from({ length: count }, (_, id) => ({
    id,
    kind: 'person',
    box: {
      x: width * (0.05 + 0.9 * ((id * 0.7549) % 1)) + 20 * unit * Math.cos(id + frame / 30),
      y: height * (0.05 + 0.9 * ((id * 0.5698) % 1)) + 20 * unit * Math.sin(id + frame / 30),
      width: unit * (11 + Math.sin(frame)),
      height: unit * (30 + Math.cos(frame)),
    },
    status: 'tracking',
    confidence: 0.9 + Math.sin(frame) / 20,
  }));
}
