// Follows a target through a video, and says when it is lost and when it is found again.
//
//   npx tsx examples/follow.ts flight.mp4 610,340,14,32
import { Engine, type Tracker } from 'kestrel-tracker';
import { readVideo } from 'kestrel-tracker/video';

const [source, target] = process.argv.slice(2);
if (!target) throw new Error('Usage: follow.ts SOURCE x,y,width,height');
const [x, y, width, height] = target.split(',').map(Number);

const engine = await Engine.open();
try {
  let tracker: Tracker | undefined;
  let before: string | undefined;
  for await (const frame of readVideo(source, { engine })) {
    if (tracker) await tracker.update(frame);
    else tracker = await engine.track(frame, { x, y, width, height });

    const { box, status } = tracker.result;
    if (status !== before) console.log(`${status} at ${box.x.toFixed()},${box.y.toFixed()}`);
    before = status;
  }
} finally {
  await engine.close();
}
