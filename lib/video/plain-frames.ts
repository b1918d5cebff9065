import { byteSizeOf } from '../runtime/layout.js';
import type { FrameBuffer, FrameMaker, Layout } from './types.js';

export type LooseFrame = Layout & FrameBuffer;

function frameOf(layout: Layout, data: Uint8Array): LooseFrame {
  const close = () => void (frame.data = new Uint8Array());
  const transfer = () => {
    close();
    return frameOf(layout, data);
  };
  const frame = { ...layout, data, close, transfer };
  return frame;
}

/** Stands in for an engine, for a reader that has none or that copies each frame anyway. */
export const plainFrames: FrameMaker<LooseFrame> = {
  createFrame: (layout) => frameOf(layout, new Uint8Array(byteSizeOf(layout))),
};
