import { join } from 'node:path';
import * as built from '../built.js';
import { RATE } from '../h264.js';
import { time } from '../timing.js';
import { marksAt } from './marks.js';
import type { Part } from './part.js';

export const timeSeeking: Part = async function* (workspace) {
  const video = await workspace.video('720p');
  for (const start of [0, 360, 3600]) {
    yield time(`The first frame from ${start / 60} minutes into 720p`, 3, async () => {
      for await (const { index } of built.readVideo(video, { engine: workspace.engine, start })) {
        if (index === start * RATE) return;
        throw new Error(`${start} s led to frame ${index}`);
      }
    });
  }
};

/** A frame is decoded, drawn on and compressed, or with no objects only decoded. */
export const timeRendering: Part = async function* (workspace) {
  const { engine, folder } = workspace;
  for (const [size, end, counts] of [
    ['720p', 10, [0, 20, 200]],
    ['4K', 2, [0, 20]],
  ] as const) {
    const video = await workspace.video(size);
    for (const count of counts) {
      const began = performance.now();
      const rendering = await built.Rendering.open(join(folder, 'rendered.mp4'), video);
      for await (const frame of built.readVideo(video, { engine, end })) {
        if (count > 0) await rendering.add(frame, marksAt(frame.index, count, frame));
      }
      await rendering.close();
      const path = `A frame of ${size}, read${count > 0 ? ` and rendered with ${count} objects` : ''}`;
      yield { path, mean: (performance.now() - began) / (end * RATE) };
    }
  }
};
