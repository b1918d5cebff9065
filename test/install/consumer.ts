// Compiled against the installed package's types, never run.
import { type Box, Engine, type Frame, KestrelError } from 'kestrel-tracker';
import { openDataset } from 'kestrel-tracker/eval';
import { readVideo } from 'kestrel-tracker/video';

await using engine = await Engine.open({ backend: 'auto', threads: 2 });
using frame: Frame = engine.createFrame({ width: 1280, height: 720, format: 'nv12' });
frame.data.fill(128);
frame.time = 0;

const tracker = await engine.track(frame, { x: 610, y: 340, width: 14, height: 32 });
await tracker.update({ data: Buffer.alloc(3), width: 1, height: 1, format: 'rgb' });
try {
  for await (const next of readVideo('flight.mp4', { engine })) {
    const { box, status } = await tracker.update(next);
    console.log(box satisfies Box, status satisfies 'tracking' | 'uncertain' | 'lost');
  }
} catch (error) {
  if (error instanceof KestrelError && error.code === 'BUSY') await openDataset('sequences');
}

// @ts-expect-error: there is no such format.
engine.createFrame({ width: 1, height: 1, format: 'yuv420p' });
// @ts-expect-error: the engine would not see it.
frame.data = new Uint8Array();
